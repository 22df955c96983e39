"""
Noisy confidences
=================

Raters make mistakes. Here Gaussian noise is added to their belief about each item of a
pair, up to a standard deviation larger than the CRCR paper's 1/3.
"""

# %%
# :class:`~skweak_pairs.signals.SimulatedSupervision` makes the whole experiment one
# estimator, so ``validation_curve`` can vary the noise.
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, validation_curve

from skweak_pairs import (
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
)
from skweak_pairs.signals import (
    ConfidenceDifference,
    SimulatedSupervision,
    sample_pairs,
)

X, digits = load_digits(return_X_y=True)
y = digits % 2 == 0
levels = [0, 0.25, 0.5]
classifiers = {
    "Matching": ConfidenceMatchingClassifier(prior=0.5, backbone="linear"),
    "ConfDiff": ConfDiffClassifier(prior=0.5),
    "CRCR": CRCRClassifier(prior=0.5),
}
accuracies = {
    name: validation_curve(
        SimulatedSupervision(classifier, ConfidenceDifference(), random_state=0),
        X,
        y,
        param_name="signal__noise",
        param_range=levels,
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )[1]
    for name, classifier in classifiers.items()
}

# %%
# The noisiest answers stray far from the clean ones, even past -1 and 1. The errors
# average out over 600 pairs, and each method loses only a few points.
import matplotlib.pyplot as plt

pairs = sample_pairs(X, n_pairs=600, random_state=0)
clean, noisy = (
    ConfidenceDifference(noise=noise, random_state=0).fit(X, y).transform(pairs)
    for noise in (0, levels[-1])
)

fig, (answers, curves) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
answers.scatter(clean, noisy, s=8, alpha=0.5, color="grey")
answers.plot([-1, 1], [-1, 1], "k--", linewidth=1)
answers.set(
    title=f"Answers at noise {levels[-1]}",
    xlabel="Clean difference",
    ylabel="Noisy difference",
    xticks=[-1, -0.5, 0, 0.5, 1],
)
for name, folds in accuracies.items():
    curves.plot(levels, folds.mean(axis=1), "o-", label=name)
    curves.fill_between(levels, folds.min(axis=1), folds.max(axis=1), alpha=0.12)
curves.set(title="Test accuracy: mean and range of 3 folds", xlabel="Noise")
curves.set_xticks(levels)
curves.legend()
plt.show()
