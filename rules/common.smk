import atexit
import sys
from contextlib import contextmanager
from functools import cache

from snakemake.settings.enums import RerunTrigger
from snakemake.settings.types import DeploymentMethod

from serflow.errors import SerflowError
from serflow.files import replacing
from serflow.store.digests import digest
from serflow.workflow.config import choose_run
from serflow.workflow.plan import OUTPUTS, VIEWS
from serflow.workflow.session import Session

USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


@contextmanager
def brief_errors():
    try:
        yield
    except (SerflowError, OSError) as error:
        sys.exit(f"serflow: {error}")


with brief_errors():
    session = Session(
        config | choose_run(workflow.config_settings.overwrite_config),
        Path(workflow.basedir) / "scripts",
        workflow.configfiles,
    )
    RESULTS = session.results
    # Snakemake takes braces for wildcards, and has no way to escape them.
    if {"{", "}"} & set(str(RESULTS)):
        RESULTS = Path(".snakemake", f"results-{digest(str(RESULTS))}")
        session.results.mkdir(parents=True, exist_ok=True)
        with replacing(RESULTS) as link:
            link.symlink_to(session.results)


def really_runs():
    return workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun


@cache
def planned():
    """Planning waits for the first input function, since the targets are not known before."""
    # Paths hold a digest of settings, code and raw files, so Snakemake's own records could only repeat work.
    workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
    if workflow.is_main_process:
        targets = set(workflow.dag_settings.targets)
        with brief_errors():
            plan = session.begin if really_runs() else session.plan_jobs
            plan(data_only=bool(targets) and targets <= {"labels", "utterances"})
    return session.plan


wildcard_constraints:
    key="[^/]+",


def in_results(path):
    return f"{RESULTS}/{path}"


def output_of(stage):
    return in_results(OUTPUTS[stage])


def log_of(stage):
    return in_results(f"logs/{stage}/{{key}}.log")


def outputs(*stages):
    return lambda wildcards: [in_results(path) for path in planned().targets(*stages)]


def inputs_of(stage):
    def inputs(wildcards):
        job = planned().job(stage, wildcards.key)
        needed = [in_results(path) for path in session.plan.needed(job)]
        description = in_results(job.description.relative_to(job.results))
        if not job.done:
            return {"job": description, "needed": needed}
        # A finished job is never repeated because an input is newer, or was deleted to free space.
        asked = workflow.dag_settings
        forced = asked.forceall or asked.forcetargets or asked.forcerun
        present = [ancient(path) for path in needed if forced or Path(path).exists()]
        return {"job": ancient(description), "needed": present}

    return inputs


def command_of(stage):
    python = [sys.executable]
    if USES_CONDA:
        # The environment holds the dependencies, and the library is the one that planned the job.
        python = ["env", f"PYTHONPATH={session.library}", "python"]
    return lambda wildcards: [*python, "-P", "-m", "serflow.jobs.launch", str(session.plan.script(stage))]


def threads_of(stage):
    return lambda wildcards: planned().job(stage, wildcards.key).threads


def gpus_of(stage):
    cluster, device = session.config.cluster, session.config.device
    on_gpus = bool(cluster.gpu_partition) or device == "cuda"
    return lambda wildcards: int(on_gpus and planned().job(stage, wildcards.key).can_use_gpu)


def partition_of(stage):
    cluster, gpus = session.config.cluster, gpus_of(stage)
    return lambda wildcards: gpus(wildcards) and cluster.gpu_partition or cluster.cpu_partition


def experiment_of(wildcards):
    return wildcards.key.rpartition("-")[0]


def more_on_retry(amount):
    return lambda wildcards, attempt: amount * attempt


@atexit.register
def print_closing_words():
    # Not a hook, because hooks do not fire when there is nothing to do.
    if really_runs():
        print(session.closing_words())
