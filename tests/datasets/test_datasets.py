"""Gaussian setups, the papers' binary tasks, and downloads from a stand-in site."""

import gzip
import io
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from benchmarks.data import local
from skweak_pairs.datasets import (
    _benchmarks,
    fetch_benchmark,
    make_gaussian_setup,
    split_benchmark,
)

# Appendices K.1 and K.2 of the Sconf paper: positive mean and covariance, negative.
GAUSSIANS = {
    "A": ([0, 0], [[7, -6], [-6, 7]], [-2, 5], [[2, 0], [0, 2]]),
    "B": ([0, 0], [[3, 0], [0, 3]], [4, 0], [[2, 0], [0, 2]]),
    "C": ([0, 0], [[2, 0], [0, 2]], [3, -3], [[4, -3], [-3, 4]]),
    "D": ([0, 0], [[2, 0], [0, 2]], [4, 4], [[6, -5], [-5, 6]]),
    "figure2": ([-4, 0], [[2, 0], [0, 2]], [2, 2], [[3, 0], [0, 3]]),
}


@pytest.mark.parametrize("name", GAUSSIANS)
def test_gaussian_classes_have_the_papers_moments(name):
    data = make_gaussian_setup(name, n_train=80_000, random_state=0)
    for label, start in ((1, 0), (0, 2)):
        X = data.X_train[data.y_train == label]
        assert_allclose(X.mean(axis=0), GAUSSIANS[name][start], atol=0.05)
        assert_allclose(np.cov(X.T), GAUSSIANS[name][start + 1], atol=0.2)


@pytest.mark.parametrize("name", GAUSSIANS)
@pytest.mark.parametrize("prior", [0.625, 0.1])
def test_posterior_follows_bayes_rule(name, prior):
    data = make_gaussian_setup(name, prior=prior, random_state=0)

    def density(mean, covariance):
        offset = data.X_test - mean
        distance = np.sum(offset @ np.linalg.inv(covariance) * offset, axis=1)
        return np.exp(-distance / 2) / np.sqrt(np.linalg.det(covariance))

    positive = prior * density(*GAUSSIANS[name][:2])
    negative = (1 - prior) * density(*GAUSSIANS[name][2:])
    assert_allclose(data.posterior(data.X_test), positive / (positive + negative))


def test_gaussian_defaults_are_the_papers_counts_in_random_order():
    data = make_gaussian_setup("A", random_state=0)
    assert np.bincount(data.y_train).tolist() == [300, 500]
    assert np.bincount(data.y_test).tolist() == [600, 1000]
    assert abs(data.y_train[:400].mean() - data.y_train[400:].mean()) < 0.15
    assert_array_equal(data.X_test, make_gaussian_setup("A", random_state=0).X_test)


def test_posterior_pickles_and_takes_one_far_item():
    posterior = pickle.loads(pickle.dumps(make_gaussian_setup("D"))).posterior
    assert posterior([[300.0, 300.0]]).shape == (1,)
    assert np.isfinite(posterior([[300.0, 300.0]])).all()
    with pytest.raises(ValueError, match=r"shape \(n_items, 2\)"):
        posterior([[1.0]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "E"}, "name must be one of 'A'"),
        ({"name": "A", "prior": 62.5}, "pass 0.625"),
        ({"name": "A", "n_train": 0}, "n_train"),
    ],
)
def test_bad_gaussian_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_gaussian_setup(**arguments)


