from pathlib import Path

from serflow.decisions import decide
from serflow.files import write_json
from serflow.metrics.tasks import task_of
from serflow.predictions import Predictor
from serflow.settings.models import SearchSettings
from serflow.splits.folds import VALIDATION
from serflow.training.search import Choice, search
from serflow.workflow.fitting import CHECKPOINT, TrainingSide
from serflow.workflow.job import Job, run_job
from serflow.workflow.status import working_in


def main(job: Job) -> None:
    side, threshold, model = TrainingSide(job), job.args["threshold"], job.args["model"]
    clips, examples = side.clips[VALIDATION], side.examples[VALIDATION]
    task = task_of(model["multilabel"])

    def attempt(choice: Choice, folder: Path) -> float:
        with working_in(folder, job.context["version"]):
            fitted, summary = side.fit(folder, choice)
            probabilities = Predictor(fitted, side.windows).clip_probabilities(clips, examples)
            score = float(task.overall(examples.truth, decide(probabilities, threshold))[task.MAIN])
            write_json(folder / "training.json", summary | {f"validation/{task.MAIN}": score})
            (folder / CHECKPOINT).unlink(missing_ok=True)
        return score

    settings, trials = SearchSettings(**job.args["search"]), job.results / job.args["trials"]
    write_json(job.target, search(settings, attempt, trials, seed=side.seed, focal="focal" in model["settings"]))


if __name__ == "__main__":
    run_job(main)
