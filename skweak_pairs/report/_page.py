"""The figures behind each section of the page. Its words are in the template."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from scipy.special import expit

from .._answers import SEATED
from .._inference import are_backwards, known_raters
from .._unwrap import final_step
from .._utils import Floats, pair_keys, used_items
from ._items import Cards
from ._questions import Which
from ._report import Report

_N_SHOWN, _MOST_CLASSES, _MOST_RATERS, _N_BINS = 5, 12, 200, 5


@cache
def _template() -> Template:
    loader = PackageLoader("skweak_pairs.report", "")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return pages.get_template("page.html")


def render(
    report: Report,
    asked: Which,
    scores: Floats,
    lead: Floats,
    plain: Floats,
    curve: list[tuple[int, Floats]],
    **notes: Any,
) -> str:
    """Write the page, from held-out scores and where each model was right."""
    right, classifier = asked.right(lead), final_step(report.model)
    return _template().render(
        notes,
        report=report,
        asked=asked,
        classifier=classifier,
        n_answers=len(np.unique(asked.answers)),
        n_items=len(np.unique(asked.distinct)),
        over_baseline=report.baseline and asked.mean(right - plain),
        curve=[(size, asked.share(values)) for size, values in curve],
        rise=len(curve) > 1 and asked.mean(right - curve[-2][1]),
        calibration=_calibration(asked, scores, ~np.isnan(lead)),
        is_graded=bool(np.any(asked.said % 1)),
        raters=_raters(asked, right),
        most_raters=_MOST_RATERS,
        seats=asked.name == "which" and _seats(asked),
        ends=_ends(asked, report.model),
        disputed=_disputed(asked, scores, lead),
        cards=Cards(asked.pairs, report.model),
    )


def _calibration(asked: Which, scores: Floats, is_scored: Any) -> list[tuple]:
    """Give groups of answers, from the least sure, with what each should have got."""
    expected, given = asked.calibration(scores)
    order = np.flatnonzero(is_scored)[np.argsort(expected[is_scored], kind="stable")]
    groups = np.array_split(order, min(_N_BINS, 1 + len(order) // 30))
    found = []
    for group in groups:
        values = np.full(len(given), np.nan)
        values[group] = given[group]
        mean = np.average(expected[group], weights=asked.weights[group])
        found.append((mean, asked.share(values)))
    return found


def _raters(asked: Which, right: Floats) -> list[dict[str, Any]]:
    if (table := getattr(asked.classifier, "raters_", None)) is None:
        return []
    places, size = known_raters(table, asked.pairs) + 1, len(table["rater"]) + 1
    n_right, n_decided = (
        np.bincount(places, values, size)[1:]
        for values in (np.nan_to_num(right), ~np.isnan(right))
    )
    signs = are_backwards(table), table["gain_high"] < 0.5, table["gain_low"] > 0
    verdict = np.select(signs, ["backwards", "careless", "sound"], "unclear")
    table = table | {"n_right": n_right, "n_decided": n_decided, "verdict": verdict}
    order = np.argsort(table["gain_high"], kind="stable")
    return [{key: values[n] for key, values in table.items()} for n in order]


def _seats(asked: Which) -> dict[str, Any] | None:
    """Give how often the second seat won, and would win between equal items."""
    is_seated = asked.rows.columns.get(SEATED, True) & (asked.said != 0)
    if len(np.unique(np.sign(asked.said[is_seated]))) < 2:
        return None
    classifier, lean = asked.classifier, 0
    if classifier._answer_kind.family == "winners":
        lean = np.tanh(classifier._lean / 2)
    elif classifier._rater_correction:
        lean = classifier._rater_correction["offset"][-1, -1]
    won = asked.share(np.where(is_seated, asked.said > 0, np.nan))
    return {"won": won, "lean": lean}


def _ends(asked: Which, model: Any) -> list[tuple[Any, list[tuple]]]:
    """List the final model's extreme items, with their chances, for each class."""
    used = asked.index.ravel()[np.unique(asked.distinct, return_index=True)[1]]
    used, classifier = np.sort(used), asked.classifier
    with warnings.catch_warnings(action="ignore"):
        scores = model.decision_function(used_items(asked.pairs.items, used)[0])
    chances = classifier._to_probabilities(scores)
    n_shown = _N_SHOWN if scores.ndim == 1 else 3
    n_shown = min(n_shown, max(len(used) // chances.shape[1], 1))
    sureness = np.column_stack([-scores, scores]) if scores.ndim == 1 else chances
    tops = np.argsort(-sureness[:, :_MOST_CLASSES], axis=0)[:n_shown].T
    return [
        (classifier.classes_[k], list(zip(used[top], chances[top, k], strict=True)))
        for k, top in enumerate(tops)
    ]


def _disputed(asked: Which, scores: Floats, lead: Floats) -> list[int]:
    """Give the rows that the model is surest are wrong, no pair twice."""
    if asked.name == "which" and asked.classifier._answer_kind.is_confidence:
        lead = np.abs(asked.lead(expit(scores))) * np.sign(lead)
    against = np.flatnonzero((backing := lead * asked.said) < 0)
    against = against[np.argsort(backing[against], kind="stable")]
    keys = pair_keys(asked.distinct[against][:, [0, -1]], asked.distinct.max() + 1)
    return against[np.sort(np.unique(keys, return_index=True)[1])[:_N_SHOWN]].tolist()
