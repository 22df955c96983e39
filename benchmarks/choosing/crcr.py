"""Print how CRCR, and ConfDiff written as a user's loss, differ from ConfDiff."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.choosing.methods import N_PAIRS, RATERS, TABLES
from benchmarks.data.trials import draw
from skweak_pairs import ConfDiffClassifier, CRCRClassifier, PairLossClassifier

BACKBONES = ("linear", "kernel", "trees", "mlp")
PRIORS = (0.03, 0.2, 0.5, 0.8)
ANSWERS = ("clean", "noisy", "five-point")


def figures(trial, model):
    """Give the accuracy, and the average precision for the smaller class."""
    share, side = trial.y_test.mean(), 1 if trial.prior <= 0.5 else -1
    weights = np.where(
        trial.y_test, trial.prior / share, (1 - trial.prior) / (1 - share)
    )
    scores, is_smaller = (
        model.decision_function(trial.X_test),
        trial.y_test == (side > 0),
    )
    precision = average_precision_score(
        is_smaller, side * scores, sample_weight=weights
    )
    return np.array([trial.accuracy(model), precision])


def print_leads(method, folder, seeds, answers=ANSWERS, development=False):
    """Print a method's lead over ConfDiff: its mean, and that of the extreme cells."""
    for backbone in BACKBONES:
        leads = {}
        for table, prior, rater, seed in product(TABLES, PRIORS, answers, seeds):
            trial = draw(
                folder, table, "boosted", seed, N_PAIRS, prior, development=development
            )
            noise, spoil = RATERS[rater]
            given = trial.pairs, spoil(trial.confidences("difference", noise))
            shared = {"prior": prior, "backbone": backbone, "random_state": seed}
            models = method(**shared), ConfDiffClassifier(**shared)
            ours, theirs = (figures(trial, model.fit(*given)) for model in models)
            leads[table, prior, rater, seed] = ours - theirs
        found = pd.DataFrame(leads, ["accuracy", "precision"]).T
        cells = found.groupby(level=[0, 1, 2]).mean()
        print(backbone, cells.agg(["mean", "min", "max"]).T.round(3), sep="\n")
        for level in (1, 2):
            print(cells.groupby(level=level).mean().T.round(3), flush=True)


def against_confdiff(folder, seeds):
    """Default CRCR's lead over ConfDiff."""
    print_leads(CRCRClassifier, folder, seeds)


def alphas(folder, seeds):
    """That lead for other values of alpha, on held-out training items."""
    for alpha in (0.02, 0.06, 0.2):
        print(f"\nalpha {alpha}")
        method = partial(CRCRClassifier, alpha=alpha)
        print_leads(method, folder, seeds, ANSWERS[:2], development=True)


def own_loss(folder, seeds):
    """The lead of ConfDiff-ABS, written as a user's loss, over ConfDiffClassifier."""
    import torch
    from torch.nn.functional import softplus

    def confdiff(scores, y, prior):
        positive = prior + torch.stack([-y, y], dim=1)
        terms = positive * softplus(-scores), (1 - positive) * softplus(scores)
        return torch.cat(terms, dim=1) / 2

    own = partial(PairLossClassifier, confdiff, combine=lambda means: means.abs().sum())
    print_leads(own, folder, seeds, ["noisy"])
