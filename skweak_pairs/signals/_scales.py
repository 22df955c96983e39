"""Reading people's answers as numbers, on a given scale or on none."""

from collections.abc import Mapping, Set
from itertools import compress
from math import isinf
from typing import Any

import numpy as np

from .._pairs import normal_form, numbers_in, quote, read_cells, read_distinct
from .._utils import Floats, Mask, check_fits_in_memory, warn

# Answers that pandas.read_csv takes for blanks unless told otherwise.
_READ_AS_BLANK = {"none", "na", "n/a", "null"}
_BYTES_PER_STEP = 100


def read_numbers(ratings: Any) -> Floats:
    """Read numeric answers, typed as text or not, with NaN for blanks.

    The result may be the caller's own array.
    """
    if (numbers := numbers_in(ratings)) is not None and not np.isinf(numbers).any():
        return numbers.astype(np.float64, copy=False)
    cells, codes = read_distinct(ratings, "ratings")
    keys = [np.nan if cell is None else normal_form(cell) for cell in cells]
    wrong = np.array([not isinstance(key, int | float) or isinf(key) for key in keys])
    _refuse(
        ratings,
        wrong[codes],
        "are not numbers",
        "For worded answers, list them in order as scale. For decimal commas, pass "
        "decimal=',' to pandas.read_csv; for marks that mean no answer, na_values=.",
    )
    return np.array(keys, dtype=np.float64)[codes]


def read_scale(scale: Any) -> list[Any]:
    """Return the keys of a scale's answers, or its two ends, from first to last."""
    usage = "scale must be (low, high), an ordered list of answers, or None"
    if isinstance(scale, str | Set | Mapping) or not hasattr(scale, "__len__"):
        raise ValueError(f"{usage}; got {scale!r}.")
    check_fits_in_memory(
        _BYTES_PER_STEP * len(scale),
        f"A scale of {len(scale):,} answers",
        "Give only its ends, as scale=(low, high).",
    )
    keys = [normal_form(cell) for cell in read_cells(scale, "scale")]
    if len(keys) < 2 or len(set(keys)) < len(keys) or {None, np.inf, -np.inf} & {*keys}:
        raise ValueError(
            f"{usage}, with at least two entries, none blank, infinite or repeated; "
            f"got {scale!r}."
        )
    return keys


def place_on_scale(ratings: Any, scale: Any) -> Floats:
    """Place each answer between 0, the scale's start, and 1, its end."""
    keys = read_scale(scale)
    fix = (
        "Correct them or the scale. If they mean no answer, blank them (na_values= "
        "in pandas.read_csv)."
    )
    if len(keys) == 2 and all(isinstance(key, int | float) for key in keys):
        places = read_numbers(ratings) - keys[0]
        places /= keys[1] - keys[0]
        if keys[1] < keys[0]:
            places += 0.0  # makes -0.0 into 0.0
        if (
            np.fmin.reduce(places, initial=0) < 0
            or np.fmax.reduce(places, initial=1) > 1
        ):
            # float32 holds an end such as 0.1 only roughly.
            outside = np.abs(places - 0.5) > 0.5 + 1e-6
            _refuse(ratings, outside, f"lie outside the scale {scale!r}", fix)
            places.clip(0, 1, out=places)
        return places

    steps = dict(zip(keys, np.linspace(0, 1, len(keys)), strict=True))
    cells, codes = read_distinct(ratings, "ratings")
    answers = [normal_form(cell) for cell in cells]
    unknown = np.array([key is not None and key not in steps for key in answers])
    _refuse(ratings, unknown[codes], f"are not on the scale {scale!r}", fix)
    places = np.array([steps.get(answer, np.nan) for answer in answers])[codes]
    lost = sorted(_READ_AS_BLANK.intersection(keys).difference(answers))
    if lost and (n_blank := np.count_nonzero(np.isnan(places))):
        warn(
            f"No rating is {lost[0]!r}, which is on the scale, and {n_blank} are "
            "blank. pandas.read_csv takes that word for a blank unless given "
            "keep_default_na=False.",
        )
    return places


def _refuse(ratings: Any, wrong: Mask, problem: str, fix: str) -> None:
    if wrong.any():
        found = quote(compress(read_cells(ratings, "ratings"), wrong))
        raise ValueError(
            f"{wrong.sum()} rating(s) {problem}: {found} (the first at position "
            f"{wrong.argmax()}). {fix}"
        )
