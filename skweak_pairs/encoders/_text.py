"""Texts as features."""

import re
from copy import deepcopy
from dataclasses import KW_ONLY
from operator import methodcaller
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import column_or_1d

from .._utils import looks_like_image, require, warn, with_parameters
from ._base import Encoder

# The E5 models say what they expect only in their card, and not in their settings.
_E5 = re.compile(r"(?i)\be5[-_](small|base|large)")
_E5_CARD = b'should start with "query: "'


@with_parameters
class TextEncoder(Encoder):
    """Turn texts into the features of a frozen pretrained model.

    It runs on a GPU if there is one, and encodes each text once, however many fits use
    it. A text beyond the model's length is cut, with a warning that counts such texts.
    Needs the ``encoders`` extra.

    Parameters
    ----------
    model : str or path, default="intfloat/e5-small-v2"
        A name on Hugging Face, or a folder, that sentence-transformers can load. The
        default (Wang et al., 2022) is for English, and reads 512 tokens.
    prefix : str, optional
        Goes before each text. By default it is the model's own prompt for
        classification or for any text, or "query: " for the E5 models.

    Attributes
    ----------
    prefix_ : str
        The prefix in use.

    Examples
    --------
    >>> TextEncoder().fit_transform(["A joy.", "Far too long."]).shape
    (2, 384)
    """

    model: str | PathLike = "intfloat/e5-small-v2"
    _: KW_ONLY
    prefix: str | None = None

    _BLANK = ""

    @staticmethod
    def _load(source: str, revision: str | None) -> Any:
        library = require("sentence_transformers", "encoders", "TextEncoder")
        return library.SentenceTransformer(source, revision=revision)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        super().fit()
        model, card = self._loaded(), Path(self._folder or self.model, "README.md")
        prompts = {name.lower(): prompt for name, prompt in model.prompts.items()}
        default = model.prompts.get(model.default_prompt_name)
        is_e5 = bool(_E5.search(str(self.model)))
        is_e5 = is_e5 or (card.is_file() and _E5_CARD in card.read_bytes())
        own = prompts.get("classification", default) or ("query: " if is_e5 else "")
        self.prefix_ = own if self.prefix is None else self.prefix
        return self

    def _features(self, texts: list[Any]) -> NDArray[np.float32]:
        for place, text in enumerate(texts):
            if not isinstance(text, str):
                raise ValueError(
                    f"Item {place} is {text!r:.60}, which is no text. Fill in any "
                    "blanks. If the items are ids, give the reader the texts as items=."
                )
        if all(map(looks_like_image, texts)) and len(texts) > 1:
            raise ValueError("The items are paths of images, so use ImageEncoder.")
        contents = (ascii((self.prefix_, str(text))).encode() for text in texts)
        rows = self._rows(texts, contents, self._encode)
        if n_cut := np.count_nonzero(rows[:, -1]):
            warn(
                f"{n_cut:,} of the {len(texts):,} texts are longer than the "
                f"{rows[:, -1].max():.0f} tokens that the encoder reads, so their ends "
                "were cut. If those matter, choose a model that reads more."
            )
        return rows[:, :-1].copy()

    def _encode(self, texts: list[str]) -> NDArray[Any]:
        """Give the features, and last the length that each text was cut to, or 0."""
        model, texts = self._loaded(), list(map(str, texts))
        features = model.encode(texts, prompt=self.prefix_, show_progress_bar=False)
        cut, limit = np.zeros(len(texts)), model.max_seq_length or np.inf
        if limit < np.inf:
            whole = model.tokenizer([self.prefix_ + t for t in texts], verbose=False)
            cut = np.array([limit * (len(ids) > limit) for ids in whole["input_ids"]])
        return np.column_stack([features, cut])

    def _standalone(self) -> Any:
        """Give the same as a Pipeline that holds the weights, and nothing of ours."""
        options = {"prompt": self.prefix_, "show_progress_bar": False}
        return make_pipeline(
            FunctionTransformer(column_or_1d, kw_args={"dtype": object}),
            FunctionTransformer(methodcaller("tolist")),
            FunctionTransformer(deepcopy(self._loaded()).cpu().encode, kw_args=options),
        )
