"""
The methods compared
====================

Every classifier learns to tell even digits from odd ones, from 400 pairs of the kind
that it assumes. This is one small task: see :doc:`/measurements` for more.
"""

# %%
# Sconf and SD need unequal classes, so 30% of the items are positive, both in the pairs
# and in the test set.
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    PcompClassifier,
    SconfClassifier,
    SDClassifier,
    SupervisedClassifier,
)
from skweak_pairs.signals import (
    ConfidenceDifference,
    SimilarityConfidence,
    SimulatedSupervision,
    sample_pairs,
)

X, digits = load_digits(return_X_y=True)
y = digits % 2 == 0
prior = 0.3
difference, similarity = ConfidenceDifference(), SimilarityConfidence()
methods = {
    "Matching, differences": (
        ConfidenceMatchingClassifier(backbone="linear"),
        difference,
    ),
    "ConfDiff, differences": (ConfDiffClassifier(), difference),
    "CRCR, differences": (CRCRClassifier(), difference),
    "Matching, similarities": (
        ConfidenceMatchingClassifier(signal="similarity", backbone="linear"),
        similarity,
    ),
    "Sconf, similarities": (SconfClassifier(), similarity),
    "Bradley-Terry, winners": (BradleyTerryClassifier(backbone="linear"), difference),
    "Pcomp, order only": (PcompClassifier(), difference),
    "SD, same class or not": (SDClassifier(), similarity),
}

# %%
# :class:`~skweak_pairs.signals.SimulatedSupervision` draws the pairs and trains the
# classifier on them alone. The baseline gets the true labels of as many items.
accuracies = {name: [] for name in ["True labels", *methods]}
for seed in range(3):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
    test = sample_pairs(X_test, y_test, prior=prior, random_state=seed).index.ravel()
    draw = {"n_pairs": 400, "prior": prior, "random_state": seed}
    labelled = sample_pairs(X_train, y_train, **draw).index.ravel()

    models = {
        name: SimulatedSupervision(classifier, signal, **draw)
        .set_params(classifier__prior=prior)
        .fit(X_train, y_train)
        for name, (classifier, signal) in methods.items()
    }
    models["True labels"] = SupervisedClassifier().fit(
        X_train[labelled], y_train[labelled]
    )
    for name, model in models.items():
        accuracies[name].append(model.score(X_test[test], y_test[test]))

# %%
# Matching makes the most of graded answers, and Bradley-Terry is close behind on
# winners alone. Matching can even pass true labels here, as the simulated raters are a
# linear model that has seen more labels than the baseline.
import matplotlib.pyplot as plt

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
means = [np.mean(values) for values in accuracies.values()]
draws = np.array(list(accuracies.values()))
rows = np.repeat(list(accuracies), draws.shape[1])
ax.scatter(draws.ravel(), rows, s=14, color="grey", alpha=0.6, label="One draw")
ax.scatter(means, list(accuracies), s=70, label="Mean")
ax.axvline(means[0], color="k", linestyle="--", linewidth=1)
ax.invert_yaxis()
ax.set(xlabel="Test accuracy", title="Even against odd digits, from 400 pairs")
ax.legend()
plt.show()
