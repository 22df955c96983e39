"""What earlier releases saved loads, and answers as it did."""

import io
import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from stored_models.stored_objects import CASES, Inferred
from synthetic import agreement, draw, make_model, need_torch

from skweak_pairs import _saved, backbones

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
    for given, before in zip(found, expected, strict=True):
        if (answer := np.asarray(given)).dtype.kind == "f":
            atol = 0.01 if isinstance(given, Inferred) else 1e-5
            assert_allclose(answer, before, atol=atol)
        else:
            assert answer.tolist() == before


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_older_crcr_keeps_the_printed_formula():
    old = pickle.loads((FOLDER / "format_6" / "linear_crcr.pickle").read_bytes())
    assert old.get_params()["consistency"] == "pairs"


def test_every_case_is_stored_in_the_current_format():
    stored = FOLDER.glob(f"format_{_saved.FORMAT_VERSION}/objects/*.pickle")
    assert {path.stem for path in stored} == set(CASES), "run stored_models/make.py"


@pytest.mark.parametrize("version", range(1, _saved.FORMAT_VERSION + 1))
def test_every_format_has_stored_models(version):
    assert list(FOLDER.glob(f"format_{version}/*.pickle")), "run stored_models/make.py"


@pytest.mark.parametrize("name", backbones.__all__)
def test_every_backbone_is_stored_in_the_current_format(name):
    stored = FOLDER.glob(f"format_{_saved.FORMAT_VERSION}/*.pickle")
    # A pickle holds the length of a class's name, then the name.
    named = bytes([len(name)]) + name.encode()
    assert any(named in path.read_bytes() for path in stored)


def test_a_model_from_a_later_format_says_to_upgrade(monkeypatch):
    data = draw(100)
    with monkeypatch.context() as later:
        later.setattr(_saved, "FORMAT_VERSION", _saved.FORMAT_VERSION + 1)
        stored = pickle.dumps(make_model().fit(data.X, data.c))
    with pytest.raises(ValueError, match="Upgrade skweak_pairs"):
        pickle.loads(stored)


class Naming(pickle.Unpickler):
    """Notes the paths in this package that a pickle names."""

    def __init__(self, stored):
        super().__init__(io.BytesIO(stored))
        self.paths = set()

    def find_class(self, module, name):
        if module.startswith("skweak_pairs"):
            self.paths.add(f"{module}.{name}")
        return super().find_class(module, name)


def paths_in(stored):
    unpickler = Naming(stored)
    unpickler.load()
    return unpickler.paths


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_whatever_is_saved_now_names_only_paths_that_a_stored_object_guards():
    need_torch()
    pytest.importorskip("lightgbm")
    stored = [path.with_suffix(".pickle").read_bytes() for path in RECORDS + OBJECTS]
    guarded = set().union(*map(paths_in, stored))
    for old in stored:
        assert paths_in(pickle.dumps(pickle.loads(old))) <= guarded


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_network_of_format_1_can_be_saved_again_and_refitted(tmp_path):
    need_torch()
    old = pickle.loads((FOLDER / "format_1" / "mlp.pickle").read_bytes())
    joblib.dump(old, tmp_path / "model")
    new, data = joblib.load(tmp_path / "model"), draw(300)
    assert_allclose(new.predict_proba(data.items), old.predict_proba(data.items))
    assert agreement(new.fit(data.X, data.c)) > 0.85
