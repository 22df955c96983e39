"""A report, and the figures behind its page. The page's words are in the template."""

import warnings
from base64 import b64encode
from dataclasses import dataclass, field
from functools import partial
from html import escape
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy import sparse
from scipy.special import expit

from .._answers import SEATED
from .._inference import are_backwards, known_raters
from .._pairs import names_of
from .._utils import (
    Floats,
    frame_arrays,
    is_frame,
    looks_like_image,
    pair_keys,
    read_image,
    used_items,
)
from ..encoders import ImageEncoder
from ..metrics import AccuracyEstimate
from ._questions import Which

_N_SHOWN, _MOST_CLASSES, _MOST_RATERS, _MOST_FIELDS, _N_BINS = 5, 12, 200, 6, 5
_LOADER = PackageLoader("skweak_pairs.report", "")
_PAGES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined)


@dataclass(eq=False)
class Report:
    """A fitted model and how good it is, from :func:`evaluate`.

    It shows its page as the last line of a notebook's cell. Each figure is an
    :class:`~skweak_pairs.metrics.AccuracyEstimate`, with a 95% interval.

    Parameters
    ----------
    model : estimator
        A clone of the estimator, fitted on all the answers.
    agreement : AccuracyEstimate
        The share of the held-out answers that the model gets right, ties aside.
    baseline : AccuracyEstimate or None
        The same for logistic regression on the differences of the classifier's own
        features, or on their sizes for "same or different". None for large images.
    accuracy : AccuracyEstimate or None
        The share of single items that get the right class, where
        :func:`~skweak_pairs.metrics.estimate_accuracy` can tell.
    findings : list of str
        What is amiss, each with its fix.
    html : str
        The page.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> from skweak_pairs.report import evaluate
    >>> X = np.random.default_rng(0).normal(size=(100, 2, 1))
    >>> report = evaluate(BradleyTerryClassifier(), X, np.sign(X[:, 1] - X[:, 0]))
    >>> report.agreement.low > 0.9, report.findings
    (True, [])
    """

    model: Any
    agreement: AccuracyEstimate
    baseline: AccuracyEstimate | None
    accuracy: AccuracyEstimate | None
    findings: list[str]
    html: str = field(repr=False)

    def save(self, path: str | PathLike) -> None:
        """Write the page, which needs no other file and no network.

        It quotes some items and names raters, so share it only where those may go.

        Parameters
        ----------
        path : str or path
            The HTML file.
        """
        Path(path).expanduser().write_text(self.html, "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 60em; border: 1px solid #ccc"
        attributes = f'sandbox title="Report" style="{style}"'
        return f'<iframe {attributes} srcdoc="{escape(self.html)}"></iframe>'


def render(
    report: Report, asked: Which, scores: Floats, curve: list[Any], **notes: Any
) -> str:
    """Write the page, from held-out scores and each (n_answers, leads) of the curve."""
    lead, right = curve[-1][1], asked.right(curve[-1][1])
    steps = getattr(report.model, "best_estimator_", report.model).get_params().values()
    # A text that only looks like a path must not bring a file into the page.
    encoder = next((step for step in steps if isinstance(step, ImageEncoder)), None)
    return _PAGES.get_template("page.html").render(
        notes,
        report=report,
        asked=asked,
        classifier=asked.classifier,
        n_answers=len(np.unique(asked.answers)),
        n_items=len(np.unique(asked.distinct)),
        curve=[(size, asked.share(asked.right(leads))) for size, leads in curve],
        rise=len(curve) > 1 and asked.mean(right - asked.right(curve[-2][1])),
        calibration=_calibration(asked, scores, np.flatnonzero(~np.isnan(lead))),
        is_graded=bool(np.any(asked.said % 1)),
        raters=_raters(asked, right),
        most_raters=_MOST_RATERS,
        seats=asked.name == "which" and _seats(asked),
        ends=_ends(asked, report.model),
        disputed=_disputed(asked, scores, lead),
        describe=partial(_describe, asked.pairs.items, names_of(asked.pairs), encoder),
    )


def _calibration(asked: Which, scores: Floats, rows: Any) -> list[tuple]:
    """Give groups of `rows`, from the least sure, with their expected and true mean."""
    expected, given = asked.calibration(scores)
    order, found = rows[np.argsort(expected[rows], kind="stable")], []
    for group in np.array_split(order, min(_N_BINS, 1 + len(order) // 30)):
        values = np.where(np.isin(np.arange(len(given)), group), given, np.nan)
        mean = np.average(expected[group], weights=asked.weights[group])
        found.append((mean, asked.share(values)))
    return found


def _raters(asked: Which, right: Floats) -> list[dict[str, Any]]:
    if (table := getattr(asked.classifier, "raters_", None)) is None:
        return []
    places, size = known_raters(table, asked.pairs) + 1, len(table["rater"]) + 1
    n_right = np.bincount(places, np.nan_to_num(right), size)[1:]
    n_decided = np.bincount(places, ~np.isnan(right), size)[1:]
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


def _describe(items: Any, names: Any, encoder: Any, position: int) -> dict[str, Any]:
    """Give an item's name, text, first fields and thumbnail."""
    one = used_items(items, np.array([position]))[0]
    if is_frame(one):
        cells = [column[0] for column in frame_arrays(one)]
        fields = list(zip(one.columns, cells, strict=True))
        item: Any = next(filter(looks_like_image, cells), None)
        item, fields = (cells[0], []) if len(cells) == 1 else (item, fields)
    else:
        item, fields = None if sparse.issparse(one) else next(iter(one)), []
        if np.ndim(item) == 1 and len(item) <= _MOST_FIELDS:
            fields = [(f"column {n}", cell) for n, cell in enumerate(item)]
    is_image = np.ndim(item) in (2, 3) or (encoder and item is not None)
    text = _brief(item) if item is not None and np.ndim(item) == 0 else ""
    return {
        "name": "" if (name := str(names[position])) == text else name,
        "text": text,
        "fields": [(key, _brief(cell)) for key, cell in fields[:_MOST_FIELDS]],
        "image": _thumbnail(item, encoder) if is_image else "",
    }


def _thumbnail(item: Any, encoder: ImageEncoder | None) -> str:
    if encoder:
        item = encoder._located(item)
    elif (item := np.asarray(item)).dtype != np.uint8:
        item = (1.0 * item - item.min()) / (np.ptp(1.0 * item) or 1)
    try:
        image = read_image(item)
    except ValueError:  # an array of something else
        return ""
    image.thumbnail((160, 160))
    image.save(file := BytesIO(), "JPEG", quality=80)
    return b64encode(file.getvalue()).decode()


def _brief(cell: Any) -> str:
    return f"{cell:.5g}" if isinstance(cell, float | np.floating) else str(cell)
