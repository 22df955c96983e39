"""The public benchmarks: their files, and each paper's positive classes and split."""

import gzip
import tarfile
import zipfile
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.io import loadmat
from sklearn.datasets import fetch_file, fetch_openml, get_data_home
from sklearn.utils import Bunch, check_consistent_length, column_or_1d

from .._utils import Mask, Seed, check_choice, make_rng

_EVEN, _ANIMALS = range(0, 10, 2), range(2, 8)
_CRCR = dict.fromkeys(["mnist", "kmnist", "fashion_mnist"], _EVEN)
_CRCR |= {"cifar10": _ANIMALS, "optdigits": _EVEN, "pendigits": _EVEN}
_POSITIVE: dict[str, dict[str, Any]] = {
    "crcr": _CRCR,
    "confdiff": _CRCR | {"usps": _EVEN, "letter": range(13)},
    "sconf": {
        "mnist": range(3),
        "kmnist": range(7),
        "fashion_mnist": (0, 2, 3, 6),
        "emnist_digits": range(6),
        "emnist_letters": range(16),
        "emnist_balanced": range(27),
        "cifar10": _ANIMALS,
        "svhn": range(6),
    },
}
_NAMES = sorted({name for names in _POSITIVE.values() for name in names})
_N_CLASSES = {"letter": 26, "emnist_letters": 26, "emnist_balanced": 47}

