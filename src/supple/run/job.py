"""From settings and an arm's description to the stages of a run."""

from pathlib import Path

from supple.arm import ArmSpec
from supple.errors import InputError, one_line
from supple.run.model_file import identity, load_model
from supple.run.part import Job, Method
from supple.run.paths import find_path
from supple.run.settings import Settings
from supple.run.stage import Stage
from supple.stacks import find_method


def method_of(settings: Settings) -> Method:
    return find_method(settings.run.stack, settings.run.method)


def make_job(spec: ArmSpec, settings: Settings) -> Job:
    """Check the path and load the model."""
    run, method = settings.run, method_of(settings)
    find_path(run.path, spec, settings)
    stored = {}
    if run.model:
        stored = load_model(Path(run.model).expanduser(), identity(spec, run.method))
        # A run that ended before its first fit has saved only scales.
        if not stored.keys() & method.parts.keys() - {"estimator", "babbler"}:
            raise InputError(f"the model {run.model} holds nothing for the {run.stack} stack")
    usual = 0.0 if "learner" in stored else method.babble_seconds
    seconds = run.babble_seconds if run.babble_seconds >= 0 else usual
    return Job(spec, settings, stored, spec.ticks(seconds))


def make_stage(node: str, job: Job) -> Stage:
    """Build one node's part."""
    run = job.settings.run
    try:
        part = method_of(job.settings).parts[node](job)
    except (KeyError, ValueError, IndexError) as error:
        if not job.stored:
            raise
        problem = f"the model {run.model} does not fit the {node}: {one_line(error)}"
        raise InputError(problem) from error
    return Stage(node, part)
