"""
Why risk correction matters
===========================

The ConfDiff risk gives some losses a negative weight. On average they cancel, but a
flexible model can memorise those items and drive the risk below zero, where no true
risk can go. A correction stops that. This needs the ``torch`` extra.
"""

# %%
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skweak_pairs import ConfDiffClassifier
from skweak_pairs.backbones import MLP
from skweak_pairs.signals import ConfidenceDifference, sample_pairs

X, digits = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, digits % 2 == 0, random_state=0)
pairs = sample_pairs(X_train, random_state=0)
differences = ConfidenceDifference().fit(X_train, y_train).transform(pairs)

# %%
# Early stopping and calibration would hide much of the damage, so both are off, as in
# the paper.
network = MLP((100, 100), max_epochs=100, early_stopping=False)
models = {
    repr(correction): ConfDiffClassifier(
        prior=0.5,
        correction=correction,
        calibrate=False,
        backbone=network,
        random_state=0,
    ).fit(pairs, differences)
    for correction in (None, "relu", "abs")
}

# %%
# Uncorrected, the training risk falls without end, and the classifier is the worst of
# the three. Both corrections hold the risk at or above zero.
import matplotlib.pyplot as plt

fig, (risk, accuracy) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for name, model in models.items():
    risk.plot(model.history_[:, "epoch"], model.history_[:, "train_loss"], label=name)
    bar = accuracy.bar(name, 1 - model.score(X_test, y_test))
    accuracy.bar_label(bar, fmt="%.3f")
risk.axhline(0, color="k", linewidth=1)
risk.set(title="Training risk", xlabel="Epoch")
risk.legend(title="correction")
accuracy.set(title="Test error", xlabel="correction")
accuracy.margins(y=0.1)
plt.show()
