"""Images as features."""

from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from .._utils import naming_image, read_image, require, with_parameters
from ._base import Encoder, digest


@with_parameters
class ImageEncoder(Encoder):
    """Turn images into the features of a frozen pretrained model.

    It takes paths, Pillow images, or arrays of grey or colour pixels: integers from 0
    to 255, or floats from 0 to 1 or to 255. Photos are turned upright, and what is
    transparent becomes white. Most models look only at a square in the middle.

    It runs on a GPU if there is one, and encodes each image once, however many fits use
    it. Needs the ``encoders`` extra.

    Parameters
    ----------
    model : str or path, default="facebook/dinov2-small"
        A name on Hugging Face, or a folder, that transformers can load. The default
        is by Oquab et al. (2023).
    root : str or path, optional
        The folder that the paths of the images start from.

    Examples
    --------
    >>> import numpy as np
    >>> ImageEncoder().fit_transform(np.zeros((2, 30, 40, 3), np.uint8)).shape
    (2, 384)
    """

    model: str | PathLike = "facebook/dinov2-small"
    root: str | PathLike | None = None

    _BLANK = np.zeros((8, 8))

    @staticmethod
    def _load(source: str, revision: str | None) -> Any:
        library = require("transformers", "encoders", "ImageEncoder")
        has_gpu = require("torch", "encoders", "ImageEncoder").cuda.is_available()
        prepare = library.AutoImageProcessor.from_pretrained(source, revision=revision)
        model = library.AutoModel.from_pretrained(source, revision=revision)
        model = getattr(model, "vision_model", model).requires_grad_(False)
        return prepare, model.float().to("cuda" if has_gpu else "cpu")

    def _located(self, item: Any) -> Any:
        is_path = isinstance(item, str | PathLike)
        return Path(self.root or "", item).expanduser() if is_path else item

    def _features(self, items: list[Any]) -> NDArray[np.float32]:
        images = list(map(self._located, items))
        return self._rows(images, map(_content, images), self._encode)

    def _encode(self, images: list[Any]) -> NDArray[Any]:
        prepare, model = self._loaded()
        # One at a time, as a batch of whole photos can take gigabytes.
        each = (prepare(read_image(image), return_tensors="pt") for image in images)
        pixels = require("torch", "encoders").cat([one["pixel_values"] for one in each])
        states = model(pixels.to(model.device)).last_hidden_state.cpu().numpy()
        # The mean did as well as a class token, and many checkpoints lack a pooler.
        return states.mean(axis=(2, 3) if states.ndim == 4 else 1)


def _content(image: Any) -> bytes:
    if not isinstance(image, Path):
        return joblib.hash(np.asarray(read_image(image))).encode()
    with naming_image(image):
        return digest(image)
