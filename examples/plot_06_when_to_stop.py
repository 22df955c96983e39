"""
Which pairs to ask, and when to stop
====================================

Two studies buy 1,000 answers each, in rounds of 100. One draws every pair at random,
and the other lets :func:`~skweak_pairs.active.suggest_pairs` choose most of them. A
learning curve, which needs no labels, shows each whether another round would pay.
"""

# %%
# The raters are simulated, and answer on a five-point scale.
import numpy as np
from scipy.special import expit

from skweak_pairs import ConfidenceMatchingClassifier, Pairs
from skweak_pairs.active import suggest_pairs
from skweak_pairs.signals import sample_pairs

rng = np.random.default_rng(0)
everything = rng.normal(size=(30_000, 100))
belief = expit(everything @ rng.normal(size=100))
items, X_test = everything[:20_000], everything[20_000:]
y_test = rng.random(10_000) < belief[20_000:]


def ask(pairs):
    felt = rng.normal(np.diff(belief[pairs.index])[:, 0], 0.15)
    return np.round(2 * felt.clip(-1, 1)) / 2


# %%
# Only random pairs can estimate the accuracy, so a fifth of each later round stays
# random. The test labels are there to check the curves, and a real study has none.
model = ConfidenceMatchingClassifier(prior=0.5, backbone="linear")
first_round = sample_pairs(items, n_pairs=100, random_state=rng)
first_answers, studies = ask(first_round), {}
for name, n_chosen in {"Random": 0, "Chosen": 80}.items():
    asked, y = first_round, first_answers
    accuracies = [model.fit(asked, y).score(X_test, y_test)]
    for _ in range(9):
        new = [sample_pairs(items, n_pairs=100 - n_chosen, random_state=rng)]
        if n_chosen:
            new.append(suggest_pairs(model, asked, n_chosen, random_state=rng))
        asked, y = Pairs.concat([asked, *new]), np.concatenate([y, *map(ask, new)])
        accuracies.append(model.fit(asked, y).score(X_test, y_test))
    studies[name] = asked, y, accuracies

# %%
# ``learning_curve`` trains on ever more of the answers, in the order that they were
# bought, and scores on pairs of other items. The height of a curve is uncertain by a
# few hundredths, so read its slope: once it is flat, more answers will not pay.
import matplotlib.pyplot as plt
from sklearn.model_selection import learning_curve

from skweak_pairs.model_selection import ItemDisjointKFold

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="tight")
for name, (asked, y, accuracies) in studies.items():
    sizes, _, scores = learning_curve(
        model, asked, y, train_sizes=np.linspace(0.2, 1, 5), cv=ItemDisjointKFold()
    )
    left.plot(sizes, scores.mean(axis=1), "o-", label=name)
    right.plot(np.arange(100, 1001, 100), accuracies, "o-", label=name)
left.set(title="Estimated without labels", xlabel="Answers", ylabel="Accuracy")
right.set(title="Measured on test labels", xlabel="Answers")
right.legend()
plt.show()
