"""
An unknown prior, and accuracy without labels
=============================================

With no labels, you know neither the share of positive items nor how good the model is.
Both can be estimated from calibrated confidences.
"""

# %%
# For each true prior, train on 500 pairs without being told it, and judge the model on
# 500 others.
import numpy as np

from skweak_pairs import ConfidenceMatchingClassifier
from skweak_pairs.datasets import make_gaussian_setup
from skweak_pairs.metrics import estimate_accuracy

priors = [0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9]
models, estimates, measured = [], [], []
for seed, prior in enumerate(priors):
    data = make_gaussian_setup(
        "B", n_train=2000, n_test=20_000, prior=prior, random_state=seed
    )
    X_pairs = data.X_train.reshape(1000, 2, 2)
    differences = data.posterior(X_pairs[:, 1]) - data.posterior(X_pairs[:, 0])

    model = ConfidenceMatchingClassifier().fit(X_pairs[:500], differences[:500])
    models.append(model)
    estimates.append(estimate_accuracy(model, X_pairs[500:], differences[500:]))
    measured.append(model.score(data.X_test, data.y_test))

# %%
# The prior can be found because some items are nearly certain on each side. Where none
# are, ``prior_bounds_`` is wide and ``fit`` warns. That range leaves out sampling
# error, so it is not a confidence interval. The interval on the accuracy allows for
# the sampling of pairs but not for an error in the prior, so with an estimated prior
# it misses more often than one time in twenty.
import matplotlib.pyplot as plt

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
left.plot([0, 1], [0, 1], "k--", linewidth=1, label="The truth")
left.plot(priors, [model.prior_ for model in models], "o", label="prior_")
left.set(title="Prior", xlabel="True prior", ylabel="Estimated prior")
left.legend()

accuracy, low, high = np.transpose(estimates)
margins = [accuracy - low, high - accuracy]
right.errorbar(priors, accuracy, margins, fmt="o", label="From pairs, 95% interval")
right.plot(priors, measured, "kx", zorder=3, label="From 20,000 labels")
right.set(title="Accuracy", xlabel="True prior")
right.legend()
plt.show()
