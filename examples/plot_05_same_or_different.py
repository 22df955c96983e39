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
# The fit counts the classes that held-out answers tell apart.
from skweak_pairs import SameClassClassifier

model = SameClassClassifier().fit(pairs, answers)
print(f"Found {model.n_classes_} classes.")

# %%
# The classes have no names yet. It is enough to label the clearest item of each.
from skweak_pairs import orient

clearest = model.predict_proba(X_train).argmax(axis=0)
orient(model, X_train[clearest], y_train[clearest])
print(f"Accuracy on new digits: {model.score(X_test, y_test):.3f}")

# %%
# The fit has also found how each rater answers.
import matplotlib.pyplot as plt

found = model.raters_
plt.scatter(found["same_wrongly"], found["same_rightly"])
for name, (right, wrong) in rates.items():
    plt.plot(wrong, right, "kx")
    plt.annotate(name, (wrong, right), (8, -12), textcoords="offset points")
plt.gca().set(xlim=(0, 1), xlabel="Says 'same' of different digits")
plt.gca().set(ylim=(0, 1.05), ylabel="Says 'same' of equal digits")
plt.title("Each rater's rates, with a cross at the true ones")
plt.show()
