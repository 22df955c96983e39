"""What the encoders share: finding a model, and knowing which version it is."""

from abc import ABC, abstractmethod
from functools import cache, lru_cache
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from .._utils import frame_arrays, is_frame, require
from ._cache import digest, encode_once

# Other files in a model's folder, such as a report or a saved Pipeline, are not of it.
_OF_A_MODEL = {".json", ".safetensors", ".bin", ".pt", ".txt", ".model", ".jinja"}


class Encoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Holds a model's name and revision, and never its weights."""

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

        Returns
        -------
        self
        """
        folder = Path(self.model).expanduser().absolute()
        self._folder = str(folder) if folder.is_dir() else None
        self.revision_ = _content(folder) if self._folder else _commit(str(self.model))
        return self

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

    def _listed(self, X: Any) -> list[Any]:
        """Give the items of a list, an array or a table of one column."""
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
        return X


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
