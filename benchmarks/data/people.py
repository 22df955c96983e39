"""People's comparisons of texts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from skweak_pairs import Pairs

HELD_OUT = 0.3


@dataclass(frozen=True)
class Study:
    """People's answers about texts, and what else is known of each text."""

    pairs: Pairs
    y: np.ndarray
    items: pd.DataFrame

    def split(self, seed: int) -> tuple[np.ndarray, ...]:
        """Give held-out items, shuffled rows without them, and rows within them."""
        # The file's own order came from a plain small seed, which must not recur.
        rng, n_items = np.random.default_rng([seed, 3]), len(self.items)
        held_out = rng.permutation(n_items) < round(HELD_OUT * n_items)
        n_held_out = held_out[self.pairs.index].sum(axis=1)
        train = rng.permutation(np.flatnonzero(n_held_out == 0))
        return held_out, train, np.flatnonzero(n_held_out == 2)

    def answers(self, rows: np.ndarray, features=None) -> tuple[Pairs, np.ndarray]:
        """Give some answers as a file would, with no item that they do not hold."""
        pairs = self.pairs[rows]
        used, index = np.unique(pairs.index, return_inverse=True)
        items = (pairs.items if features is None else features)[used]
        return Pairs(items, index.reshape(-1, 2), raters=pairs.raters), self.y[rows]

    def quality(self, scores: np.ndarray, split: tuple) -> float:
        """Give the held-out AUC or, with no labels, the share ordered rightly."""
        held_out, _, test = split
        if "y" in self.items:
            known = held_out & self.items.y.notna().to_numpy()
            return roc_auc_score(self.items.y[known], scores[known])
        test = test[self.y[test] != 0]
        return np.mean(np.diff(scores[self.pairs.index[test]])[:, 0] * self.y[test] > 0)


def load(folder: str, name: str) -> Study:
    """Read "movie", "humour" or "arguments", with MiniLM's embeddings as features."""
    if name == "arguments":
        with np.load(f"{folder}/arguments.npz") as file:
            pairs = Pairs(file["X"].astype(np.float32), file["index"])
            return Study(
                pairs, 1.0 * file["answer"], pd.DataFrame({"debate": file["y"]})
            )
    items = pd.read_csv(f"{folder}/{name}_items.csv.gz", index_col="id")
    answers = pd.read_csv(f"{folder}/{name}_pairs.csv.gz")
    with np.load(f"{folder}/minilm.npz") as file:
        features = file[name].astype(np.float32)
    index = np.column_stack([items.index.get_indexer(answers[s]) for s in "ab"])
    y = answers.answer if name == "movie" else (answers.votes_b - answers.votes_a) / 5
    pairs = Pairs(features, index, raters=answers.get("rater"))
    return Study(pairs, y.to_numpy(), items)
