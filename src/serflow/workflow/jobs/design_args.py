"""The arguments of the jobs that list an experiment's folds and save its final models."""

from serflow.common.specs import Spec
from serflow.evaluation.final_model import FinalModel
from serflow.evaluation.fold_sets import FoldSets
from serflow.workflow.jobs.data_files import DataFiles
from serflow.workflow.jobs.view_args import ScoresArgs


class SplitsArgs(Spec):
    sets: FoldSets
    data: DataFiles


class FinalModelArgs(ScoresArgs):
    model: FinalModel
    folder: str
    """Of its training."""
    utterances: str
