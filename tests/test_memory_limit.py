"""The check that a request fits in memory."""

import os

import numpy as np
import pytest

from skweak_pairs import ConfDiffClassifier, Pairs
from skweak_pairs._utils import check_fits_in_memory
from skweak_pairs.datasets import make_gaussian_setup
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.signals import (
    ConfidenceDifference,
    RatingScaler,
    SimulatedSupervision,
    sample_pairs,
)

ITEMS, LABELS = np.eye(10), np.arange(10) % 2
HUGE = 10**12


def test_the_error_names_the_need_the_limit_and_the_way_out(monkeypatch):
    sizes = {"SC_PHYS_PAGES": 2**20, "SC_PAGE_SIZE": 2**12}
    monkeypatch.setattr(os, "sysconf", sizes.get, raising=False)
    check_fits_in_memory(2**32, "This", "Ask for less.")
    with pytest.raises(ValueError, match="This .* 8.0 GiB.* 4.0 GiB.*less") as caught:
        check_fits_in_memory(2**33, "This", "Ask for less.")
    assert isinstance(caught.value, MemoryError)


def test_a_platform_that_does_not_tell_its_memory_still_has_a_limit(monkeypatch):
    monkeypatch.delattr(os, "sysconf", raising=False)
    check_fits_in_memory(2**36, "This", "Ask for less.")
    with pytest.raises(ValueError, match="assumed"):
        check_fits_in_memory(2**50, "This", "Ask for less.")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: sample_pairs(ITEMS, n_pairs=HUGE, replace=True), "Lower n_pairs"),
        (
            lambda: sample_pairs(ITEMS, LABELS, n_pairs=HUGE, replace=True, prior=0.2),
            "Lower n_pairs",
        ),
        (lambda: sample_pairs(range(HUGE), n_pairs=5), "a part of the items"),
        (
            # This teacher cannot be trained, so the refusal has to come first.
            lambda: SimulatedSupervision(
                ConfDiffClassifier(),
                ConfidenceDifference(prefit=True),
                n_pairs=HUGE,
                replace=True,
            ).fit(ITEMS, LABELS),
            "Lower n_pairs",
        ),
        (lambda: make_gaussian_setup("A", n_train=HUGE), "fewer"),
        (lambda: make_gaussian_setup("A", n_test=np.int64(2**62)), "fewer"),
        (lambda: RatingScaler(scale=range(HUGE)).fit([1]), r"scale=\(low, high\)"),
    ],
)
def test_a_size_that_cannot_fit_is_refused(call, advice):
    with pytest.raises(ValueError, match=f"GiB.*limit.*{advice}"):
        call()


def test_too_many_pairs_for_the_items_names_the_smaller_limit():
    with pytest.raises(ValueError, match="at most 5 pairs"):
        sample_pairs(ITEMS, n_pairs=HUGE)


def test_a_split_for_each_pair_is_refused_if_it_cannot_fit(monkeypatch):
    monkeypatch.setattr(os, "sysconf", lambda name: 1000, raising=False)
    pairs = Pairs(range(2000), np.arange(2000).reshape(-1, 2))
    with pytest.raises(ValueError, match="limit.*lower n_splits"):
        next(ItemDisjointKFold(1000).split(pairs))