EVEN, ANIMALS = [0, 2, 4, 6, 8], [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("protocol", "name", "n_classes", "positive"),
    [
        *[
            (protocol, name, 10, ANIMALS if name == "cifar10" else EVEN)
            for protocol in ("crcr", "confdiff")
            for name in (
                "mnist",
                "kmnist",
                "fashion_mnist",
                "cifar10",
                "optdigits",
                "pendigits",
            )
        ],
        ("confdiff", "usps", 10, EVEN),
        ("confdiff", "letter", 26, range(ascii_uppercase.index("M") + 1)),
        ("sconf", "mnist", 10, [0, 1, 2]),
        ("sconf", "kmnist", 10, range(7)),
        ("sconf", "fashion_mnist", 10, [0, 2, 3, 6]),
        ("sconf", "emnist_digits", 10, range(6)),
        ("sconf", "emnist_letters", 26, range(ascii_uppercase.index("P") + 1)),
        ("sconf", "emnist_balanced", 47, range(27)),
        ("sconf", "cifar10", 10, ANIMALS),
        ("sconf", "svhn", 10, range(6)),
    ],
)
def test_positive_classes_are_the_papers(protocol, name, n_classes, positive):
    y = np.tile(np.arange(n_classes), 10)
    is_test = np.arange(len(y)) >= 8 * n_classes
    data = split_benchmark(name, y[:, None], y, is_test, protocol=protocol)
    for X, labels in ((data.X_train, data.y_train), (data.X_test, data.y_test)):
        assert_array_equal(labels, np.isin(X[:, 0], positive))
    assert data.prior == data.y_train.mean()


def test_pooled_split_is_stratified_complete_and_seeded():
    X, y = np.arange(1000)[:, None], np.repeat([0, 1, 3, 5], 250)
    data = split_benchmark("pendigits", X, y, np.arange(1000) < 500)
    assert np.bincount(data.y_test).tolist() == [150, 50]
    assert_array_equal(np.sort(np.r_[data.X_train, data.X_test], axis=0), X)
    assert_array_equal(data.X_test, split_benchmark("pendigits", X, y).X_test)
    other = split_benchmark("pendigits", X, y, random_state=1)
    assert not np.array_equal(data.X_test, other.X_test)


def test_sconf_holds_out_the_papers_validation_set():
    rows = np.arange(73_257 + 26_032)  # SVHN, in the paper's Table 3.
    data = split_benchmark("svhn", rows, rows % 10, rows >= 73_257, protocol="sconf")
    assert (len(data.X_train), len(data.X_validation)) == (65_931, 7_326)
    assert_array_equal(np.union1d(data.X_train, data.X_validation), rows[:73_257])
    assert_array_equal(data.X_test, rows[73_257:])


@pytest.mark.parametrize(
    ("name", "y", "is_test", "message"),
    [
        ("usps", [0, 1], None, "pass protocol='confdiff'"),
        ("MNIST", [0, 1], None, "name must be one of"),
        ("mnist", [0, 1], None, "is_test must be True"),
        ("mnist", [0, 1], [False, False], "is_test must be True"),
        ("mnist", [1, 10], [False, True], "y holds 10"),
        ("mnist", ["1", "2"], [False, True], "y holds '1'"),
        ("mnist", [0, 1, 2], None, "inconsistent numbers"),
    ],
)
def test_bad_copies_are_refused(name, y, is_test, message):
    with pytest.raises(ValueError, match=message):
        split_benchmark(name, [[0], [1]], y, is_test)


@pytest.fixture
def site(monkeypatch):
    """Stand in for the publishers: file name to content."""
    files = {}

    def fetch_file(url, folder, *, sha256):
        assert len(bytes.fromhex(sha256)) == 32
        path = Path(folder, url.rsplit("/", 1)[1])
        # Like scikit-learn's cache, this finds two files of one name alike.
        if not path.exists():
            path.write_bytes(files[path.name])
        return path

    monkeypatch.setattr(_benchmarks, "fetch_file", fetch_file)
    return files


