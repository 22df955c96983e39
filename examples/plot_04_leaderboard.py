"""
A leaderboard with intervals
============================

Simulated raters taste twelve teas, four at a time, and name the best and the worst. The
names alone are enough to rank them, and to see which places are still in doubt.
"""

# %%
# The table has a row for each answer, as a survey tool would save it.
import numpy as np
import pandas as pd

teas = "Assam Bancha Ceylon Chai Darjeeling Genmaicha Jasmine Keemun Matcha Oolong"
teas = np.array([*teas.split(), "Rooibos", "Sencha"])
rng = np.random.default_rng(0)
worth = rng.normal(size=len(teas))
shown = rng.random((150, len(teas))).argsort()[:, :4]
felt = worth[shown] + rng.gumbel(size=shown.shape)
cups, rows = ["cup 1", "cup 2", "cup 3", "cup 4"], np.arange(len(shown))
answers = pd.DataFrame(teas[shown], columns=cups)
answers["best"] = teas[shown[rows, felt.argmax(axis=1)]]
answers["worst"] = teas[shown[rows, felt.argmin(axis=1)]]
answers.head()

# %%
# Each answer becomes five pairs, which still count as one answer. The reader would
# take the path of a file too.
from skweak_pairs.inspection import leaderboard
from skweak_pairs.io import read_best_worst

pairs, y = read_best_worst(answers, shown=cups, best="best", worst="worst")
table = leaderboard(pairs, y)
table.round(2)

# %%
# On the left are the scores with their 95% intervals, and the true worths. On the right
# are the ranks that each tea may hold.
import matplotlib.pyplot as plt

_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 4), layout="constrained")
truth = pd.Series(worth - worth.mean(), teas)[table["item"]]
left.hlines(table["item"], table["low"], table["high"])
left.plot(table["score"], table["item"], "o", label="Score")
left.plot(truth, table["item"], "kx", label="True worth")
left.set_xlabel("Log-odds")
left.legend()
right.hlines(table["item"], table["rank_low"], table["rank_high"])
right.plot(table["rank"], table["item"], "o")
right.set(xlabel="Rank", xticks=table["rank"])
left.invert_yaxis()
plt.show()
