"""
Same or different
=================

Simulated raters say whether two handwritten digits are the same. From those answers
alone we find how many digits there are and learn to tell them apart. A few labels then
name them.
"""

# %%
# There are four digits, which the classifier is not told. Each rater says "same" at
# one rate when that is right, and at another when it is wrong.
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skweak_pairs import Pairs

X, digits = load_digits(n_class=4, return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, digits, random_state=0)

rates = {"careful": (0.95, 0.05), "lumps": (0.95, 0.4), "splits": (0.6, 0.05)}
rates["guesses"] = (0.5, 0.5)
rng = np.random.default_rng(0)
index = rng.integers(len(X_train), size=(3000, 2))
raters = rng.choice(list(rates), size=3000)
rightly, wrongly = np.transpose([rates[rater] for rater in raters])
is_same = y_train[index[:, 0]] == y_train[index[:, 1]]
answers = rng.random(3000) < np.where(is_same, rightly, wrongly)
pairs = Pairs(X_train, index, raters=raters)

# %%
# Held-out answers become likelier with each class, until there are enough classes.
# Candidates with too few or too many warn of that, which is expected in a search.
import warnings

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV

from skweak_pairs import SameClassClassifier
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.model_selection import fewest_classes

grid = {"n_classes": [2, 3, 4, 5, 6]}
classifier = SameClassClassifier(backbone="linear")
search = GridSearchCV(classifier, grid, cv=3, refit=fewest_classes)
with warnings.catch_warnings(action="ignore", category=WeakFitWarning):
    model = search.fit(pairs, answers).best_estimator_

plt.plot(grid["n_classes"], search.cv_results_["mean_test_score"], "o-")
plt.axvline(model.n_classes_, color="grey", linestyle="--", label="Chosen")
plt.xticks(grid["n_classes"])
plt.xlabel("Number of classes")
plt.ylabel("Log-likelihood of a held-out answer")
plt.legend()
plt.show()

# %%
# The classes have no names yet. It is enough to label the clearest item of each.
from skweak_pairs import orient

clearest = model.predict_proba(X_train).argmax(axis=0)
orient(model, X_train[clearest], y_train[clearest])
print(f"Accuracy on new digits: {model.score(X_test, y_test):.3f}")

# %%
# The fit has also found how each rater answers.
found = model.raters_
for row in zip(
    found["rater"], found["same_rightly"], found["same_wrongly"], strict=True
):
    print("{}: says 'same' rightly {:.2f}, wrongly {:.2f}".format(*row))
