"""Where each benchmark comes from, and how its files are laid out.

The checksums are those that TensorFlow Datasets records for the same files.
"""

import gzip
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from sklearn.datasets import fetch_file, fetch_openml

from .._utils import Mask

# Items, their classes, and which of them form the publisher's test set, if any.
Source = tuple[NDArray[Any], NDArray[Any], Mask | None]

_OPENML_IDS = {"letter": 6, "optdigits": 28, "pendigits": 32, "usps": 41082}

_IDX_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
_IDX_SITES = {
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
}
_EMNIST = (
    "https://biometrics.nist.gov/cs_links/EMNIST/gzip.zip",
    "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e",
)
_CIFAR10 = (
    "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
)
_SVHN = (
    (
        "http://ufldl.stanford.edu/housenumbers/train_32x32.mat",
        "435e94d69a87fde4fd4d7f3dd208dfc32cb6ae8af2240d066de1df7508d083b8",
    ),
    (
        "http://ufldl.stanford.edu/housenumbers/test_32x32.mat",
        "cdce80dfb2a2c4c6160906d0bd7c68ec5a99d7ca4831afa54f09182025b6a75b",
    ),
)


def download(name: str, home: Path) -> Source:
    """Read a benchmark from the cache in `home`, downloading what is missing."""
    if name in _OPENML_IDS:
        return _openml(name, home)
    folder = home / "skweak_pairs" / name.split("_")[0]
    folder.mkdir(parents=True, exist_ok=True)
    if name in _IDX_SITES:
        return _join(_mnist_like(name, folder))
    if name == "cifar10":
        return _join(_cifar10(folder))
    if name == "svhn":
        return _join(_svhn(folder))
    return _join(_emnist(name.removeprefix("emnist_"), folder))


def _join(parts: Sequence[NDArray[Any]]) -> Source:
    X_train, y_train, X_test, y_test = parts
    y = np.concatenate([y_train, y_test])
    return np.concatenate([X_train, X_test]), y, np.arange(len(y)) >= len(y_train)


def _openml(name: str, home: Path) -> Source:
    X, labels = fetch_openml(
        data_id=_OPENML_IDS[name],
        data_home=str(home),
        return_X_y=True,
        as_frame=False,
        parser="liac-arff",  # The other parser needs pandas.
    )
    if name == "letter":
        return X.astype(np.uint8), np.array([ord(c) - ord("A") for c in labels]), None
    if name == "usps":
        X = np.rint(127.5 * (X + 1)).reshape(-1, 16, 16)  # Stored in [-1, 1].
    # USPS counts its digits from one.
    digits = labels.astype(int)
    return X.astype(np.uint8), digits - digits.min(), None


def _read_idx(file: Path | IO[bytes]) -> NDArray[np.uint8]:
    with gzip.open(file) as stream:
        content = stream.read()
    n_axes = content[3]
    shape = np.frombuffer(content, ">u4", count=n_axes, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * n_axes).reshape(shape)


def _mnist_like(name: str, folder: Path) -> list[NDArray[Any]]:
    site, *checksums = _IDX_SITES[name]
    return [
        _read_idx(fetch_file(site + file, folder, sha256=checksum))
        for file, checksum in zip(_IDX_FILES, checksums, strict=True)
    ]


def _emnist(split: str, folder: Path) -> list[NDArray[Any]]:
    url, checksum = _EMNIST
    with zipfile.ZipFile(fetch_file(url, folder, sha256=checksum)) as archive:
        X_train, y_train, X_test, y_test = (
            _read_idx(
                archive.open(f"gzip/emnist-{split}-{file.replace('t10k', 'test')}")
            )
            for file in _IDX_FILES
        )
    # The images are stored transposed, and the letters count from one.
    first = int(split == "letters")
    return [X_train.mT, y_train - first, X_test.mT, y_test - first]


def _cifar10(folder: Path) -> list[NDArray[Any]]:
    url, checksum = _CIFAR10
    with tarfile.open(fetch_file(url, folder, sha256=checksum)) as archive:
        batches = {
            Path(member.name).stem: file.read()
            for member in archive
            if (file := archive.extractfile(member))
        }
    train = b"".join(batches[f"data_batch_{number}"] for number in range(1, 6))
    parts = []
    for content in (train, batches["test_batch"]):
        # A record is the class, then the red, green and blue planes.
        records = np.frombuffer(content, np.uint8).reshape(-1, 1 + 3 * 32 * 32)
        images = records[:, 1:].reshape(-1, 3, 32, 32)
        parts += [np.moveaxis(images, 1, -1), records[:, 0]]
    return parts


def _svhn(folder: Path) -> list[NDArray[Any]]:
    parts = []
    for url, checksum in _SVHN:
        arrays = loadmat(fetch_file(url, folder, sha256=checksum))
        # Images run along the last axis, and the digit 0 is class 10.
        parts += [np.moveaxis(arrays["X"], -1, 0), arrays["y"].ravel() % 10]
    return parts
