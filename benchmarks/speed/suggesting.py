"""How long choosing pairs takes, beside logistic regression on the same items."""

from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.data.trials import five_point
from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from benchmarks.speed.linear import peak_bytes
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs.active import suggest_pairs
from skweak_pairs.signals import sample_pairs

N_ITEMS, N_FEATURES = 100_000, 384


def hundred_pairs(folder: str, repeats: range) -> None:
    """Print time and memory. Independent features are the regression's best case."""
    rng = np.random.default_rng(0)
    spectra = {"independent": 1, "encoder-like": np.arange(1, N_FEATURES + 1) ** -0.5}
    for name, spectrum in spectra.items():
        rotation = np.linalg.qr(rng.normal(size=(N_FEATURES, N_FEATURES)))[0]
        items = rng.normal(size=(N_ITEMS, N_FEATURES)) * spectrum @ rotation
        items = items.astype(np.float32)
        scores = items @ rng.normal(size=N_FEATURES)
        posteriors = expit(4 * scores / scores.std())
        asked = sample_pairs(items, n_pairs=1000, random_state=0)
        answers = five_point(np.diff(posteriors[asked.index])[:, 0])
        model = LinearMatching().fit(asked, answers)
        labels = rng.random(N_ITEMS) < posteriors
        calls = {
            "ours": partial(suggest_pairs, model, asked, 100, random_state=0),
            "theirs": partial(LogisticRegression().fit, items, labels),
        }
        seconds = cpu_seconds(calls, repeats)
        what = f"Suggesting 100 pairs, {name} features"
        print_figure(f"{what}: CPU seconds", seconds["ours"])
        ratio = seconds["ours"] / seconds["theirs"]
        print_figure(f"{what}: over LogisticRegression", ratio, high=1)
        print_figure(f"{what}: peak MB", peak_bytes(calls["ours"]) / 1e6)
