"""A seed repeats the noise for the same pairs, and for no others."""

import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skweak_pairs import (
    ConfidenceMatchingClassifier,
    Pairs,
    PcompClassifier,
    SDClassifier,
)
from skweak_pairs._utils import count_items
from skweak_pairs.signals import (
    ConfidenceDifference,
    SimilarityConfidence,
    SimulatedSupervision,
)

ITEMS = np.random.default_rng(0).normal(size=(800, 4)).clip(0)
INDEX = np.arange(400).reshape(-1, 2)


class Constant:
    """A teacher that cannot tell items apart, so that only the noise varies."""

    def predict_proba(self, X):
        return np.full((count_items(X), 2), 0.5)


def noisy(items, signal=ConfidenceDifference, seed=0):
    return signal(Constant(), prefit=True, noise=0.1, random_state=seed).fit(items)


def frame(library, **more):
    return lambda rows: pytest.importorskip(library).DataFrame(
        {
            **dict(zip("abcd", rows.T, strict=True)),
            **{name: list(map(make, rows)) for name, make in more.items()},
        }
    )


NUMBERS = {
    "array": np.asarray,
    "float32": np.float32,
    "columns first": np.asfortranarray,
    "lists": np.ndarray.tolist,
    "images": lambda rows: rows.reshape(-1, 2, 2),
    "sparse": sparse.coo_matrix,
    "pandas": frame("pandas"),
    "polars": frame("polars"),
}
OTHERS = {
    "gaps": lambda rows: np.where(rows > 0, rows, np.nan),
    "texts": lambda rows: list(map(str, rows)),
    "ragged": lambda rows: [row[row > 0] for row in rows],
    "objects": lambda rows: [SimpleNamespace(row=row) for row in rows],
    "pandas with words": frame("pandas", word=str),
    "polars with words": frame("polars", word=str),
}


@pytest.mark.parametrize("signal", [ConfidenceDifference, SimilarityConfidence])
@pytest.mark.parametrize("form", NUMBERS | OTHERS)
def test_other_pairs_get_other_noise_and_the_same_pairs_the_same(signal, form):
    items, others = map((NUMBERS | OTHERS)[form], np.split(ITEMS, 2))
    teacher, pairs = noisy(items, signal), Pairs(items, INDEX)
    first = teacher.transform(pairs)
    for different in (Pairs(others, INDEX), pairs[::-1], Pairs(items, INDEX[:, ::-1])):
        assert abs(np.corrcoef(first, teacher.transform(different))[0, 1]) < 0.3
    teacher, pairs = pickle.loads(pickle.dumps((teacher, pairs)))
    assert_array_equal(teacher.transform(pairs), first)


def test_pairs_asked_one_at_a_time_get_noise_of_the_full_size():
    teacher = noisy(ITEMS)
    c = [teacher.transform(pair[None])[0] for pair in ITEMS[INDEX]]
    assert np.std(c) == pytest.approx(0.1 * 2**0.5, rel=0.2)


@pytest.mark.parametrize("form", NUMBERS)
def test_the_noise_does_not_depend_on_how_the_numbers_are_held(form):
    items = NUMBERS[form](ITEMS[::-1])
    assert_array_equal(
        noisy(items).transform(Pairs(items, len(ITEMS) - 1 - INDEX)),
        noisy(ITEMS).transform(ITEMS[INDEX]),
    )


def test_the_noise_on_texts_is_the_same_in_another_process():
    code = (
        "from skweak_pairs._pairs import Pairs, fingerprint;"
        "print(fingerprint(Pairs(['good', {'bad', 'worse'}], [[0, 1]])))"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_new_noise_at_each_call(make):
    teacher, pairs = noisy(ITEMS, seed=make(0)), ITEMS[INDEX]
    first = teacher.transform(pairs)
    assert not np.allclose(teacher.transform(pairs), first)
    assert_array_equal(noisy(ITEMS, seed=make(0)).transform(pairs), first)


class Faint:
    """A teacher that leans a little towards the items' labels."""

    def predict_proba(self, X):
        positive = 0.49 + 0.02 * (np.arange(len(X)) % 2)
        return np.column_stack([1 - positive, positive])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)])
@pytest.mark.parametrize(
    ("classifier", "signal", "noise"),
    [
        (
            ConfidenceMatchingClassifier(prior=0.5, backbone="linear"),
            ConfidenceDifference,
            0.1,
        ),
        (
            ConfidenceMatchingClassifier(signal="both", prior=0.5, backbone="linear"),
            SimilarityConfidence,
            0.1,
        ),
        (PcompClassifier(), ConfidenceDifference, 0.1),
        (SDClassifier(prior=0.3), SimilarityConfidence, 0),
    ],
)
def test_an_experiment_on_other_items_has_other_noise(classifier, signal, noise, seed):
    teacher = signal(Faint(), prefit=True, noise=noise, random_state=seed)
    experiment = SimulatedSupervision(classifier, teacher, random_state=0)
    first, again, other = (
        experiment.fit(items, np.arange(400) % 2).confidences_
        for items in (ITEMS[:400], ITEMS[:400], ITEMS[400:])
    )
    assert_array_equal(first, again)
    assert np.mean(first != other) > 0.1
