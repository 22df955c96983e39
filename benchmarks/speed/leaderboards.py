"""Reading and ranking a million votes, beside pandas and evalica."""

import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs.inspection import leaderboard
from skweak_pairs.io import read_best_worst, read_pairs, read_rankings

N_VOTES = 1_000_000
WORDS = np.array(["left", "tie", "right"], object)


def votes(n_names: int, as_text: bool = True) -> pd.DataFrame:
    """Give four items in each row, and the winner of two as a word and as an item."""
    rng = np.random.default_rng(0)
    steps = rng.integers(1, n_names // 4, size=(4, N_VOTES)).cumsum(axis=0)
    shown = (rng.integers(n_names, size=N_VOTES) + steps) % n_names
    worth = rng.normal(size=n_names)
    y = np.sign(rng.logistic(worth[shown[1]] - worth[shown[0]])).astype(int)
    names = np.arange(n_names)
    names = np.array([f"model-{n}" for n in names], object) if as_text else names
    table = pd.DataFrame(dict(zip("pqrs", names[shown], strict=True)))
    words = WORDS[1 + y * (rng.random(N_VOTES) > 0.1)]
    return table.assign(word=words, won=table.q.where(y > 0, table.p), lost=table.s)


def reading(folder: str, repeats: range) -> None:
    """Print each reader's CPU time over that of factorising the columns of items."""
    sides, ends = {"first": "p", "second": "q"}, {"best": "won", "worst": "lost"}
    jobs = {
        "sides": ("pq", partial(read_pairs, **sides, answer="word")),
        "winning items": ("pq", partial(read_pairs, **sides, answer="won")),
        "rankings": ("pqrs", partial(read_rankings, ranked=list("pqrs"))),
        "best and worst": (
            "pqrs",
            partial(read_best_worst, shown=list("pqrs"), **ends),
        ),
    }
    for as_text, n_names in product((True, False), (200, 100_000, 1_000_000)):
        table = votes(n_names, as_text)
        for job, (columns, read) in jobs.items():
            calls = {"ours": partial(read, table)}
            calls["plain"] = partial(_factorise, table, columns)
            seconds = cpu_seconds(calls, repeats)
            what = f"{n_names} {'texts' if as_text else 'integers'}, {job}"
            print_figure(what, seconds["ours"] / seconds["plain"], high=3)


def _factorise(table: pd.DataFrame, columns: str) -> Any:
    return pd.factorize(pd.concat([table[name] for name in columns]))


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    return leaderboard(*read_pairs(table, first="p", second="q", answer="word"))


def _of_many_names() -> tuple[float, float]:
    seconds = cpu_seconds({0: partial(_ranked, votes(100_000))}, range(1))[0]
    # getrusage would count the parent's peak too.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(peak[1]) / 2**20


def million_votes(folder: str, repeats: range) -> None:
    """A leaderboard with intervals, beside evalica's without. Needs evalica."""
    import evalica

    table, sides = votes(200), (evalica.Winner.X, evalica.Winner.Draw, evalica.Winner.Y)
    winners = list(table.word.map(dict(zip(WORDS, sides, strict=True))))
    columns = table.p, table.q
    seconds = cpu_seconds(
        {
            "evalica, from the DataFrame": partial(
                evalica.bradley_terry, *columns, winners
            ),
            "evalica, from lists": partial(
                evalica.bradley_terry, *map(list, columns), winners
            ),
            "ours": partial(_ranked, table),
        },
        repeats,
    )
    ours = seconds.pop("ours")
    print_figure(
        "200 names, seconds to read and rank", ours, high=min(seconds.values())
    )
    for name, value in seconds.items():
        print_figure(f"  {name}", value)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        taken, peak = fresh.submit(_of_many_names).result()
    print_figure("100,000 names, seconds", taken)
    print_figure("100,000 names, the whole process's peak in GB", peak, high=1)
