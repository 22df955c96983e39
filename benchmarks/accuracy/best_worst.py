"""People's best-worst answers, beside counting and a regression on the counts.

Reads ``ruddit_best_worst.npz``: ``X``, ``tuples``, the positions ``best`` and ``worst``
within each tuple, and the published scores ``gold`` (Hada et al., 2021).
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

from benchmarks.baselines import GAMMAS
from benchmarks.report import print_comparison
from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.io import read_best_worst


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
    for n_answers in (300, None):
        found = defaultdict(list)
        for rng in map(np.random.default_rng, seeds):
            held_out = rng.random(len(X)) < 0.2
            train = rng.permutation(rows[~held_out[tuples].any(axis=1)])[:n_answers]
            for name, scores in _scores(X, answers.iloc[train]).items():
                both = scores[held_out], data["gold"][held_out]
                found[name].append(np.corrcoef(*both)[0, 1])
        print_comparison(f"{len(train)} answers", found)


def _scores(X: np.ndarray, answers: pd.DataFrame) -> dict[str, np.ndarray]:
    shown = list("pqrs")
    pairs, y = read_best_worst(
        answers, shown=shown, best="best", worst="worst", items=X
    )
    # The held-out comments are kept from the fit, as they are from the baselines.
    used, index = np.unique(pairs.index, return_inverse=True)
    pairs = Pairs(X[used], index.reshape(-1, 2), judgements=pairs.judgements)
    scores = {"ours": BradleyTerryClassifier().fit(pairs, y).decision_function(X)}
    n_shown, n_best, n_worst = (
        np.bincount(answers[columns].to_numpy().ravel(), minlength=len(X))
        for columns in (shown, "best", "worst")
    )
    seen = n_shown > 0
    counts = (n_best - n_worst)[seen] / n_shown[seen]
    grid = {"alpha": [0.1, 1, 10], "gamma": GAMMAS / X[seen].var(axis=0).sum()}
    baselines = {
        "counts, then ridge": RidgeCV(np.logspace(-2, 2, 9)),
        "counts, then kernel ridge": GridSearchCV(
            KernelRidge(kernel="rbf"), grid, cv=3
        ),
        "counts, then tuned SVR": GridSearchCV(SVR(), {"C": [0.1, 0.3, 1]}, cv=3),
    }
    return scores | {k: m.fit(X[seen], counts).predict(X) for k, m in baselines.items()}
