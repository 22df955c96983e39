"""
A table of ratings
==================

The usual real case: one table of items, with mixed columns and gaps, and one table of
answers in words. The question is which of two customers is more likely to leave. Both
tables are simulated.
"""

# %%
import numpy as np
import pandas as pd
from scipy.special import expit

rng = np.random.default_rng(0)
n_customers, n_answers = 1500, 1200
customers = pd.DataFrame(
    {
        "customer": [f"C{number:04}" for number in range(n_customers)],
        "plan": rng.choice(["monthly", "yearly"], n_customers),
        "complaints": rng.poisson(1.5, n_customers),
        "years": rng.gamma(2, 2, n_customers).round(1),
        "age": rng.integers(18, 80, n_customers).astype(float),
    }
)
risk = expit(
    customers.eval("3 * (plan == 'monthly') + 1.5 * complaints - years - 1").to_numpy()
)
customers.loc[rng.random(n_customers) < 0.1, "age"] = np.nan
customers.head()

# %%
scale = ["surely left", "probably left", "tie", "probably right", "surely right"]
left, right = rng.integers(n_customers, size=(2, n_answers))
belief = risk[right] - risk[left] + rng.normal(0, 0.15, n_answers)
answers = pd.DataFrame(
    {
        "left": customers["customer"].to_numpy()[left],
        "right": customers["customer"].to_numpy()[right],
        "answer": np.take(scale, np.digitize(belief, [-0.75, -0.25, 0.25, 0.75])),
    }
)
answers.head()

# %%
# The reader joins the tables by id, and turns the words into differences. The default
# model would take this table as it is, with trees. A linear one has weights to read,
# and needs the columns encoded. Some of the answers are held out to check it by.
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skweak_pairs import ConfidenceMatchingClassifier, Pairwise
from skweak_pairs.io import read_pairs

names = {"first": "left", "second": "right", "answer": "answer", "id": "customer"}
pairs, differences = read_pairs(answers, scale=scale, items=customers, **names)
train, test = train_test_split(range(len(pairs)), random_state=0)

columns = make_column_transformer(
    (OneHotEncoder(drop="first"), ["plan"]),
    (SimpleImputer(), ["complaints", "years", "age"]),
    verbose_feature_names_out=False,
)
model = make_pipeline(
    Pairwise(columns), ConfidenceMatchingClassifier(backbone="linear")
)
model.fit(pairs[train], differences[train])
pairs.items.assign(leaves=model.predict_proba(pairs.items)[:, 1].round(2)).head()

# %%
# The answers take only five values, but their mean follows the diagonal. The weights
# are near those that made the data, and age, which played no part, gets none.
import matplotlib.pyplot as plt

from skweak_pairs.inspection import ConfidenceFitDisplay

fig, (fit, weights) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
ConfidenceFitDisplay.from_estimator(model, pairs[test], differences[test], ax=fit)
fit.set(title="Held-out answers")

names = model[0].get_feature_names_out()
weights.barh(names, model[-1].coef_[0], label="Learnt")
weights.plot([-3, 1.5, -1, 0], names, "kx", label="True")
weights.axvline(0, color="k", linewidth=1)
weights.set(title="Weights", xlabel="Log-odds of leaving, for each unit")
weights.legend()
plt.show()
