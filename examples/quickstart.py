"""From a file of choices to a model and a report, with no download."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skweak_pairs import BradleyTerryClassifier, Pairwise
from skweak_pairs.io import read_pairs
from skweak_pairs.report import evaluate

# Make up some reviews, and simulate raters who pick the more positive of two.
GOOD = ["wonderful", "moving", "clever", "superb", "fresh", "gripping"]
BAD = ["dull", "clumsy", "awful", "flat", "tedious", "silly"]
rng = np.random.default_rng(0)
is_good = rng.random((300, 3)) < 0.45
words = np.where(is_good, rng.choice(GOOD, (300, 3)), rng.choice(BAD, (300, 3)))
reviews = np.array(
    [f"The plot is {a}, the cast {b} and the end {c}." for a, b, c in words]
)
shown = np.tile(rng.integers(300, size=(400, 2)), (2, 1))
seen = 2 * is_good.sum(axis=1)[shown] + rng.gumbel(size=shown.shape)
table = pd.DataFrame(reviews[shown], columns=["left", "right"])
table["winner"] = table.columns[seen.argmax(axis=1)]
table["worker"] = rng.choice([f"w{n}" for n in range(8)], len(table))
(folder := Path("quickstart_output")).mkdir(exist_ok=True)
table.to_csv(file := folder / "choices.csv", index=False)

# For real texts, put skweak_pairs.encoders.TextEncoder() in place of the vectorizer.
pairs, y = read_pairs(
    file, first="left", second="right", answer="winner", rater="worker"
)
model = make_pipeline(Pairwise(TfidfVectorizer()), BradleyTerryClassifier(prior=0.4))
report = evaluate(model, pairs, y)
report.save(folder / "report.html")

print(f"Read {len(pairs)} simulated choices from {file}, with no label.")
print("Agreement on new reviews: {:.0%} ({:.0%} to {:.0%})".format(*report.agreement))
new = ["The plot is clever and the cast superb.", "A dull and silly end."]
for text, (_, chance) in zip(new, report.model.predict_proba(new), strict=True):
    print(f"{chance:4.0%} likely to be positive: {text}")
print(f"Open {folder / 'report.html'} in a browser.")
