"""
Your own loss beside a published one
====================================

You have an idea for a loss, and want to know whether it beats a published risk. Write
it in torch, and :class:`~skweak_pairs.PairLossClassifier` gives it the treatment that
the published methods get. This example tries the Sconf risk with the hinge loss. It
needs the ``torch`` extra, and a checkout of the repository for the paper's protocol.
"""

# %%
# The loss gives two terms for each pair, and ``combine`` corrects their means.
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import torch
from sklearn.model_selection import cross_val_score

from skweak_pairs import PairLossClassifier, SconfClassifier
from skweak_pairs.datasets import make_gaussian_setup
from skweak_pairs.signals import SimilarityConfidence, sample_pairs


def hinge_sconf(scores, y, prior):
    as_positive = (y - (1 - prior)) * (1 - scores).relu().mean(dim=1)
    as_negative = (prior - y) * (1 + scores).relu().mean(dim=1)
    return torch.stack([as_positive, as_negative], dim=1) / (2 * prior - 1)


def absolute(means):
    return means.abs().sum()


model = PairLossClassifier(hinge_sconf, combine=absolute, signal="similarity")

# %%
# It is an ordinary classifier, so cross-validation compares it with Sconf on your own
# pairs. The guard lets the command in the next step import this file.
if __name__ == "__main__":
    data = make_gaussian_setup("B", n_train=4000, random_state=0)
    pairs = sample_pairs(data.X_train, random_state=0)
    y = SimilarityConfidence().fit(data.X_train, data.y_train).transform(pairs)
    for name, method in {"Hinge": model, "Sconf": SconfClassifier()}.items():
        scores = cross_val_score(method.set_params(prior=data.prior), pairs, y)
        plt.plot(range(1, 6), scores, "o", label=name)
    plt.gca().set(xlabel="Fold", xticks=range(1, 6), ylabel="Estimated accuracy")
    plt.legend()
    plt.show()

# %%
# The reproduction command takes the model by its import path, and gives it the same
# pairs, network, prior and seeds as the paper's methods. "Protocol" is the paper's own
# training, with no calibration for anyone, and "Defaults" is this package's.
if __name__ == "__main__":
    command = """-m benchmarks.reproduce sconf-gaussian --dataset gaussian_B
        --where noise=0.1 --column Protocol Defaults --seed 0 1 2
        --estimator examples.plot_10_own_loss:model"""
    root = Path.cwd().parent if Path.cwd().name == "examples" else Path.cwd()
    done = subprocess.run(
        [sys.executable, *command.split()],
        cwd=root,
        capture_output=True,
        text=True,
        check=True,
    )
    print(done.stdout)
