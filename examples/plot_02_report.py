"""
A report on a model and its raters
==================================

Eight simulated raters look at two digits at a time, and pick the one that is more
likely to be even. They all lean a little to the first, one guesses, and one answers
backwards. :func:`~skweak_pairs.report.evaluate` is told none of this.
"""

# %%
import numpy as np
from sklearn.datasets import load_digits

from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.report import evaluate

digits, rng = load_digits(), np.random.default_rng(0)
index = np.tile(rng.integers(600, size=(700, 2)), (2, 1))  # asked twice
rater = rng.integers(8, size=len(index))
care = np.array([4, 4, 4, 4, 4, 4, 0, -4])[rater]
gap = np.diff(1.0 * (digits.target[index] % 2 == 0))[:, 0]
winners = np.sign(care * gap - 0.5 + rng.logistic(size=len(index)))
pairs = Pairs(digits.images, index, raters=[f"r{n}" for n in rater])

# %%
# The report shows itself here, as it does in a notebook. ``report.save("report.html")``
# writes the same page to a file.
import warnings

with warnings.catch_warnings(action="ignore"):  # the page repeats them
    model = BradleyTerryClassifier(prior=0.5, backbone="linear")
    report = evaluate(model, pairs, winners)
report
