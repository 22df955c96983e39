"""The benchmarks' data, from a local folder or by download.

The folder holds ``NAME.npz`` with ``X``, ``y`` (the original classes) and, where
there is a standard split, ``is_test``. Three sets may take another form:

- ``cifar10_jpeg.npz``: JPEG files back to back in ``jpeg``, the i-th ending at
  ``ends[i]``, in place of ``X``;
- ``adult.csv.gz``: the features, ``y`` and ``is_test`` as columns;
- Fashion-MNIST: the files of Debian's package ``dataset-fashion-mnist``.
"""

import gzip
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split
from sklearn.utils import Bunch

from skweak_pairs.datasets import fetch_benchmark, split_benchmark

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")
# Already binary, and used by none of the papers.
BINARY_TABLES = ("adult", "magic", "phoneme", "spambase")


def locate(name: str, folder: str | Path) -> Path | None:
    """Find the file (for Debian's Fashion-MNIST, the folder) that holds `name`."""
    places = [Path(folder, name + end) for end in (".npz", "_jpeg.npz", ".csv.gz")]
    if name == "fashion_mnist":
        places.append(DEBIAN_FASHION)
    return next((place for place in places if place.exists()), None)


def load(
    name: str,
    folder: str | Path | None,
    protocol: str = "confdiff",
    *,
    random_state: int = 0,
) -> Bunch:
    """Give ``X_train``, ``y_train``, ``X_test``, ``y_test`` (0 or 1) and ``prior``.

    With no `folder`, a paper's data set is downloaded. `protocol` does not matter to
    the binary tables: Adult, a DataFrame, keeps its own split, and the others get a
    stratified 80/20 one.
    """
    if folder is None:
        if name in BINARY_TABLES:
            raise ValueError(f"{name} cannot be downloaded: name a folder that has it.")
        return fetch_benchmark(name, protocol=protocol, random_state=random_state)
    path = locate(name, folder)
    if path is None:
        raise FileNotFoundError(f"{folder} holds no copy of {name}.")
    if name == "adult":
        return _load_adult(path)
    X, y, is_test = _read_debian_fashion() if path.is_dir() else _read_npz(path)
    if name in BINARY_TABLES:
        return _bunch(
            *train_test_split(
                X, y, test_size=0.2, stratify=y, random_state=random_state
            )
        )
    return split_benchmark(
        name, X, y, is_test, protocol=protocol, random_state=random_state
    )


def _bunch(X_train: Any, X_test: Any, y_train: Any, y_test: Any) -> Bunch:
    return Bunch(
        X_train=X_train,
        y_train=np.asarray(y_train, dtype=np.int64),
        X_test=X_test,
        y_test=np.asarray(y_test, dtype=np.int64),
        prior=float(np.mean(y_train)),
    )


def _load_adult(path: Path) -> Bunch:
    import pandas as pd

    table = pd.read_csv(path)
    y, test = table.pop("y"), table.pop("is_test").astype(bool)
    X_train, X_test = (table[rows].reset_index(drop=True) for rows in (~test, test))
    return _bunch(X_train, X_test, y[~test], y[test])


def _read_npz(path: Path) -> tuple[Any, Any, Any]:
    with np.load(path) as arrays:
        X = arrays["X"] if "X" in arrays else _decode(arrays["jpeg"], arrays["ends"])
        return X, arrays["y"], arrays.get("is_test")


def _decode(jpeg: NDArray[np.uint8], ends: NDArray[np.int64]) -> NDArray[np.uint8]:
    from PIL import Image

    files = np.split(jpeg, ends[:-1])
    return np.stack([np.asarray(Image.open(io.BytesIO(f.tobytes()))) for f in files])


def _read_debian_fashion() -> tuple[Any, Any, Any]:
    def read(kind: str, header: int) -> list[NDArray[np.uint8]]:
        files = [DEBIAN_FASHION / f"{part}-{kind}.gz" for part in ("train", "t10k")]
        return [
            np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header)
            for file in files
        ]

    images, labels = read("images-idx3-ubyte", 16), read("labels-idx1-ubyte", 8)
    y = np.concatenate(labels)
    is_test = np.arange(len(y)) >= len(labels[0])
    return np.concatenate(images).reshape(-1, 28, 28), y, is_test
