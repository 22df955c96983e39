"""Default Bradley-Terry on people's choices, beside the baselines and true labels."""

from collections import defaultdict

import numpy as np

from benchmarks import baselines
from benchmarks.data import people
from benchmarks.report import print_comparison
from skweak_pairs import BradleyTerryClassifier

# The numbers of answers, of which None is all that the training items have.
SIZES = {"movie": (100, 1000, None), "humour": (100, 1000), "arguments": (1000,)}


def others(study: people.Study, features: np.ndarray, split: tuple, rows) -> dict:
    """Measure the baselines on these answers, and true labels on the same items."""
    pairs, y = study.answers(rows, features)
    scorers = {m.__name__: m(pairs, y) for m in (*baselines.LINEAR, *baselines.KERNEL)}
    if "y" in study.items:
        labels = study.items.y.iloc[np.unique(study.pairs.index[rows])].to_numpy()
        known = ~np.isnan(labels)
        scorers["true labels"] = baselines.on_labels(pairs.items[known], labels[known])
    return {name: study.quality(s(features), split) for name, s in scorers.items()}


def choices(folder: str, seeds: range) -> None:
    """People's choices between texts, with MiniLM's embeddings as features."""
    for name, sizes in SIZES.items():
        study = people.load(folder, name)
        features = study.pairs.items
        for n_answers in sizes:
            found = defaultdict(list)
            for split in map(study.split, seeds):
                rows = split[1][:n_answers]
                model = BradleyTerryClassifier().fit(*study.answers(rows))
                ours = study.quality(model.decision_function(features), split)
                measured = {"ours": ours} | others(study, features, split, rows)
                for method, value in measured.items():
                    found[method].append(value)
            print_comparison(f"{name}, {n_answers or len(rows)} answers", found)
