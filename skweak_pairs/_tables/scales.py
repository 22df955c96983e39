"""Reading people's answers as numbers, on a given scale or on none."""

from collections.abc import Hashable, Mapping, Set, Sized
from math import isinf
from typing import Any

import numpy as np

from .._utils import Floats, check_fits_in_memory
from .cells import Column, normal_form, numbers_in, read_cells, read_column, refuse_rows

# Answers that pandas.read_csv takes for blanks unless told otherwise.
_READ_AS_BLANK = {"none", "na", "n/a", "null"}
_BYTES_PER_STEP = 200

_IF_NO_ANSWER = "If they mean no answer, blank them (na_values= in pandas.read_csv)."
_IF_NO_NUMBERS = (
    "For worded answers, list them in order as scale. For decimal commas, pass "
    "decimal=',' to pandas.read_csv; for marks that mean no answer, na_values=."
)
_IF_SYNONYMS = (
    "If one is another word for a step, list that step's words together, as in "
    "scale=['left', ['tie', 'both bad'], 'right']."
)
_IF_WINNERS = (
    " If they are ids of the winners, use skweak_pairs.signals.encode_winners."
)


def read_numbers(ratings: Any, may_be_winners: bool) -> Floats:
    """Read numeric answers, typed as text or not, with NaN for blanks.

    The result may be the caller's own array.
    """
    if (numbers := numbers_in(ratings)) is not None and not np.isinf(numbers).any():
        return numbers.astype(np.float64, copy=False)
    cells, codes = column = read_column(ratings, "ratings")
    keys = [np.nan if cell is None else normal_form(cell) for cell in cells]
    wrong = np.array([not isinstance(key, int | float) or isinf(key) for key in keys])
    fix = _IF_NO_NUMBERS + _IF_WINNERS * may_be_winners
    refuse_rows(wrong[codes], "rating(s) are not numbers", fix, column)
    return np.array(keys, dtype=np.float64)[codes]


def is_several(answers: Any) -> bool:
    """Tell a collection of answers from a single one."""
    is_text = isinstance(answers, str | bytes)
    return not is_text and isinstance(answers, Sized) and np.iterable(answers)


def read_step(step: Any, name: str) -> list[Any]:
    """Return the keys of one answer, or of several that mean the same."""
    answers = list(step) if is_several(step) else [step]
    if not isinstance(step, Mapping) and all(isinstance(a, Hashable) for a in answers):
        cells = read_cells(np.fromiter(answers, object), name)
        keys = [normal_form(cell) for cell in cells]
        if keys and {None, np.inf, -np.inf}.isdisjoint(keys):
            return keys
    raise ValueError(
        f"{name} must be a word, a number or a list of them, none blank or infinite; "
        f"got {step!r}."
    )


def read_scale(scale: Any) -> dict[Any, int]:
    """Give the key of each answer on a scale, or of its two ends, a step from 0 up."""
    usage = "scale must be (low, high), an ordered list of answers, or None"
    if isinstance(scale, str | Set | Mapping) or not hasattr(scale, "__len__"):
        raise ValueError(f"{usage}; got {scale!r}.")
    check_fits_in_memory(
        _BYTES_PER_STEP * len(scale),
        f"A scale of {len(scale):,} answers",
        "Give only its ends, as scale=(low, high).",
    )
    entries = scale if isinstance(scale, list | tuple) else read_cells(scale, "scale")
    if len(entries) < 2:
        raise ValueError(f"{usage}, with at least two entries; got {scale!r}.")
    steps: dict[Any, int] = {}
    for step, entry in enumerate(entries):
        for key in read_step(entry, "Each entry of scale"):
            if steps.setdefault(key, step) != step:
                raise ValueError(
                    f"{key!r} is repeated, at positions {steps[key]} and {step} of the "
                    f"scale {scale!r}. Keep each answer on one step; letter case and "
                    "spacing do not tell answers apart."
                )
    return steps


def place_on_scale(ratings: Any, scale: Any, may_be_winners: bool) -> Floats:
    """Place each answer between 0, the scale's start, and 1, its end."""
    steps, fix = read_scale(scale), f"Correct them or the scale. {_IF_NO_ANSWER}"
    if len(steps) == 2 and all(isinstance(key, int | float) for key in steps):
        start, end = steps
        # A winner needs no more than two sides and a tie.
        may_be_winners &= abs(end - start) <= 2
        places = read_numbers(ratings, may_be_winners) - start
        places /= end - start
        if end < start:
            places += 0.0  # makes -0.0 into 0.0
        low, high = np.fmin.reduce(places, initial=0), np.fmax.reduce(places, initial=1)
        if low < 0 or high > 1:
            # float32 holds an end such as 0.1 only roughly.
            outside = np.abs(places - 0.5) > 0.5 + 1e-6
            problem = f"rating(s) lie outside the scale {scale!r}"
            fix += _IF_WINNERS * may_be_winners
            refuse_rows(outside, problem, fix, read_column(ratings, "ratings"))
            places.clip(0, 1, out=places)
        return places

    cells, codes = column = read_column(ratings, "ratings")
    answers = [normal_form(cell) for cell in cells]
    unknown = np.array([key is not None and key not in steps for key in answers])
    fix += f" {_IF_SYNONYMS}" + _IF_WINNERS * (may_be_winners and len(scale) <= 3)
    problem = f"rating(s) are not on the scale {scale!r}"
    refuse_rows(unknown[codes], problem, fix, column)
    refuse_lost_words(steps, column, "rating")
    grid = np.linspace(0, 1, len(scale))
    return np.array([np.nan if a is None else grid[steps[a]] for a in answers])[codes]


def refuse_lost_words(words: Any, answers: Column, what: str) -> None:
    """Raise if one of the expected `words` is absent, and may be among the blanks."""
    for word in sorted(_READ_AS_BLANK.intersection(words)):
        is_said = word in map(normal_form, answers.cells)
        if not is_said and (n_blank := answers.blank().sum()):
            raise ValueError(
                f"No {what} is {word!r}, and {n_blank} are blank. pandas.read_csv "
                "takes that word for a blank unless given keep_default_na=False. If "
                "nobody gave that answer, drop the blank rows first."
            )
