"""How often a leaderboard's intervals hold, and how it compares with other libraries.

Answers order the items by their worth plus Gumbel noise (Plackett-Luce).
"""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.inspection import item_scores, leaderboard
from skweak_pairs.io import read_best_worst, read_rankings

KINDS = {"pairs": 2, "rankings of 6": 6, "best and worst of 4": 4}
# Items, answers for each item, and the deviation of the worths.
SHAPES = [(10, 6, 1), (20, 100, 1), (20, 100, 2), (100, 3, 1), (100, 10, 2)]


def answered(
    items: np.ndarray, worth: np.ndarray, kind: str, n_answers: int, seed: int
) -> tuple[Pairs, np.ndarray]:
    """Simulate a table of answers, and read it."""
    rng, k = np.random.default_rng([seed, 1]), KINDS[kind]
    shown = rng.random((n_answers, len(worth))).argpartition(k - 1)[:, :k]
    order = np.argsort(-worth[shown] - rng.gumbel(size=shown.shape))
    table, names = pd.DataFrame(np.take_along_axis(shown, order, axis=1)), range(k)
    table.columns = names = [f"item {n}" for n in names]
    if not kind.startswith("best"):
        return read_rankings(table, ranked=names, items=items)
    table = table.assign(best=table[names[0]], worst=table[names[-1]])
    return read_best_worst(table, shown=names, best="best", worst="worst", items=items)


def coverage(folder: str, seeds: range) -> None:
    """The share of the true scores and ranks that 95% intervals hold."""
    for kind, (n_items, each, spread) in product(KINDS, SHAPES):
        held = []
        for seed in range(len(seeds) * 400 // n_items):
            worth = spread * np.random.default_rng(seed).normal(size=n_items)
            pairs, y = answered(np.arange(n_items), worth, kind, each * n_items, seed)
            bare = Pairs(pairs.items, pairs.index)
            held.append([*_held(pairs, y, worth), _held(bare, y, worth)[0]])
        scores, ranks, without = np.mean(held, axis=0)
        what = f"{each * n_items} {kind}, {n_items} items of deviation {spread}"
        print_figure(f"{what}: scores", scores, 0.92, 0.98)
        print_figure("  ranks", ranks, 0.92)
        print_figure("  scores, without judgements", without)
    for kind in KINDS:
        held = [_held_beside_a_model(kind, seed) for seed in range(4 * len(seeds))]
        print_figure(f"200 {kind}, 100 items: item_scores", np.mean(held), 0.92, 0.98)


def _held(pairs: Pairs, y: np.ndarray, worth: np.ndarray) -> tuple[float, float]:
    table = leaderboard(pairs, y)
    truth = pd.Series(worth[table["item"]]).groupby(table.group)
    scores = truth.transform(lambda s: s - s.mean()).between(table.low, table.high)
    ranks = truth.rank(ascending=False).between(table.rank_low, table.rank_high)
    return scores.mean(), ranks.mean()


def _held_beside_a_model(kind: str, seed: int) -> float:
    features = (rng := np.random.default_rng(seed)).normal(size=(100, 5))
    worth = features[:, 0] + rng.normal(size=100)
    pairs, y = answered(features, worth, kind, 200, seed)
    score, std = item_scores(BradleyTerryClassifier().fit(pairs, y), pairs, y)
    return np.mean(np.abs((errors := score - worth) - errors.mean()) < 1.96 * std)


def other_libraries(folder: str, seeds: range) -> None:
    """How far the scores are from those of choix and evalica, which it needs."""
    import choix
    import evalica

    for n_items, n_answers in (10, 1000), (50, 10_000), (200, 20_000):
        gaps, errors = [], []
        for seed in seeds:
            worth = np.random.default_rng(seed).normal(size=n_items)
            pairs, y = answered(np.arange(n_items), worth, "pairs", n_answers, seed)
            table = leaderboard(pairs, y).sort_values("item")
            ours, margin = table.score.to_numpy(), table.high - table.score
            firsts = [evalica.Winner.X] * n_answers
            found = evalica.bradley_terry(*pairs.index.T.tolist(), firsts).scores
            others = (
                choix.ilsr_pairwise(n_items, pairs.index),
                np.log(found.sort_index()),
            )
            gaps.append([np.abs(np.subtract(s, s.mean() + ours)) for s in others])
            errors.append(margin / 1.96)
        by_library = np.swapaxes(gaps, 0, 1)
        for name, gap in zip(("choix", "evalica"), by_library, strict=True):
            print_figure(f"{n_answers} votes, {n_items} items: from {name}", gap.mean())
            print_figure("  at most, in standard errors", np.max(gap / errors))
