"""What naming the raters costs in time and memory."""

from functools import partial
from itertools import product
from time import process_time

import numpy as np

from benchmarks.data.crowds import MIXED, Crowd
from benchmarks.raters.crowds import METHODS
from benchmarks.report import print_figure
from benchmarks.speed.linear import bayes_agreement, confidences, peak_bytes, population
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import Pairs
from skweak_pairs.metrics import estimate_accuracy


def _answers(
    crowd: Crowd, signal: str, n_items: int, n_answers: int
) -> tuple[Pairs, np.ndarray]:
    items, posteriors = population(n_items, "float64", seed=1)
    index = np.random.default_rng(4).integers(n_items, size=(n_answers, 2))
    asked = "difference" if signal == "winner" else signal
    who, y = crowd.draw(0).answer(confidences(posteriors[index])[asked], asked)
    return Pairs(items, index, raters=who), np.sign(y) if signal == "winner" else y


def cost_of_naming(folder: str, repeats: range) -> None:
    """Print the CPU time of a fit with raters over that of one without."""
    sizes = (600, 300), (3000, 1500), (2000, 20_000)
    for (n_items, n_answers), name in product(sizes, METHODS):
        make, signal = METHODS[name]
        pairs, y = _answers(MIXED, signal, n_items, n_answers)
        given = {"named": pairs, "unnamed": Pairs(pairs.items, pairs.index)}
        fits = {key: partial(make().fit, X, y) for key, X in given.items()}
        seconds = cpu_seconds(fits, repeats)
        what = f"{n_answers:,} answers, {name}: time over that without raters"
        print_figure(what, seconds["named"] / seconds["unnamed"], high=3)


def million_answers(folder: str, repeats: range) -> None:
    """Print the time and memory for a million answers from 10,000 raters, once."""
    crowd = Crowd(10_000, 1500, 1000)
    for n_items, name in product(
        (100_000, 1_000_000), ("matching", "CRCR", "Bradley-Terry")
    ):
        make, signal = METHODS[name]
        pairs, y = _answers(crowd, signal, n_items, 1_000_000)
        model, where = make(), f"A million answers on {n_items:,} items, {name}"
        start = process_time()
        model.fit(Pairs(pairs.items, pairs.index), y)
        unnamed = process_time() - start
        model.fit(pairs, y)
        named = process_time() - start - unnamed
        print_figure(f"{where}: CPU seconds", named)
        print_figure(f"{where}: time over that without raters", named / unnamed, high=3)
        print_figure(f"{where}: agreement with Bayes", bayes_agreement(model))
        data = sum(a.nbytes for a in (pairs.items, pairs.index, pairs.raters, y))
        total = (data + peak_bytes(partial(model.fit, pairs, y))) / 1e9
        print_figure(f"{where}: GB, data included", total, high=2)


def estimate(folder: str, repeats: range) -> None:
    """Print the time of `estimate_accuracy` over that of a fit to the same answers."""
    sizes = (300, 3000), (1000, 10_000), (10_000, 10_000), (10_000, 100_000)
    for (n_items, n_answers), name in product(sizes, ("matching", "Bradley-Terry")):
        make, signal = METHODS[name]
        pairs, y = _answers(MIXED, signal, n_items, n_answers)
        model, where = make(), f"{n_answers:,} answers on {n_items:,} items, {name}"
        calls = {
            "fit": partial(model.fit, pairs, y),
            "estimate": partial(estimate_accuracy, model, pairs, y),
        }
        seconds = cpu_seconds(calls, repeats)
        print_figure(f"{where}: CPU seconds of the fit", seconds["fit"])
        ratio = seconds["estimate"] / seconds["fit"]
        print_figure(f"{where}: the estimate over the fit", ratio, high=1)