def images(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def idx_files(X, y, prefix="", test="t10k"):
    """The last ten items are the test set."""

    def idx(array):
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        return gzip.compress(header + array.astype(np.uint8).tobytes())

    return {
        f"{prefix}{part}-{kind}-ubyte.gz": idx(array[rows])
        for part, rows in (("train", slice(-10)), (test, slice(-10, None)))
        for kind, array in (("images-idx3", X), ("labels-idx1", y))
    }


def test_mnist_like_sets_keep_their_files_apart(site, tmp_path):
    y = np.arange(30) % 10
    for seed, name in enumerate(["mnist", "kmnist", "fashion_mnist"]):
        X = images(30, 28, 28, seed=seed)
        site.update(idx_files(X, y))
        data = fetch_benchmark(name, data_home=tmp_path)
        assert_array_equal(data.X_train, X[:20], strict=True)
        assert_array_equal(data.X_test, X[20:])
        assert_array_equal(data.y_test, y[20:] % 2 == 0)


@pytest.mark.parametrize(
    ("split", "first", "n_positive"),
    [("digits", 0, 6), ("letters", 1, 16), ("balanced", 0, 27)],
)
def test_emnist_comes_upright(site, tmp_path, split, first, n_positive):
    X, y = images(30, 28, 28), np.tile([n_positive - 1, n_positive], 15)
    stored = idx_files(X.transpose(0, 2, 1), y + first, f"gzip/emnist-{split}-", "test")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in stored.items():
            archive.writestr(name, content)
    site["gzip.zip"] = buffer.getvalue()
    data = fetch_benchmark(f"emnist_{split}", protocol="sconf", data_home=tmp_path)
    assert_array_equal(data.X_test, X[20:])
    assert data.y_test.tolist() == [1, 0] * 5


def test_cifar10_comes_channels_last(site, tmp_path):
    X, y = images(60, 32, 32, 3), np.arange(60) % 10
    names = [f"data_batch_{number}" for number in range(1, 6)] + ["test_batch"]
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        folder = tarfile.TarInfo("cifar-10-batches-bin")
        folder.type = tarfile.DIRTYPE
        archive.addfile(folder)
        for batch in (3, 5, 0, 4, 1, 2):
            content = b"".join(
                bytes([y[i]]) + b"".join(X[i, ..., c].tobytes() for c in range(3))
                for i in range(10 * batch, 10 * batch + 10)
            )
            member = tarfile.TarInfo(f"{folder.name}/{names[batch]}.bin")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    site["cifar-10-binary.tar.gz"] = buffer.getvalue()
    data = fetch_benchmark("cifar10", data_home=tmp_path)
    assert_array_equal(data.X_train, X[:50])
    assert_array_equal(data.X_test, X[50:])
    assert data.y_test.tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 0, 0]


def test_svhn_class_ten_is_the_digit_zero(site, tmp_path):
    X, y = images(10, 32, 32, 3), np.arange(1, 11)
    savemat(buffer := io.BytesIO(), {"X": np.stack(list(X), axis=3), "y": y[:, None]})
    site["train_32x32.mat"] = site["test_32x32.mat"] = buffer.getvalue()
    data = fetch_benchmark("svhn", protocol="sconf", data_home=tmp_path)
    assert_array_equal(data.X_test, X)
    assert data.y_test.tolist() == [1, 1, 1, 1, 1, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("name", "data_id", "shape", "codes"),
    [
        ("letter", 6, (16,), list(ascii_uppercase)),
        ("optdigits", 28, (64,), range(10)),
        ("pendigits", 32, (16,), range(10)),
        ("usps", 41082, (16, 16), range(1, 11)),
    ],
)
def test_openml_equals_a_local_copy(monkeypatch, tmp_path, name, data_id, shape, codes):
    X, y = images(130, *shape), np.arange(130) % len(codes)
    table = X.reshape(130, -1).astype(float)
    labels = np.array([str(codes[i]) for i in y], dtype=object)
    served = {data_id: (table / 127.5 - 1 if name == "usps" else table, labels)}
    monkeypatch.setattr(
        _benchmarks, "fetch_openml", lambda data_id, **_: served[data_id]
    )
    np.savez(tmp_path / f"{name}.npz", X=X, y=y)
    fetched = fetch_benchmark(name, protocol="confdiff", data_home=tmp_path)
    for key, value in local.load(name, tmp_path).items():
        assert_array_equal(fetched[key], value, strict=True)


def test_local_table_sorted_by_class_is_split_by_class(tmp_path):
    np.savez(tmp_path / "magic.npz", X=np.eye(100), y=np.repeat([0, 1], [30, 70]))
    data = local.load("magic", tmp_path)
    assert np.bincount(data.y_test).tolist() == [6, 14]
    with pytest.raises(FileNotFoundError, match="no copy of phoneme"):
        local.load("phoneme", tmp_path)


@pytest.mark.parametrize(("name", "n_test"), [("optdigits", 1125), ("pendigits", 2199)])
def test_real_test_sets_have_the_crcr_papers_sizes(data_dir, name, n_test):
    assert len(local.load(name, data_dir, "crcr").y_test) == n_test
