"""Reading people's answers as numbers, on a given scale or on none."""

from collections.abc import Mapping, Set
from math import isinf
from typing import Any

import numpy as np

from .._pairs import normal_form, quote, read_cells
from .._utils import Floats, warn

# Answers that pandas.read_csv takes for blanks unless told otherwise.
_READ_AS_BLANK = {"none", "na", "n/a", "null"}


def read_numbers(cells: list[Any]) -> Floats:
    """Read numeric answers, typed as text or not, with NaN for blanks."""
    numbers = [np.nan if cell is None else normal_form(cell) for cell in cells]
    wrong = [not isinstance(number, int | float) or isinf(number) for number in numbers]
    _refuse(
        cells,
        wrong,
        "are not numbers",
        "For worded answers, list them in order as scale. For decimal commas, pass "
        "decimal=',' to pandas.read_csv; for marks that mean no answer, na_values=.",
    )
    return np.array(numbers, dtype=np.float64)


def read_scale(scale: Any) -> list[Any]:
    """Return the keys of a scale's answers, or its two ends, from first to last."""
    usage = "scale must be (low, high), an ordered list of answers, or None"
    if isinstance(scale, str | Set | Mapping) or not hasattr(scale, "__len__"):
        raise ValueError(f"{usage}; got {scale!r}.")
    keys = [normal_form(cell) for cell in read_cells(scale, "scale")]
    if len(keys) < 2 or len(set(keys)) < len(keys) or {None, np.inf, -np.inf} & {*keys}:
        raise ValueError(
            f"{usage}, with at least two entries, none blank, infinite or repeated; "
            f"got {scale!r}."
        )
    return keys


def place_on_scale(cells: list[Any], scale: Any) -> Floats:
    """Place each answer between 0, the scale's start, and 1, its end."""
    keys = read_scale(scale)
    fix = (
        "Correct them or the scale. If they mean no answer, blank them (na_values= "
        "in pandas.read_csv)."
    )
    if len(keys) == 2 and all(isinstance(key, int | float) for key in keys):
        places = (read_numbers(cells) - keys[0]) / (keys[1] - keys[0])
        # float32 holds an end such as 0.1 only roughly.
        outside = np.abs(places - 0.5) > 0.5 + 1e-6
        _refuse(cells, outside.tolist(), f"lie outside the scale {scale!r}", fix)
        return places.clip(0, 1)

    steps = dict(zip(keys, np.linspace(0, 1, len(keys)), strict=True))
    answers = [normal_form(cell) for cell in cells]
    unknown = [answer is not None and answer not in steps for answer in answers]
    _refuse(cells, unknown, f"are not on the scale {scale!r}", fix)
    lost = sorted(_READ_AS_BLANK.intersection(keys).difference(answers))
    if lost and None in cells:
        warn(
            f"No rating is {lost[0]!r}, which is on the scale, and {cells.count(None)} "
            "are blank. pandas.read_csv takes that word for a blank unless given "
            "keep_default_na=False.",
        )
    return np.array([steps.get(answer, np.nan) for answer in answers], dtype=np.float64)


def _refuse(cells: list[Any], wrong: list[bool], problem: str, fix: str) -> None:
    if any(wrong):
        found = quote(cell for cell, bad in zip(cells, wrong, strict=True) if bad)
        raise ValueError(
            f"{sum(wrong)} rating(s) {problem}: {found} (the first at position "
            f"{wrong.index(True)}). {fix}"
        )
