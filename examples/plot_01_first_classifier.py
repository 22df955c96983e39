"""
A first classifier
==================

No item here has a label. All that is known of each pair is how much more likely its
second item is to be positive than its first. That is enough to find the boundary.
"""

# %%
# Pairs are an array of shape ``(n_pairs, 2, n_features)``. The exact probabilities of
# this two-Gaussian problem stand in for raters.
import numpy as np

from skweak_pairs import ConfidenceMatchingClassifier
from skweak_pairs.datasets import make_gaussian_setup

data = make_gaussian_setup("B", n_train=120, prior=0.5, random_state=0)
X_pairs = data.X_train.reshape(60, 2, 2)
differences = data.posterior(X_pairs[:, 1]) - data.posterior(X_pairs[:, 0])

# %%
# ``fit`` takes pairs. ``predict`` and the rest take single items.
model = ConfidenceMatchingClassifier().fit(X_pairs, differences)

best = np.mean((data.posterior(data.X_test) > 0.5) == data.y_test)
print(f"Test accuracy {model.score(data.X_test, data.y_test):.3f}")
print(f"Best possible {best:.3f}")

# %%
# Each arrow points to the item that is more likely positive, and is darker the larger
# the difference. The dark ones cross the boundary.
import matplotlib.pyplot as plt
from sklearn.inspection import DecisionBoundaryDisplay

fig, (given, learnt) = plt.subplots(
    1, 2, figsize=(9, 3.9), sharex=True, sharey=True, layout="constrained"
)
for pair, difference in zip(X_pairs, differences, strict=True):
    loser, winner = pair if difference > 0 else pair[::-1]
    style = {"arrowstyle": "->", "alpha": 0.1 + 0.8 * abs(difference)}
    given.annotate("", xy=winner, xytext=loser, arrowprops=style)
given.scatter(*data.X_train.T, s=12, color="grey")
given.set(title="Given: 60 comparisons", xlabel="Feature 1", ylabel="Feature 2")

shading = DecisionBoundaryDisplay.from_estimator(
    model,
    data.X_train,
    response_method="predict_proba",
    levels=np.linspace(0, 1, 11),
    cmap="RdBu",
    alpha=0.45,
    ax=learnt,
)
learnt.contour(shading.xx0, shading.xx1, shading.response, levels=[0.5], colors="k")
learnt.autoscale(False)
for label, name, color in [(1, "Positive", "navy"), (0, "Negative", "darkred")]:
    points = data.X_test[data.y_test == label][:150]
    learnt.scatter(*points.T, s=9, color=color, label=f"{name} test item")
learnt.set(title="Learnt: a classifier of single items", xlabel="Feature 1")
learnt.legend(loc="lower left", framealpha=1)
fig.colorbar(shading.surface_, label="Probability of positive")
plt.show()
