"""Reading an image as a person would see it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

_PATH = re.compile(r"(?i).*\.(jpe?g|png|gif|bmp|tiff?|webp|heic|avif)\s*")


def looks_like_image(cell: Any) -> bool:
    """Whether a cell ends as the name of an image's file does."""
    return bool(_PATH.fullmatch(str(cell)))


@contextmanager
def naming_image(path: Path) -> Iterator[None]:
    """Say which file could not be read."""
    try:
        yield
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(
            f"The image {path} cannot be read ({error}). Replace the file or drop its "
            "pairs. If the paths start from another folder, give that as root."
        ) from error


def read_image(item: Any) -> Image.Image:
    """Give a file, a Pillow image or an array upright, in RGB and on white."""
    if isinstance(item, Path):
        with naming_image(item), Image.open(item) as opened:
            return read_image(opened)
    if isinstance(item, Image.Image):
        item = ImageOps.exif_transpose(item)
        # Pillow would clip deeper pixels to 255.
        if item.mode[0] in "IF":
            item = np.asarray(item) / (65535 if item.mode[0] == "I" else 1)
    image = item if isinstance(item, Image.Image) else _from_pixels(np.asarray(item))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _from_pixels(pixels: Any) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] > 4:
        pixels = np.moveaxis(pixels, 0, 2)
    is_shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)
    if not (is_shaped and 0 <= pixels.min() <= pixels.max() <= 255):
        raise ValueError(
            "An image must be a path, or an array of grey or colour pixels from 0 to 1 "
            f"or to 255, but one has the shape {pixels.shape} and begins "
            f"{pixels.ravel()[:3].tolist()}."
        )
    if pixels.dtype.kind in "fb":
        pixels = np.round(pixels * (255.0 if pixels.max() <= 1 else 1))
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    return Image.fromarray(pixels.astype(np.uint8))
