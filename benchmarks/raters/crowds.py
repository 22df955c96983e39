"""What naming the raters gains, on simulated crowds that grade real items."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from benchmarks.data.crowds import ALL_GOOD, CROWDS, MIXED, Crowd
from benchmarks.data.trials import draw, five_point
from benchmarks.linear import LinearBradleyTerry, LinearMatching
from benchmarks.report import print_figure, print_spread
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    Pairs,
    SconfClassifier,
)

TABLES = ["pendigits", "spambase", "magic", "phoneme"]
N_PAIRS, PRIOR = 1500, 0.3
# Each classifier, and what its raters are asked.
METHODS = {
    "matching": (LinearMatching, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "matching similarities": (
        partial(LinearMatching, signal="similarity", prior=PRIOR),
        "similarity",
    ),
    "Sconf": (partial(SconfClassifier, prior=PRIOR), "similarity"),
    "Bradley-Terry": (partial(LinearBradleyTerry, prior=PRIOR), "winner"),
}


def accuracies(
    folder: str, seeds: range, method: str, crowd: Crowd, **params: Any
) -> np.ndarray:
    """Give each seed's accuracy with raters unnamed, named, and on exact answers."""
    (make, signal), found = METHODS[method], []
    for table, seed in product(TABLES, seeds):
        trial = draw(folder, table, "boosted", seed, N_PAIRS, PRIOR)
        asked = "difference" if signal == "winner" else signal
        pairs, exact = trial.pairs, trial.confidences(asked)
        raters, y = crowd.draw(seed).answer(exact, asked)
        if signal == "winner":
            # A bare sign would make a win of the slightest difference.
            y, exact = np.sign(y), np.sign(five_point(exact))
        named = Pairs(pairs.items, pairs.index, raters=raters)
        model = make(random_state=seed, **params)
        data = (pairs, y), (named, y), (pairs, exact)
        found.append([trial.accuracy(model.fit(*each)) for each in data])
    return np.reshape(found, (len(TABLES), -1, 3)).mean(axis=0).T


def _print(what: str, found: np.ndarray, least: float | None) -> None:
    print_spread(f"{what}: raters unnamed", found[0])
    print_spread(f"{what}: raters named", found[1], least)
    print_spread(f"{what}: exact answers", found[2])


def methods(folder: str, seeds: range) -> None:
    """Each method on a crowd in which some guess and some answer backwards."""
    for method in METHODS:
        found = accuracies(folder, seeds, method, MIXED)
        unnamed, _, exact = found.mean(axis=1)
        least = exact - 0.02 if method in ("matching", "CRCR") else unnamed
        _print(f"Mixed crowd, {method}", found, least)


def good_raters(folder: str, seeds: range) -> None:
    """What naming the raters costs if all of them are good."""
    for method in METHODS:
        unnamed, named, _ = accuracies(folder, seeds, method, ALL_GOOD).mean(axis=1)
        print_figure(
            f"Cost of naming good raters, {method}", unnamed - named, high=3e-3
        )


def backbones(folder: str, seeds: range) -> None:
    """Trees and the MLP on the mixed crowd."""
    for backbone, method in product(("trees", "mlp"), ("matching", "Bradley-Terry")):
        found = accuracies(folder, seeds, method, MIXED, backbone=backbone)
        _print(f"Mixed crowd, {method}, {backbone}", found, found[0].mean())


def other_crowds(folder: str, seeds: range) -> None:
    """Matching on crowds of other sizes and kinds."""
    for name, crowd in CROWDS.items():
        if crowd not in (MIXED, ALL_GOOD):
            found = accuracies(folder, seeds, "matching", crowd)
            _print(f"Matching, {name}", found, found[0].mean())
