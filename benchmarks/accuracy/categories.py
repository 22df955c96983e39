"""Trees on categorical columns, which must be split finely only where they matter."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.report import print_figure
from skweak_pairs import ConfidenceMatchingClassifier, Pairs

# A table's columns. The class follows the town, and the measurement if there is one.
TABLES = {
    "town alone": ["town"],
    "town alone, a few of them large": ["town", "large"],
    "town and plan": ["town", "plan"],
    "town and a measurement": ["town", "measurement"],
    "a column of noise and a measurement": ["noise", "measurement"],
}


def towns(folder: str, seeds: range) -> None:
    """Agreement with the Bayes rule, from 1,000 pairs of simulated customers."""
    for (name, columns), n_towns, noise in product(
        TABLES.items(), (4, 50, 200), (0, 0.2)
    ):
        found = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            items, scores = _customers(rng, columns, n_towns)
            rated = rng.normal(expit(scores), noise).reshape(-1, 2)
            pairs = Pairs(items, np.arange(len(items)).reshape(-1, 2))
            model = ConfidenceMatchingClassifier(
                prior=0.5, backbone="trees", random_state=seed
            ).fit(pairs, np.diff(rated)[:, 0])
            items, scores = _customers(rng, columns, n_towns)
            found.append(model.score(items, scores > 0))
        print_figure(f"{n_towns} values, {name}, noise {noise}", np.mean(found))


def _customers(
    rng: np.random.Generator, columns: list[str], n_towns: int, n_items: int = 2000
) -> tuple[pd.DataFrame, np.ndarray]:
    sizes = 1 / np.arange(1, n_towns + 1) ** ("large" in columns)
    town, noise = rng.choice(n_towns, (2, n_items), p=sizes / sizes.sum())
    table = pd.DataFrame(
        {
            "town": np.char.add("Town ", town.astype(str)),
            "noise": np.char.add("Code ", noise.astype(str)),
            "plan": rng.choice(["basic", "plus", "full"], n_items),
            "measurement": rng.normal(size=n_items),
        }
    )
    by_town = (6 * (town % 2) - 3) * ("town" in columns)
    scores = by_town + 3 * table.measurement * ("measurement" in columns)
    return table.filter(columns), scores
