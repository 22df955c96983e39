"""People's best-worst answers, beside counting and a regression on the counts.

Reads ``ruddit_best_worst.npz``: ``X``, ``tuples``, the positions ``best`` and ``worst``
within each tuple, and the published scores ``gold`` (Hada et al., 2021).
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.io import read_best_worst

TARGETS = {300: 0.53, None: 0.70}


def ruddit(folder: str, seeds: range) -> None:
    """Correlation with the published scores, on the 20% of comments held out."""
    data = np.load(Path(folder, "ruddit_best_worst.npz"))
    X, tuples, rows = (
        data["X"].astype(float),
        data["tuples"],
        np.arange(len(data["best"])),
    )
    answers = pd.DataFrame(tuples, columns=list("pqrs"))
    answers = answers.assign(
        **{end: tuples[rows, data[end]] for end in ("best", "worst")}
    )
    for n_answers, target in TARGETS.items():
        found = defaultdict(list)
        for rng in map(np.random.default_rng, seeds):
            held_out = rng.random(len(X)) < 0.2
            train = rng.permutation(rows[~held_out[tuples].any(axis=1)])[:n_answers]
            for name, scores in _scores(X, answers.iloc[train]).items():
                both = scores[held_out], data["gold"][held_out]
                found[name].append(np.corrcoef(*both)[0, 1])
        for name, values in found.items():
            least = target if name == "default" else None
            print_figure(
                f"{n_answers or 'All'} answers: {name}", np.mean(values), least
            )
        print_figure(
            "  the default's deviation between splits", np.std(found["default"])
        )


def _scores(X: np.ndarray, answers: pd.DataFrame) -> dict[str, np.ndarray]:
    shown = list("pqrs")
    pairs, y = read_best_worst(
        answers, shown=shown, best="best", worst="worst", items=X
    )
    forms = {"default": pairs, "without judgements": Pairs(X, pairs.index)}
    scores = {
        name: BradleyTerryClassifier().fit(form, y).decision_function(X)
        for name, form in forms.items()
    }
    n_shown, n_best, n_worst = (
        np.bincount(answers[columns].to_numpy().ravel(), minlength=len(X))
        for columns in (shown, "best", "worst")
    )
    seen = n_shown > 0
    counts = (n_best - n_worst)[seen] / n_shown[seen]
    baselines = {
        "counts, then ridge": RidgeCV(np.logspace(-2, 2, 9)),
        "counts, then SVR": SVR(),
        "counts, then tuned SVR": GridSearchCV(SVR(), {"C": [0.1, 0.3, 1]}, cv=3),
    }
    return scores | {k: m.fit(X[seen], counts).predict(X) for k, m in baselines.items()}
