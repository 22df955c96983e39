"""What earlier releases saved loads, and answers as it did."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stored_models.stored_objects import CASES
from synthetic import draw, make_model

from skweak_pairs import backbones
from skweak_pairs.classifiers import _base

FOLDER = Path(__file__).with_name("stored_models")
RECORDS = sorted(FOLDER.glob("format_*/*.json"))
OBJECTS = sorted(FOLDER.glob("format_*/objects/*.json"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", RECORDS, ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_a_stored_model_predicts_as_before(path):
    record = json.loads(path.read_text())
    modules = {name: pytest.importorskip(name) for name in record["needs"]}
    items = record["items"]
    if isinstance(items, dict):
        items = modules["pandas"].DataFrame(items)
    model = pickle.loads(path.with_suffix(".pickle").read_bytes())
    assert_allclose(
        model.predict_proba(items)[:, 1], record["probabilities"], atol=1e-5
    )
    assert model.predict(items).tolist() == record["predictions"]
    assert type(model).__name__ in repr(model), "a newer parameter has no default"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", OBJECTS, ids=lambda p: f"{p.parts[-3]}-{p.stem}")
def test_a_stored_object_answers_as_before(path):
    case = CASES[path.stem]
    for name in case.needs:
        pytest.importorskip(name)
    found = case.ask(pickle.loads(path.with_suffix(".pickle").read_bytes()))
    expected = json.loads(path.read_text())["answers"]
    for answer, before in zip(map(np.asarray, found), expected, strict=True):
        if answer.dtype.kind == "f":
            assert_allclose(answer, before, atol=1e-5)
        else:
            assert answer.tolist() == before


def test_every_case_is_stored_in_the_current_format():
    stored = FOLDER.glob(f"format_{_base.FORMAT_VERSION}/objects/*.pickle")
    assert {path.stem for path in stored} == set(CASES), "run stored_models/make.py"


@pytest.mark.parametrize("version", range(1, _base.FORMAT_VERSION + 1))
def test_every_format_has_stored_models(version):
    assert list(FOLDER.glob(f"format_{version}/*.pickle")), "run stored_models/make.py"


@pytest.mark.parametrize("name", backbones.__all__)
def test_every_backbone_is_stored_in_the_current_format(name):
    stored = FOLDER.glob(f"format_{_base.FORMAT_VERSION}/*.pickle")
    # A pickle holds the length of a class's name, then the name.
    named = bytes([len(name)]) + name.encode()
    assert any(named in path.read_bytes() for path in stored)


def test_a_model_from_a_later_format_says_to_upgrade(monkeypatch):
    data = draw(100)
    with monkeypatch.context() as later:
        later.setattr(_base, "FORMAT_VERSION", _base.FORMAT_VERSION + 1)
        stored = pickle.dumps(make_model().fit(data.X, data.c))
    with pytest.raises(ValueError, match="Upgrade skweak_pairs"):
        pickle.loads(stored)
