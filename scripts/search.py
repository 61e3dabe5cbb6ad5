from pathlib import Path

from serflow.files import write_json
from serflow.jobs.fitting import TrainingSide, remove_checkpoints
from serflow.jobs.job import Job, run_job
from serflow.metrics.tasks import task_of
from serflow.predictions.decisions import decide
from serflow.settings.models import SearchSettings
from serflow.store.damage import is_readable
from serflow.store.run_files import SUMMARY
from serflow.store.status import working_in
from serflow.training.search import Choice, search


def main(job: Job) -> None:
    side, model = TrainingSide(job), job.args["model"]
    task = task_of(model["multilabel"])

    def attempt(choice: Choice, folder: Path) -> float:
        with working_in(folder, job.context["version"]):
            fitted = side.fit(folder, choice)
            decider = fitted.decider().with_threshold(job.args["threshold"])
            answers = decide(decider.probabilities(fitted.probabilities), decider.thresholds)
            score = float(task.overall(task.tally(fitted.truth, answers).sum(axis=0))[task.MAIN])
            write_json(folder / SUMMARY, fitted.summary | {f"validation/{task.MAIN}": score})
            remove_checkpoints(folder)
        return score

    settings, trials = SearchSettings(**job.args["search"]), job.results / job.args["trials"]
    for path in trials.glob("*/*.json"):
        if not is_readable(path):
            path.unlink()
    write_json(job.target, search(settings, attempt, trials, seed=side.seed, focal="focal" in model["settings"]))


if __name__ == "__main__":
    run_job(main)
