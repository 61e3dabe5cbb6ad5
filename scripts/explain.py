from serflow.devices import prepare_device
from serflow.explanations.summary import draw_clips, explain
from serflow.features.tables import read_columns
from serflow.files import write_json
from serflow.jobs.arguments import divider_of, shards_of, windows_of
from serflow.jobs.job import Job, run_job
from serflow.splits.folds import TEST
from serflow.store.run_files import WEIGHTS
from serflow.training.examples import Examples
from serflow.training.saving import load_model


def main(job: Job) -> None:
    args, device = job.args, prepare_device(**job.context["device"], threads=job.threads)
    model = load_model((job.results / args["training"]).with_name(WEIGHTS), device)
    divider, shards, layouts = divider_of(job, args["side"]), shards_of(job, args["side"]), args["layouts"]
    clips = draw_clips(divider.select(list(args["side"]["clips"]), TEST), args["clips"])
    found = explain(
        model,
        clips,
        Examples.read(clips, shards, model.spec.emotions, device),
        windows_of(job),
        mapped=[feature for feature in layouts if layouts[feature] in ("sequence", "frames")],
        measured={feature: read_columns(shards[feature][0]) for feature in layouts if layouts[feature] == "windows"},
    )
    evaluation = {**args["identity"], "division": divider.fold.division.name, "unit": divider.fold.unit}
    write_json(job.target, {"model": args["identity"]["model"], "evaluation": evaluation, **found})


if __name__ == "__main__":
    run_job(main)
