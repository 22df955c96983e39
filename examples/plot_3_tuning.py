"""
Tuning CRCR without labels
==========================

A stock ``GridSearchCV`` chooses ``alpha`` and ``theta``. With ``scoring`` unset, it
ranks candidates by the accuracy estimated from held-out pairs.
"""

# %%
import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skweak_pairs import CRCRClassifier, Pairwise
from skweak_pairs.backbones import Linear
from skweak_pairs.signals import ConfidenceDifference, sample_pairs

X, digits = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, digits % 2 == 0, random_state=0)
pairs = sample_pairs(X_train, random_state=0)
raters = ConfidenceDifference(noise=0.1, random_state=0).fit(X_train, y_train)
differences = raters.transform(pairs)

# %%
# Fixing ``l2`` saves each fit a search of its own.
classifier = CRCRClassifier(prior=0.5, backbone=Linear(l2=1e-3))
pipeline = make_pipeline(Pairwise(StandardScaler()), classifier)
alphas, thetas = [0.003, 0.03, 0.3], [0.1, 0.5]
grid = {"crcrclassifier__alpha": alphas, "crcrclassifier__theta": thetas}
search = GridSearchCV(pipeline, grid, cv=3).fit(pairs, differences)
print(search.best_params_)

# %%
# Only to check the search, measure every candidate on labelled test items.
measured = [
    clone(pipeline).set_params(**params).fit(pairs, differences).score(X_test, y_test)
    for params in search.cv_results_["params"]
]
print(f"Chosen {measured[search.best_index_]:.3f}, best possible {max(measured):.3f}")

# %%
# An estimate from so few pairs can be off by a few points, but the search still ends
# within a point of the best.
import matplotlib.pyplot as plt

tables = {
    "Estimated from pairs": search.cv_results_["mean_test_score"],
    "Measured on labels": measured,
}
names = [f"theta {theta}" for theta in thetas]
chosen = divmod(search.best_index_, len(names))
fig, axes = plt.subplots(1, 2, figsize=(9, 2.6), sharey=True, layout="constrained")
for ax, (title, values) in zip(axes, tables.items(), strict=True):
    table = np.reshape(values, (len(alphas), len(names))).T
    ax.imshow(table, vmin=0.83, vmax=0.95, cmap="Greens", aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        ax.text(column, row, f"{value:.3f}", ha="center", va="center")
    ax.add_patch(plt.Rectangle(np.subtract(chosen, 0.47), 0.94, 0.94, fill=False, lw=2))
    ax.set_xticks(range(len(alphas)), alphas)
    ax.set_yticks(range(len(names)), names)
    ax.set(title=title, xlabel="alpha")
fig.suptitle("Accuracy of each candidate; the search chose the boxed one")
plt.show()
