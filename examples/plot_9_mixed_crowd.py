"""
A mixed crowd
=============

Twelve simulated raters say which of two digits is more likely even. Two of them guess,
and two answer backwards. Told only who gave each answer, the classifier finds them.
"""

# %%
# A rater's *gain* is how strongly their answers follow the truth. Each also has some
# noise, and answers on a five-point scale.
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier, Pairs
from skweak_pairs.signals import ConfidenceDifference, sample_pairs

X, digits = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, digits % 2 == 0, random_state=0)
unnamed = sample_pairs(X_train, random_state=0)
exact = ConfidenceDifference().fit(X_train, y_train).transform(unnamed)

gains = {f"careful {n}": 1.0 for n in range(1, 6)}
gains |= {f"timid {n}": 0.5 for n in range(1, 4)}
gains |= {"guessing 1": 0, "guessing 2": 0, "backwards 1": -1, "backwards 2": -1}
rng = np.random.default_rng(0)
raters = rng.choice(list(gains), size=len(exact))
gain = np.array([gains[rater] for rater in raters])
felt = rng.normal(gain * exact, np.where(gain == 0, 0.6, 0.2))
ratings = np.round(2 * felt.clip(-1, 1)) / 2

# %%
# The same pairs go in with and without their raters. The names mean nothing to the
# classifier. Bradley-Terry gets less than matching does: only who won, or a tie. Each
# fit with raters warns of those who answer backwards.
named = Pairs(unnamed.items, unnamed.index, raters=raters)
matching = ConfidenceMatchingClassifier(prior=0.5, backbone="linear")
methods = {
    "Matching, ratings": (matching, ratings),
    "Bradley-Terry, winners": (
        BradleyTerryClassifier(prior=0.5, backbone="linear"),
        np.sign(ratings),
    ),
}
for name, (model, y) in methods.items():
    before = model.fit(unnamed, y).score(X_test, y_test)
    after = model.fit(named, y).score(X_test, y_test)
    print(f"{name}: accuracy {before:.3f} without raters, {after:.3f} with them")

# %%
# ``raters_`` holds what was learnt about each. Gains are relative to the mean of those
# who do not guess, so the careful raters lie a little above 1.
import matplotlib.pyplot as plt

from skweak_pairs.inspection import RaterDisplay

RaterDisplay.from_estimator(matching)
plt.show()
