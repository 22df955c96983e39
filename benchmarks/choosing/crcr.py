"""Print the measurements behind CRCR's default alpha and theta.

They use held-out training items, never a test set. Each figure is the accuracy gained
over ConfDiff in the same trial, averaged over priors, raters and seeds.
"""

from itertools import product

import numpy as np

from benchmarks.data.trials import NOISE, PAIR_COUNTS, draw, five_point
from skweak_pairs import ConfDiffClassifier, CRCRClassifier

# Pairs of theta and alpha.
SETTINGS = [(0.4, alpha) for alpha in (0.01, 0.03, 0.05, 0.1, 0.3, 1)] + [(0.2, 0.05)]
# Pairs of a prior and a rater.
CASES = [(0.5, "noisy"), (0.2, "clean"), (0.3, "five-point")]
STUDIES = {
    "linear": ("pendigits", "optdigits", "spambase", "magic", "phoneme", "adult"),
    "mlp": ("pendigits", "optdigits"),
}


def gains(folder, backbone, data, seeds):
    """Give CRCR's mean accuracy over ConfDiff's, for each theta and alpha."""
    rows = []
    teacher = "mlp" if data in PAIR_COUNTS else "boosted"
    for seed, (prior, rater) in product(seeds, CASES):
        trial = draw(folder, data, teacher, seed, 1200, prior, development=True)
        trial = trial.encoded()
        differences = trial.confidences("difference", NOISE * (rater == "noisy"))
        if rater == "five-point":
            differences = five_point(differences)
        given = trial.pairs, differences
        shared = {"prior": prior, "backbone": backbone, "random_state": seed}
        models = [ConfDiffClassifier(**shared)] + [
            CRCRClassifier(alpha=alpha, theta=theta, **shared)
            for theta, alpha in SETTINGS
        ]
        rows.append([trial.accuracy(model.fit(*given)) for model in models])
    baseline, *accuracies = np.mean(rows, axis=0)
    return np.array(accuracies) - baseline


def settings(folder, seeds):
    """CRCR's gain over ConfDiff, by theta and alpha."""
    print("theta/alpha", *(f"{t}/{a}" for t, a in SETTINGS), sep=", ")
    for backbone in STUDIES:
        for data in STUDIES[backbone]:
            row = gains(folder, backbone, data, seeds)
            print(
                f"{backbone} {data}",
                *(f"{gain:+.3f}" for gain in row),
                sep=", ",
                flush=True,
            )
