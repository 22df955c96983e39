"""Losses as a researcher would write them, in a module that a pickle can name."""

import torch
from torch.nn.functional import softplus


def confdiff(scores, y, prior):
    first, second = scores.T
    terms = [
        (prior - y) * softplus(-first),
        (1 - prior + y) * softplus(first),
        (prior + y) * softplus(-second),
        (1 - prior - y) * softplus(second),
    ]
    return torch.stack(terms, dim=1) / 2


def sconf(scores, y, prior):
    terms = [
        (y - (1 - prior)) * softplus(-scores).sum(dim=1),
        (prior - y) * softplus(scores).sum(dim=1),
    ]
    return torch.stack(terms, dim=1) / (2 * (2 * prior - 1))


def absolute(means):
    return means.abs().sum()
