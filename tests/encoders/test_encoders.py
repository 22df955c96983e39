"""The encoders give their libraries' features, once for each item and never stale."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pretrained import need_model, save_image_model, save_text_model
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from synthetic import make_model

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.encoders import ImageEncoder, TextEncoder, _base
from skweak_pairs.export import to_sklearn

pytest.importorskip("diskcache", reason="needs the encoders extra")
RNG = np.random.default_rng(0)
TEXTS = sorted({"".join(RNG.choice(list("ab "), 8)).strip() + "z" for _ in range(60)})
INDEX = RNG.integers(len(TEXTS), size=(150, 2))
C = np.diff(np.array([text.count("a") for text in TEXTS])[INDEX])[:, 0] / 6
PIXELS = RNG.integers(256, size=(12, 20, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKWEAK_PAIRS_FEATURES", str(tmp_path / "features"))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return save_text_model(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def vit(tmp_path_factory):
    return save_image_model(tmp_path_factory.mktemp("vit"))


def test_the_default_text_model_gets_its_prefix_and_knows_synonyms():
    need_model("text")
    from sentence_transformers import SentenceTransformer

    texts = ["A wonderful film.", "A superb movie.", "The pipe leaks."]
    encoder = TextEncoder().fit()
    features = encoder.transform(texts)
    plain = SentenceTransformer(encoder.model, revision=encoder.revision_)
    assert_allclose(features, plain.encode([f"query: {t}" for t in texts]), atol=1e-5)
    assert features[0] @ features[1] > features[0] @ features[2] + 0.1
    assert len(encoder.revision_) == 40
    assert len(pickle.dumps(encoder)) < 1000


def test_a_saved_encoder_asks_the_hub_for_the_revision_of_its_fit(bert, monkeypatch):
    library, asked = pytest.importorskip("sentence_transformers"), []
    model = library.SentenceTransformer(str(bert))
    monkeypatch.setattr(
        library, "SentenceTransformer", lambda *a, **k: asked.append((a, k)) or model
    )
    monkeypatch.setattr(_base, "_commit", lambda name: "first")
    saved = pickle.dumps(TextEncoder("owner/name").fit())
    monkeypatch.setattr(_base, "_commit", lambda name: "later")
    _base._load_once.cache_clear()
    pickle.loads(saved).transform(["ab"])
    assert asked == [(("owner/name",), {"revision": "first"})] * 2


def test_the_default_image_model_sees_a_scene_through_a_change_of_light():
    need_model("image")
    from sklearn.datasets import load_sample_images

    temple, flower = load_sample_images().images
    own, darker, other = ImageEncoder().fit_transform([temple, temple // 2, flower])
    assert np.linalg.norm(own - darker) < np.linalg.norm(own - other) / 2


@pytest.mark.parametrize(
    ("name", "file", "text", "prefix"),
    [
        ("plain", "README.md", "Beats e5-small.", ""),
        ("e5-base-v2", "README.md", "", "query: "),
        ("copy", "README.md", 'Each text should start with "query: ".', "query: "),
        ("own", "config", '{"prompts": {"Classification": "a ", "query": "b "}}', "a "),
        ("own", "config", '{"prompts": {"x": "c "}, "default_prompt_name": "x"}', "c "),
        ("search", "config", '{"prompts": {"query": "b "}}', ""),
    ],
)
def test_a_model_in_a_folder_gets_its_prefix(bert, tmp_path, name, file, text, prefix):
    TextEncoder(bert).fit()._loaded().save(folder := str(tmp_path / name))
    file = file.replace("config", "config_sentence_transformers.json")
    (tmp_path / name / file).write_text(text)
    bare = TextEncoder(folder, prefix="").fit()
    found = TextEncoder(folder).fit_transform(["ab"])
    assert_allclose(found, bare.transform([prefix + "ab"]), atol=1e-6)
    assert np.allclose(found, bare.transform(["ab"])) == (not prefix)


def test_a_search_encodes_each_text_once(bert, monkeypatch, capsys):
    seen, encode = [], TextEncoder._encode
    monkeypatch.setattr(
        TextEncoder, "_encode", lambda self, new: seen.extend(new) or encode(self, new)
    )
    model = make_pipeline(Pairwise(TextEncoder(bert)), make_model())
    grid = {"confidencematchingclassifier__prior": [0.4, 0.5]}
    search = GridSearchCV(model, grid, cv=2).fit(Pairs(TEXTS, INDEX), C)
    search.predict(TEXTS + TEXTS)
    assert sorted(seen) == TEXTS
    assert capsys.readouterr().err.count("Encoding: 100%") >= 1


def test_workers_at_the_same_time_share_the_items_out():
    items, seen, found = {bytes([n]): n for n in range(200)}, [], []

    def encode(batch):
        seen.extend(batch)
        time.sleep(0.02)
        return [[n, -n] for n in batch]

    def work():
        found.append(_base.encode_once(items, encode))

    workers = [threading.Thread(target=work) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, workers))
    assert sorted(seen) == list(range(200))
    assert [rows[b"\7"].tolist() for rows in found] == [[7, -7]] * 3


def test_a_failure_leaves_no_claim_and_the_cache_is_private_and_bounded(monkeypatch):
    from diskcache import Cache

    with pytest.raises(ZeroDivisionError):
        _base.encode_once({b"a": 0}, lambda batch: 1 / 0)
    with Cache(folder := os.environ["SKWEAK_PAIRS_FEATURES"]) as kept:
        assert b"a" not in kept
        monkeypatch.setattr(_base, "_MOST_BYTES", 200_000)
        items = {bytes([n]): n for n in range(250)}
        rows = _base.encode_once(items, lambda new: np.outer(new, np.ones(1000)))
        assert [row[0] for row in rows.values()] == list(range(250))
        assert len(kept) < 100
    assert os.name != "posix" or os.stat(folder).st_mode & 0o77 == 0


def test_a_changed_model_is_neither_remembered_nor_mistaken(tmp_path, monkeypatch):
    folder = save_text_model(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    before = (encoder := TextEncoder("model")).fit_transform(TEXTS[:3])
    (folder / "report.html").write_text("no part of the model")
    monkeypatch.chdir(folder)
    assert_array_equal(encoder.transform(TEXTS[:3]), before)

    shutil.copytree(folder, tmp_path / "moved")
    save_text_model(folder, seed=1)
    assert not np.allclose(TextEncoder(folder).fit_transform(TEXTS[:3]), before)
    with pytest.raises(ValueError, match="has changed or gone since the fit"):
        encoder.transform(TEXTS[:3])
    encoder.set_params(model=tmp_path / "moved")
    assert_array_equal(encoder.transform(TEXTS[:3]), before)


def test_a_changed_image_is_encoded_again_even_at_the_same_size_and_time(vit, tmp_path):
    Image.fromarray(PIXELS).save(path := tmp_path / "a.bmp")
    encoder, stat = ImageEncoder(vit, root=tmp_path).fit(), path.stat()
    assert_array_equal(encoder.transform(["a.bmp"]), encoder.transform([PIXELS]))
    time.sleep(0.02)
    Image.fromarray(255 - PIXELS).save(path)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert_array_equal(encoder.transform([path]), encoder.transform([255 - PIXELS]))
    assert not np.allclose(*encoder.transform([PIXELS, 255 - PIXELS]))


def test_long_texts_are_cut_and_counted_even_from_the_cache(bert):
    encoder, texts = TextEncoder(bert).fit(), ["a" * 18, "a" * 19, "a" * 40, "b"]
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 of the 4 texts .* 20 tokens"):
            features = encoder.transform(texts)
    assert_allclose(features[1:3], features[[0, 0]], atol=1e-6)


def test_any_column_of_texts_gives_the_same_features(bert):
    encoder = TextEncoder(bert).fit()
    expected, column = encoder.transform(TEXTS[:3]), pd.Series(TEXTS[:3], [2, 0, 1])
    for X in (column, column.to_frame(), np.array(TEXTS[:3])[:, None], (*column,)):
        assert_array_equal(encoder.transform(X), expected)
    frame = encoder.set_output(transform="pandas").transform(column.to_frame())
    assert (frame.columns[-1], list(frame.index)) == ("textencoder7", [2, 0, 1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["a", None], "Item 1 is None"),
        (pd.Series(["a", np.nan]), "Item 1 is nan"),
        ([7, 8], "If the items are ids"),
        ("a text", "takes a list"),
        ([], "takes a list"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "takes one column"),
        (["a.jpg", "b.PNG"], "use ImageEncoder"),
    ],
)
def test_what_is_no_list_of_texts_is_refused(bert, X, message):
    with pytest.raises(ValueError, match=message):
        TextEncoder(bert).fit_transform(X)


def test_a_model_that_is_not_there_is_named(tmp_path):
    pytest.importorskip("huggingface_hub")
    with pytest.raises(OSError, match="absent' is no folder"):
        TextEncoder(tmp_path / "absent").fit()


def test_an_image_is_the_same_however_it_is_stored(vit, tmp_path):
    encoder, image = ImageEncoder(vit, root=tmp_path).fit(), Image.fromarray(PIXELS)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    image.rotate(90, expand=True).save(tmp_path / "sideways.png", exif=exif)
    same = [PIXELS, "sideways.png", image, PIXELS / 255, np.moveaxis(PIXELS, 2, 0)]
    grey = PIXELS[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    greys = [np.dstack([grey] * 3), grey, grey[..., None], 1.0 * grey, "deep.png"]
    clear = [np.full_like(PIXELS, 255), np.dstack([PIXELS, 0 * grey])]
    for first, *others in map(encoder.transform, (same, greys, clear)):
        assert_allclose(others, [first] * len(others), atol=1e-6)


@pytest.mark.parametrize("name", ["absent.png", "empty.png", "cut.png", "."])
def test_an_unreadable_image_is_named(vit, tmp_path, name):
    Image.fromarray(PIXELS).save(tmp_path / "good.png")
    (tmp_path / "empty.png").touch()
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:200])
    with pytest.raises(ValueError, match="cannot be read") as error:
        ImageEncoder(vit, root=tmp_path).fit_transform(["good.png", name])
    assert f"The image {tmp_path / name} " in str(error.value)


@pytest.mark.parametrize("item", [None, np.nan, np.ones(5), PIXELS - 300.0])
def test_what_is_no_image_is_refused(vit, item):
    with pytest.raises(ValueError, match="must be a path, or an array"):
        ImageEncoder(vit).fit_transform([item])


ELSEWHERE = """
import os, pickle, sys
exports, saved, texts = pickle.load(sys.stdin.buffer)
sys.modules["skweak_pairs"] = None
found = [pickle.loads(plain).predict_proba(X) for plain, X in exports]
del sys.modules["skweak_pairs"]
found.append(pickle.loads(saved).predict_proba(texts))
pickle.dump((found, os.environ["SKWEAK_PAIRS_FEATURES"]), sys.stdout.buffer)
"""


def test_a_saved_pipeline_and_its_export_serve_texts_in_a_new_process(
    bert, monkeypatch
):
    encoder = TextEncoder(bert, prefix="b ")
    model = make_pipeline(Pairwise(encoder), make_model()).fit(Pairs(TEXTS, INDEX), C)
    table = pd.DataFrame({"text": TEXTS, "n": np.arange(len(TEXTS))})
    columns = make_column_transformer((encoder, "text"), remainder="passthrough")
    mixed = make_pipeline(Pairwise(columns), make_model()).fit(Pairs(table, INDEX), C)
    table = table[::-1]
    jobs = [
        (model, TEXTS),
        (model, table.text),
        (model, table[["text"]]),
        (mixed, table),
    ]
    exports = [(pickle.dumps(to_sklearn(fitted)), X) for fitted, X in jobs]
    expected = [fitted.predict_proba(X) for fitted, X in [*jobs, jobs[0]]]

    monkeypatch.delenv("SKWEAK_PAIRS_FEATURES")
    given = pickle.dumps((exports, pickle.dumps(model), TEXTS))
    printed = subprocess.check_output([sys.executable, "-c", ELSEWHERE], input=given)
    found, folder = pickle.loads(printed)
    assert np.ptp(expected[0]) > 0.3
    assert_allclose(found, expected, atol=1e-4)
    assert not os.path.exists(folder)


@pytest.mark.filterwarnings("ignore:Little was learnt")
def test_an_image_encoder_cannot_be_exported(vit):
    images = RNG.integers(256, size=(len(TEXTS), 4, 4))
    model = make_pipeline(Pairwise(ImageEncoder(vit)), make_model())
    with pytest.raises(ValueError, match="ImageEncoder needs skweak_pairs"):
        to_sklearn(model.fit(Pairs(images, INDEX), C))
