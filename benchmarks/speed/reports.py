"""What does a report cost, beside one fit?"""

from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.data import people
from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    Pairs,
)
from skweak_pairs.report import evaluate


def table(n_items: int, n_pairs: int) -> tuple[Pairs, np.ndarray]:
    rng = np.random.default_rng(0)
    items = rng.normal(size=(n_items, 20))
    index = np.resize(rng.permutation(n_items), 2 * n_pairs)
    index = rng.permutation(index).reshape(-1, 2)
    seen = items[index, :4].sum(axis=2) + rng.normal(size=index.shape)
    raters = rng.integers(n_pairs // 50, size=n_pairs)
    return Pairs(items, index, raters=raters), np.diff(expit(2 * seen))[:, 0]


def against_a_fit(folder: str, repeats: range) -> None:
    """Time `evaluate` in fits of the same model, and weigh its page."""
    study, small, large = (
        people.load(folder, "movie"),
        table(600, 1000),
        table(100_000, 100_000),
    )
    rows = study.split(0)[1][:1000]
    winners, graded = BradleyTerryClassifier(prior=0.5), ConfidenceMatchingClassifier()
    cases = {
        "Bradley-Terry, 1,000 movie choices": (
            winners,
            study.pairs[rows],
            study.y[rows],
        ),
        "matching, 1,000 pairs": (graded, *small),
        "CRCR, 1,000 pairs": (CRCRClassifier(), *small),
        "matching, 100,000 items": (graded, *large),
        "Bradley-Terry, 100,000 items": (winners, large[0], np.sign(large[1])),
    }
    for name, (model, pairs, y) in cases.items():
        size = len(evaluate(model, pairs, y).html.encode())
        calls = {f: partial(f, pairs, y) for f in (model.fit, partial(evaluate, model))}
        fit, whole = cpu_seconds(calls, repeats).values()
        print_figure(f"{name}: fits of {fit:.2f} s", whole / fit, high=10)
        print_figure(f"{name}: megabytes", size / 1e6, high=2)