_OPENML_IDS = {"letter": 6, "optdigits": 28, "pendigits": 32, "usps": 41082}
_IDX_FILES = [
    f"{part}-{content}-ubyte.gz"
    for part in ("train", "t10k")
    for content in ("images-idx3", "labels-idx1")
]
_OTHER_FILES = {
    "emnist": ["gzip.zip"],
    "cifar10": ["cifar-10-binary.tar.gz"],
    "svhn": ["train_32x32.mat", "test_32x32.mat"],
}
# Each site, and the checksums that TensorFlow Datasets records for its files.
_SITES = {
    "mnist": (
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
    "kmnist": (
        "http://codh.rois.ac.jp/kmnist/dataset/kmnist/",
        "51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
        "e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
        "edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5",
        "20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c",
    ),
    "fashion_mnist": (
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
    "emnist": (
        "https://biometrics.nist.gov/cs_links/EMNIST/",
        "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e",
    ),
    "cifar10": (
        "https://www.cs.toronto.edu/~kriz/",
        "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    ),
    "svhn": (
        "http://ufldl.stanford.edu/housenumbers/",
        "435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
        "cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
    ),
}


def fetch_benchmark(
    name: str,
    *,
    protocol: str = "crcr",
    data_home: str | PathLike[str] | None = None,
    random_state: Seed = 0,
) -> Bunch:
    """Download a benchmark, and make it the binary task of one of the papers.

    Parameters
    ----------
    name : str
        "mnist", "kmnist", "fashion_mnist" or "cifar10" under any protocol; "optdigits"
        or "pendigits" under "crcr" and "confdiff"; "usps" or "letter" under "confdiff";
        "emnist_digits", "emnist_letters", "emnist_balanced" or "svhn" under "sconf".
    protocol : {"crcr", "confdiff", "sconf"}, default="crcr"
        The paper whose positive classes and split to use.
    data_home : path or None, default=None
        The cache; by default ``$SCIKIT_LEARN_DATA``, or ``~/scikit_learn_data``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the random part of the split.

    Returns
    -------
    Bunch
        As from :func:`split_benchmark`. Items are uint8, of shape (n_features,),
        (height, width) or (height, width, 3).

    Examples
    --------
    >>> fetch_benchmark("mnist", protocol="sconf").X_train.shape  # doctest: +SKIP
    (54000, 28, 28)
    """
    _check_task(name, protocol)
    rng = make_rng(random_state)
    X, y, is_test = _download(name, Path(get_data_home(data_home)))
    return split_benchmark(name, X, y, is_test, protocol=protocol, random_state=rng)


def split_benchmark(
    name: str,
    X: ArrayLike,
    y: ArrayLike,
    is_test: ArrayLike | None = None,
    *,
    protocol: str = "crcr",
    random_state: Seed = 0,
) -> Bunch:
    """Make your own copy of a benchmark the binary task of one of the papers.

    Optdigits, Pendigits, USPS and Letter are pooled, and a fifth of each binary class
    is drawn for testing. The others keep their publishers' test sets. Every part keeps
    the order of `X`.

    Parameters
    ----------
    name : str
        The benchmark, as for :func:`fetch_benchmark`.
    X : array-like of shape (n_items, ...)
        All its items, training and test.
    y : array-like of int of shape (n_items,)
        Their original classes, from 0: a digit is its own class, and the letter A is 0.
    is_test : array-like of bool of shape (n_items,) or None, default=None
        Which items form the publisher's test set. The pooled sets ignore it.
    protocol : {"crcr", "confdiff", "sconf"}, default="crcr"
        The paper whose positive classes and split to use.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the random part of the split.

    Returns
    -------
    Bunch
        ``X_train``, ``y_train``, ``X_test`` and ``y_test``, with labels in {0, 1},
        and ``prior``, the share of positive training items. Under "sconf", also
        ``X_validation`` and ``y_validation``: a tenth, held out of the training items.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> data = split_benchmark("optdigits", *load_digits(return_X_y=True))
    >>> data.X_train.shape, data.X_test.shape, round(data.prior, 2)
    ((1436, 64), (361, 64), 0.5)
    """
    _check_task(name, protocol)
    items, classes = np.asarray(X), column_or_1d(y)
    check_consistent_length(items, classes, is_test)
    n_classes = _N_CLASSES.get(name, 10)
    if unknown := classes[~np.isin(classes, np.arange(n_classes))].tolist():
        raise ValueError(
            f"y holds {unknown[0]!r}, but the classes of {name} are the integers 0 to "
            f"{n_classes - 1}. Count them from 0, with A as 0."
        )
    labels = np.isin(classes, _POSITIVE[protocol][name]).astype(np.int64)
    rng = make_rng(random_state)

    if name in _OPENML_IDS:  # These are the pooled sets.
        test = _hold_out(labels == 1, 0.2, rng) | _hold_out(labels == 0, 0.2, rng)
    elif (mask := np.asarray(is_test)).ndim == 1 and set(mask.tolist()) == {0, 1}:
        test = mask.astype(bool)
    else:
        raise ValueError(
            f"{name} keeps its publisher's split, so is_test must be True for the "
            "test items and False for the training items, with some of each."
        )
    parts = {"train": ~test, "test": test}
    if protocol == "sconf":
        parts["validation"] = _hold_out(~test, 0.1, rng)
        parts["train"] = ~test & ~parts["validation"]

    data = Bunch(prior=float(labels[parts["train"]].mean()))
    for part, rows in parts.items():
        data[f"X_{part}"] = np.ascontiguousarray(items[rows])
        data[f"y_{part}"] = labels[rows]
    return data


def _check_task(name: str, protocol: str) -> None:
    check_choice(name, "name", _NAMES)
    check_choice(protocol, "protocol", _POSITIVE)
    if name not in _POSITIVE[protocol]:
        other = next(other for other in _POSITIVE if name in _POSITIVE[other])
        raise ValueError(
            f"The {protocol!r} paper does not use {name}: pass protocol={other!r}."
        )


def _hold_out(among: Mask, share: float, rng: np.random.Generator) -> Mask:
    """Mark a random `share` of the rows marked in `among`, rounding up."""
    rows = rng.permutation(np.flatnonzero(among))
    return np.isin(np.arange(len(among)), rows[int((1 - share) * len(rows)) :])


def _download(name: str, home: Path) -> tuple[NDArray[Any], NDArray[Any], Mask | None]:
    """Give the items, their classes and the publisher's test mask, cached in `home`."""
    if name in _OPENML_IDS:
        return *_read_openml(name, home), None
    family = name.split("_")[0]
    (folder := home / "skweak_pairs" / family).mkdir(parents=True, exist_ok=True)
    site, *checksums = _SITES.get(name) or _SITES[family]
    files = zip(_OTHER_FILES.get(family, _IDX_FILES), checksums, strict=True)
    paths = [fetch_file(site + file, folder, sha256=sha256) for file, sha256 in files]
    if family == "emnist":
        parts = _read_emnist(paths[0], name.removeprefix("emnist_"))
    elif family == "cifar10":
        parts = _read_cifar10(paths[0])
    else:
        parts = _read_svhn(paths) if family == "svhn" else map(_read_idx, paths)
    X_train, y_train, X_test, y_test = parts
    y = np.concatenate([y_train, y_test])
    return np.concatenate([X_train, X_test]), y, np.arange(len(y)) >= len(y_train)


def _read_openml(name: str, home: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    # The other parser needs pandas.
    options = {"return_X_y": True, "as_frame": False, "parser": "liac-arff"}
    X, labels = fetch_openml(data_id=_OPENML_IDS[name], data_home=str(home), **options)
    if name == "usps":
        X = np.rint(127.5 * (X + 1)).reshape(-1, 16, 16)  # Stored in [-1, 1].
    # The letters count from A, and USPS's digits from one.
    classes = np.array(list(map(ord if name == "letter" else int, labels)))
    return X.astype(np.uint8), classes - classes.min()


def _read_idx(file: Path | IO[bytes]) -> NDArray[Any]:
    with gzip.open(file) as stream:
        content = stream.read()
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def _read_emnist(path: Path, split: str) -> Iterator[NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        for file in _IDX_FILES:
            member = f"gzip/emnist-{split}-{file.replace('t10k', 'test')}"
            array = _read_idx(archive.open(member))
            # The images are stored transposed, and the letters count from one.
            yield array.mT if "images" in file else array - int(split == "letters")


def _read_cifar10(path: Path) -> Iterator[NDArray[Any]]:
    with tarfile.open(path) as archive:
        batches = {
            Path(member.name).stem: file.read()
            for member in archive
            if (file := archive.extractfile(member))
        }
    train = b"".join(batches[f"data_batch_{number}"] for number in range(1, 6))
    for content in (train, batches["test_batch"]):
        # A record is the class, then the red, green and blue planes.
        records = np.frombuffer(content, np.uint8).reshape(-1, 1 + 3 * 32 * 32)
        yield np.moveaxis(records[:, 1:].reshape(-1, 3, 32, 32), 1, -1)
        yield records[:, 0]


def _read_svhn(paths: list[Path]) -> Iterator[NDArray[Any]]:
    for arrays in map(loadmat, paths):
        yield np.moveaxis(arrays["X"], -1, 0)
        yield arrays["y"].ravel() % 10  # The digit 0 is class 10.
