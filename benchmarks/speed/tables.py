"""Joining and scaling a million answers, against a few plain lines of pandas."""

import cProfile
import io
import pstats
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose

from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import Pairs
from skweak_pairs.signals import RatingScaler, encode_winners

N_ANSWERS, N_ITEMS, N_RATERS = 1_000_000, 100_000, 1000
WORDS = ["surely left", "probably left", "tie", "probably right", "surely right"]
Tables = dict[str, Any]


def million_answers(folder: str, repeats: range) -> None:
    """Print the CPU time of each job over that of pandas, from either library."""
    rng = np.random.default_rng(0)
    _joining(rng, repeats)
    _scaling(rng, repeats)
    _naming_winners(rng, repeats)


def _joining(rng: np.random.Generator, repeats: range) -> None:
    def plain(items: Any, answers: Any) -> Any:
        index = pd.Index(items["id"])
        return np.column_stack([index.get_indexer(answers[side]) for side in "ab"])

    def ours(items: Any, answers: Any) -> Any:
        return Pairs.from_frame(items, answers, first="a", second="b", id="id").index

    kinds = {
        "consecutive integer": rng.permutation(N_ITEMS),
        "scattered integer": rng.choice(10**12, N_ITEMS, replace=False),
        "text": np.char.add("item-", rng.permutation(N_ITEMS).astype(str)),
    }
    for kind, ids in kinds.items():
        items = _read({"id": ids, "x": rng.normal(size=N_ITEMS)})
        answers = _read({side: rng.choice(ids, N_ANSWERS) for side in "ab"})
        _compare(f"joining by {kind} ids", plain, ours, [items, answers], repeats)


def _scaling(rng: np.random.Generator, repeats: range) -> None:
    raters = rng.integers(N_RATERS, size=N_ANSWERS)
    answers = _read(
        {
            "word": rng.choice(WORDS, N_ANSWERS),
            "step": rng.integers(1, 6, N_ANSWERS),
            "slider": rng.uniform(0, 100, N_ANSWERS).round(2),
            "number": raters,
            "name": np.char.add("rater-", raters.astype(str)),
        }
    )
    steps = dict(zip(WORDS, np.linspace(-1, 1, 5), strict=True))
    jobs = {
        "words": (lambda t: t["word"].map(steps), ("word", WORDS)),
        "integers": (lambda t: (t["step"] - 3) / 2, ("step", (1, 5))),
        "decimals": (lambda t: (t["slider"] - 50) / 50, ("slider", (0, 100))),
        "by the overall range": (_by_range, ("slider", None)),
        "by raters' numbers": (
            partial(_by_range, by="number"),
            ("slider", None, "number"),
        ),
        "by raters' names": (partial(_by_range, by="name"), ("slider", None, "name")),
    }
    for job, (plain, settings) in jobs.items():
        _compare(f"scaling {job}", plain, _scaler(*settings), [answers], repeats)


def _naming_winners(rng: np.random.Generator, repeats: range) -> None:
    def plain(table: Any) -> Any:
        return 2.0 * (table["won"] == table["b"]) - 1

    def ours(table: Any) -> Any:
        return encode_winners(table["won"], first=table["a"], second=table["b"])

    first = rng.integers(N_RATERS, size=N_ANSWERS)
    won = first + rng.integers(2, size=N_ANSWERS)
    answers = _read({"a": first, "b": first + 1, "won": won})
    _compare("reading winners' ids", plain, ours, [answers], repeats, most=None)


def _scaler(column: str, scale: Any, by: str | None = None) -> Callable[[Any], Any]:
    scaler = RatingScaler(scale=scale)
    return lambda table: scaler.fit_transform(table[column], table[by] if by else None)


def _by_range(table: Any, by: str | None = None) -> Any:
    ratings = table["slider"]
    if by is None:
        low, high = ratings.min(), ratings.max()
    else:
        groups = ratings.groupby(table[by])
        low, high = groups.transform("min"), groups.transform("max")
    return 2 * (ratings - low) / (high - low) - 1


def _read(columns: dict[str, Any]) -> Tables:
    """Give a table as each library reads it from a file."""
    text = pl.DataFrame(columns).write_csv().encode()
    return {"pandas": pd.read_csv(io.BytesIO(text)), "polars": pl.read_csv(text)}


def _compare(
    job: str,
    plain: Callable[..., Any],
    ours: Callable[..., Any],
    tables: list[Tables],
    repeats: range,
    most: float | None = 3,
) -> None:
    calls = {"plain": partial(plain, *(table["pandas"] for table in tables))}
    for library in ("pandas", "polars"):
        calls[library] = partial(ours, *(table[library] for table in tables))
        assert_allclose(calls[library](), calls["plain"](), atol=1e-9)
    seconds = cpu_seconds(calls, repeats)
    for library in ("pandas", "polars"):
        ratio = seconds[library] / seconds["plain"]
        what = f"{job}, from {library}"
        print_figure(f"{what}: CPU time over plain pandas", ratio, high=most)
        with cProfile.Profile() as profile:
            calls[library]()
        # Near 1 or above, some function is being run for each row.
        n_calls = pstats.Stats(profile).total_calls
        print_figure(f"{what}: calls for each answer", n_calls / N_ANSWERS, high=0.5)
