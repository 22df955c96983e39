"""What the encoders share: finding a model's version, and encoding each item once."""

import atexit
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from os import PathLike
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from tempfile import gettempdir
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from .._utils import frame_arrays, is_frame, require, slices

# Other files in a model's folder, such as a report or a saved Pipeline, are not of it.
_OF_A_MODEL = {".json", ".safetensors", ".bin", ".pt", ".txt", ".model", ".jinja"}
_MOST_BYTES, _BATCH = 2**30, 32
# The seconds after which a worker that claimed an item is taken to have died.
_PATIENCE = 60

# Workers inherit the variable, so it must be set before any search starts them.
_VARIABLE = "SKWEAK_PAIRS_FEATURES"
if _VARIABLE not in os.environ:
    os.environ[_VARIABLE] = os.path.join(gettempdir(), f"skweak_pairs-{token_hex(12)}")
    atexit.register(rmtree, os.environ[_VARIABLE], ignore_errors=True)


class Encoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Holds a model's name and revision, and never its weights.

    Attributes
    ----------
    revision_ : str
        The model's hub commit or its folder's hash. A saved encoder loads that model.
    """

    model: str | PathLike
    _BLANK: Any

    @staticmethod
    @abstractmethod
    def _load(source: str, revision: str | None) -> Any:
        """Give the model, on the best device."""

    @abstractmethod
    def _features(self, items: list[Any]) -> NDArray[np.float32]:
        """Check and encode a list of items."""

    @property
    def _n_features_out(self) -> int:
        return self._features([self._BLANK]).shape[1]

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Find the model, downloading it if need be. Nothing is learnt.

        Parameters
        ----------
        X, y : object, optional
            Ignored.
        """
        folder = Path(self.model).expanduser().absolute()
        self._folder = str(folder) if folder.is_dir() else None
        self.revision_ = _content(folder) if self._folder else _commit(str(self.model))
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Encode items.

        Parameters
        ----------
        X : array-like of shape (n_items, ...)
            The texts or images, as a list, an array or a table of one column.

        Returns
        -------
        ndarray of shape (n_items, n_features)
        """
        check_is_fitted(self)
        if getattr(X, "shape", ())[1:] == (1,):
            X = next(frame_arrays(X)) if is_frame(X) else X[:, 0]
        if is_frame(X):
            raise ValueError(
                f"{type(self).__name__} takes one column, but got {list(X.columns)}. "
                "Pick it, or name it in a ColumnTransformer."
            )
        if isinstance(X, str | PathLike) or not np.iterable(X) or not (X := list(X)):
            raise ValueError(f"{type(self).__name__} takes a list of one item or more.")
        return self._features(X)

    def _source(self) -> tuple[str, str | None]:
        """Say where the model of the fit is now, and at which commit."""
        check_is_fitted(self)
        if self._folder is None:
            return str(self.model), self.revision_
        for folder in (Path(self.model).expanduser(), Path(self._folder)):
            if _content(folder) == self.revision_:
                return str(folder), None
        raise ValueError(
            f"The model in {self.model} has changed or gone since the fit, so its "
            "features would mean something else. Fit again or, if the folder has "
            "moved, set the encoder's model to its new path."
        )

    def _loaded(self) -> Any:
        return _load_once(type(self), *self._source(), self.revision_)

    def _rows(self, items: list[Any], contents: Any, encode: Any) -> NDArray[Any]:
        """Encode the items whose `contents` this model has not met, longest first."""
        self._source()  # which refuses a model that has changed
        name = f"{type(self).__name__} {self.revision_} ".encode()
        keys = [sha256(name + content).digest() for content in contents]
        sizes = [len(item) if isinstance(item, str) else 0 for item in items]
        order = np.argsort(sizes, kind="stable")[::-1]
        rows = encode_once({keys[n]: items[n] for n in order}, encode)
        return np.array([rows[key] for key in keys])


@lru_cache(2)
def _load_once(cls: Any, source: str, commit: str | None, revision: str) -> Any:
    return cls._load(source, commit)


def _content(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.suffix in _OF_A_MODEL)
    return sha256(b"".join(map(digest, files))).hexdigest()


@cache
def _commit(name: str) -> str:
    """Ask the hub once, so that all the fits of a search get the same model."""
    hub = require("huggingface_hub", "encoders", "An encoder")
    try:
        return Path(hub.hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise OSError(
            f"{name!r} is no folder, and Hugging Face gave no such model. Check "
            "the network, and that the name has the form 'owner/model'."
        ) from error


def digest(path: Path) -> bytes:
    """Hash a file's content. It is read again only if it has been touched."""
    s = path.stat()
    return _digest(path.absolute(), s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)


@lru_cache(2**17)
def _digest(path: Path, *stamps: int) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


def encode_once(items: dict[bytes, Any], encode: Callable) -> dict[bytes, Any]:
    """Give each key its item's row, encoding in order those that no process has."""
    os.makedirs(folder := os.environ[_VARIABLE], 0o700, exist_ok=True)
    with require("diskcache", "encoders").Cache(folder, size_limit=_MOST_BYTES) as kept:
        found = {key: row for key in items if (row := kept.get(key))}
        n_new = len(items) - len(found)
        with tqdm(desc="Encoding", total=n_new, disable=n_new <= _BATCH) as bar:
            while missing := [key for key in items if key not in found]:
                for batch in map(missing.__getitem__, slices(len(missing), _BATCH)):
                    # An empty entry tells the other workers to go on to other items.
                    if claimed := [k for k in batch if kept.add(k, b"", _PATIENCE)]:
                        try:
                            rows = np.float32(encode([items[k] for k in claimed]))
                        except BaseException:
                            list(map(kept.delete, claimed))
                            raise
                        for key, row in zip(claimed, np.asarray(rows), strict=True):
                            found[key] = kept[key] = row.tobytes()
                    found |= {k: row for k in batch if (row := kept.get(k))}
                    bar.update(sum(key in found for key in batch))
                time.sleep(0.05 * (len(found) < len(items)))
    return {key: np.frombuffer(row, np.float32) for key, row in found.items()}
