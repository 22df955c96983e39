"""Doing the runs that are not saved yet."""

import platform
import time
import traceback
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from skweak_pairs import CRCRClassifier
from skweak_pairs._unwrap import final_step

from ..data import local
from .models import make_learner
from .pairs import (
    Undefined,
    is_built_in,
    load_data,
    resample_test,
    stream,
    training_set,
)
from .plan import Cell, Settings
from .store import Result, Store, digest

_PACKAGES = ("skweak_pairs", "scikit-learn", "numpy", "scipy", "torch", "skorch")


@dataclass(frozen=True)
class Job:
    """One seed of a run, and the epochs that it is shortened to, if it is."""

    run: Settings
    seed: int
    epochs: int | None = None


def list_jobs(
    cells: Iterable[Cell], seeds: Sequence[int], max_epochs: int | None
) -> list[Job]:
    """List the distinct computations, seed by seed."""
    runs = {digest(run): run for run in (cell.run() for cell in cells)}

    def shortened(run: Settings) -> int | None:
        full = run["backbone"]["max_epochs"] if "params" in run else 0
        return max_epochs if max_epochs and max_epochs < full else None

    return [
        Job(run, seed, shortened(run))
        for seed in dict.fromkeys(seeds)
        for run in runs.values()
    ]


def measure(job: Job, folder: Path | None, cache: Path, precision: str) -> Result:
    """Train one classifier and test it."""
    run, seed = job.run, job.seed
    data = load_data(run, seed, folder)
    X, y = training_set(run, data, seed, cache, precision)
    if run["classifier"] == "PriorFormula":
        return {"prior": round((1 + max(0, 2 * y.mean() - 1) ** 0.5) / 2, 4)}
    prior = run.get("prior", data.prior)
    learner = make_learner(run, prior, job.epochs, precision, stream(seed, "learner"))
    if isinstance(learner, CRCRClassifier) and not np.any(np.abs(y) > learner.theta):
        raise Undefined("no pair is above theta")

    start = time.process_time()
    try:
        learner.fit(X, y)
    except ValueError as error:
        if "Cannot identify the prior" in str(error):
            raise Undefined("the classifier could not identify the prior") from error
        raise
    if hasattr(learner, "name_classes"):
        learner.name_classes(data.X_train, data.y_train)
    seconds = time.process_time() - start

    X_test, y_test = resample_test(data, run.get("prior"), seed)
    predicted = learner.predict(X_test)
    measured = {"accuracy": np.mean(predicted == y_test), "positive": predicted.mean()}
    if run.get("estimate_prior") and hasattr(final_step(learner), "prior_"):
        measured["prior"] = final_step(learner).prior_
    rounded = {name: round(float(value), 4) for name, value in measured.items()}
    return rounded | {"cpu_seconds": round(seconds, 1)}


def _attempt(
    job: Job, folder: Path | None, cache: Path, precision: str
) -> tuple[Job, Result | str]:
    """Give a result or a traceback, so that one failure does not stop the rest."""
    result: Result = {"seed": job.seed}
    if job.epochs:
        result["epochs"] = job.epochs
    path = local.locate(job.run["dataset"], folder) if folder else None
    if path and path.stem.endswith("_jpeg"):
        result["copy"] = "JPEG"
    try:
        # The protocols invite the package's warnings, thousands of times over.
        with warnings.catch_warnings(action="ignore"):
            return job, result | measure(job, folder, cache, precision)
    except Undefined as reason:
        return job, result | {"undefined": str(reason)}
    except Exception:
        return job, traceback.format_exc()


def run_jobs(
    jobs: list[Job], store: Store, folder: Path | None, n_jobs: int, precision: str
) -> int:
    """Do the jobs, saving each as it ends. Return how many failed."""
    names = {job.run["dataset"] for job in jobs}
    absent = {
        name
        for name in names
        if folder and not is_built_in(name) and not local.locate(name, folder)
    }
    if absent:
        print(f"Skipping {', '.join(sorted(absent))}: no copy in {folder}.")
    jobs = [job for job in jobs if job.run["dataset"] not in absent]
    versions = {
        package.name: package.version
        for name in _PACKAGES
        for package in distributions(name=name)
    } | {"python": platform.python_version(), "precision": precision}

    outcomes = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(
        delayed(_attempt)(job, folder, store.folder / "teachers", precision)
        for job in jobs
    )
    n_failed = 0
    for job, outcome in tqdm(outcomes, total=len(jobs), unit="run"):
        if isinstance(outcome, str):
            tqdm.write(f"Failed, and not saved: {job}\n{outcome}")
            n_failed += 1
        else:
            store.add(job.run, versions, outcome)
    return n_failed
