"""The training pairs, their targets and the test set of one run."""

from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from joblib import Memory
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.utils import Bunch

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.datasets import make_gaussian_setup, split_benchmark
from skweak_pairs.signals import (
    ConfidenceDifference,
    PosteriorSpreader,
    SimilarityConfidence,
    sample_pairs,
)

from ..data import local
from .models import make_network
from .plan import Settings

# scikit-learn's small digits stand in for every benchmark in the quick mode.
STAND_IN = "digits"
_STREAMS = ("data", "teacher", "pairs", "noise", "coins", "test", "learner")


class Undefined(Exception):
    """The settings describe an experiment that this seed's data does not allow."""


def stream(seed: int, purpose: str) -> int:
    """Give each source of chance its own seed, the same for every method."""
    sequence = np.random.SeedSequence([seed, _STREAMS.index(purpose)])
    return int(sequence.generate_state(1)[0] // 2)


def is_built_in(dataset: str) -> bool:
    """Whether a data set needs neither a file nor a download."""
    return dataset == STAND_IN or dataset.startswith("gaussian")


def load_data(run: Settings, seed: int, folder: Path | None) -> Bunch:
    """Give the labelled items, split afresh for each seed as in the papers."""
    name = run["dataset"]
    if name.startswith("gaussian"):
        # Pairs that may share items come from the paper's 800.
        n_train = 800 if run.get("replace") else 2 * run["n_pairs"]
        return make_gaussian_setup(
            name.split("_")[1], n_train=n_train, random_state=stream(seed, "data")
        )
    return _load_benchmark(name, run["paper"], "unit_range" in run, seed, folder)


@lru_cache(maxsize=2)
def _load_benchmark(
    name: str, paper: str, unit_range: bool, seed: int, folder: Path | None
) -> Bunch:
    if name == STAND_IN:
        digits = load_digits()
        is_test = np.arange(len(digits.target)) >= 1400
        return split_benchmark(
            "mnist", digits.images, digits.target, is_test, protocol=paper
        )
    data = local.load(name, folder, paper, random_state=stream(seed, "data"))
    if unit_range:
        largest = np.float32(data.X_train.max())
        data.X_train, data.X_test = data.X_train / largest, data.X_test / largest
    return data


def resample_test(data: Bunch, prior: float | None, seed: int) -> tuple[Any, Any]:
    """Keep as many test items as have positives in the share `prior`."""
    if prior is None:
        return data.X_test, data.y_test
    rng = np.random.default_rng(stream(seed, "test"))
    shares = np.array([1 - prior, prior])
    counts = np.rint(shares * np.min(np.bincount(data.y_test) / shares)).astype(int)
    rows = np.concatenate(
        [
            rng.choice(np.flatnonzero(data.y_test == label), count, replace=False)
            for label, count in enumerate(counts)
        ]
    )
    return data.X_test[rows], data.y_test[rows]


def training_set(
    run: Settings, data: Bunch, seed: int, cache: Path, precision: str
) -> tuple[Any, NDArray[Any]]:
    """Give what the learner is fitted on: pairs and targets, or items and labels."""
    # Pairs of positions let the signals look up posteriors that are already known.
    positions = np.arange(len(data.y_train))[:, None]
    pairs = sample_pairs(
        positions,
        data.y_train,
        n_pairs=run.get("n_pairs"),
        prior=run.get("prior"),
        replace=run.get("replace", False),
        kind=run.get("draw", "all"),
        random_state=stream(seed, "pairs"),
    )
    if run["target"] == "labels":
        used = np.unique(pairs.index)
        return data.X_train[used], data.y_train[used]
    if "signal" not in run:
        return Pairs(data.X_train, pairs.index), np.ones(len(pairs))

    signal = _signal(run, _posteriors(run, data, seed, cache, precision), seed)
    signal.fit(positions, data.y_train)
    if "large_share" in run:
        share = run["large_share"] * min(run["prior"], 1 - run["prior"])
        pairs = pair_again(pairs, signal, share, stream(seed, "coins"))
    targets = signal.transform(pairs)
    if run["target"] == "order":
        # Pairs come in random order, so this breaks ties at random.
        targets = np.where(targets >= 0, 1, -1)
    elif run["target"] == "same":
        targets = np.random.default_rng(stream(seed, "coins")).binomial(1, targets)
    return Pairs(data.X_train, pairs.index), targets


def _posteriors(
    run: Settings, data: Bunch, seed: int, cache: Path, precision: str
) -> NDArray[np.float64]:
    if "posterior" in data:
        return data.posterior(data.X_train)
    teach = Memory(cache, verbose=0).cache(_teach)
    network = run["signal"]["teacher"]
    return teach(data.X_train, data.y_train, network, precision, seed)


def _teach(
    X: NDArray[Any], y: NDArray[Any], network: Settings, precision: str, seed: int
) -> NDArray[np.float64]:
    teacher = SupervisedClassifier(
        backbone=make_network(network, precision), random_state=stream(seed, "teacher")
    )
    return teacher.fit(X, y).predict_proba(X)[:, 1]


def _signal(run: Settings, posteriors: NDArray[np.float64], seed: int) -> Any:
    table, settings = np.column_stack([1 - posteriors, posteriors]), run["signal"]
    similar = run["target"] in ("similarity", "same")
    return (SimilarityConfidence if similar else ConfidenceDifference)(
        SimpleNamespace(predict_proba=lambda positions: table[positions[:, 0]]),
        prefit=True,
        spreader=PosteriorSpreader() if settings.get("spread") else None,
        noise=settings.get("noise", 0),
        noise_ratio=settings.get("noise_ratio", 1),
        prior=run["prior"] if settings.get("shift") else None,
        # A generator keeps the noise that the stored runs had.
        random_state=np.random.default_rng(stream(seed, "noise")),
    )


def pair_again(pairs: Pairs, signal: Any, share: float, seed: int) -> Pairs:
    """Pair the same items so that `share` of the pairs differ by more than 0.5.

    Keeping the items keeps the prior. The last few may find no partner.
    """
    rng = np.random.default_rng(seed)
    free, chosen = pairs.index.ravel(), []
    n_large = round(share * len(pairs))
    for large, wanted in ((True, n_large), (False, len(pairs) - n_large)):
        for _ in range(200):
            drawn = rng.permutation(free).reshape(-1, 2)
            sizes = np.abs(signal.transform(Pairs(pairs.items, drawn)))
            kept = np.flatnonzero((sizes > 0.5) == large)[:wanted]
            chosen.append(drawn[kept])
            free, wanted = np.delete(drawn, kept, axis=0).ravel(), wanted - len(kept)
            if not wanted:
                break
        if large and wanted:
            raise Undefined("too few items differ by more than 0.5")
    return Pairs(pairs.items, rng.permutation(np.concatenate(chosen)))
