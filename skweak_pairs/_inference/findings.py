"""What may be amiss with items, answers or a fit, as data for others to announce."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.utils.extmath import row_norms

from .._answers import RARE, RECODED, AnswerKind, is_clearly_above, ordered_rightly
from .._pairs import Rows, name_columns, unlinked_columns
from .._tables import quote
from .._utils import Finding, Floats, Positions
from ..backbones._base import Backbone
from ..backbones._outliers import GapCode
from ..backbones._problem import Problem
from ..backbones._scaling import standardised
from ..exceptions import ConfidenceScaleWarning, LabelWarning, WeakFitWarning
from ..objectives import above_theta
from .fitting import Fit, linear_view

Findings = Iterator[Finding]

CLEARLY, _BEYOND_LUCK = 3, 3.5  # standard errors
_SURE = 0.6  # of the way from a tie to a certain answer
_EMPTY = 0.03  # of an even share of the items
# Scores are flat if they imply less than this share of the large differences.
_FLAT = 0.1
_ENOUGH_ANSWERS, _FEW_ANSWERS, _SCREENED_ANSWERS = 30, 100, 3000


def check_items(
    codes: Sequence[GapCode], wildest: dict[int, float], names: list[Any]
) -> Findings:
    """Say which values training does not take as they are."""
    for code in dict.fromkeys(code for _, code, _ in codes):
        columns = name_columns([column for column, c, _ in codes if c == code], names)
        yield Finding(
            UserWarning,
            f"The value {code:.10g} lies far from all the others in {columns}, so it "
            "is read as a code for a gap, in training and in predictions. To fill it "
            f"yourself, use Pairwise(SimpleImputer(missing_values={code:.10g})).",
        )
    if wildest:
        yield Finding(
            UserWarning,
            f"Values such as {max(wildest.values(), key=abs):g} lie far from all the "
            f"others in {name_columns(list(wildest), names)}. Training pulled them in, "
            "so that they do not spoil the model of the other items. Check their "
            "units; if they are right, take logarithms.",
        )


def check_answers(
    kind: AnswerKind, backbone: Backbone, given: Problem, names: list[Any]
) -> Findings:
    """Say what is amiss before any training."""
    items, rows = given.items, given.rows
    if items.ndim == 2 and (columns := unlinked_columns(items, rows.index)):
        yield Finding(
            WeakFitWarning,
            f"The two items of every pair are equal in {name_columns(columns, names)}, "
            "although items differ there. The comparisons cannot place those groups "
            "against each other. Add pairs that cross between them, or compare scores "
            "only within a group.",
        )
    if not kind.may_be_shares(rows):
        return
    # A flexible model could fit the first item's wins as ties, and so hide them. If the
    # features say little, an item's other answers may still show its worth.
    sample = given.sample(_SCREENED_ANSWERS).compact()
    views = [sparse.eye_array(sample.items.shape[0], format="csr")]
    if (matrix := linear_view(backbone, sample)) is not None:
        views.append(standardised(matrix))
    (first, second), wins = sample.rows.index.T, sample.rows.y > 0.5
    for steps in (features[second] - features[first] for features in views):
        gaps = steps @ (steps.T @ (1.0 * wins)) - wins * row_norms(steps, squared=True)
        yield from _check_not_shares(gaps, sample.rows.y)
    is_few_and_binary = len(rows) <= _FEW_ANSWERS and not (rows.y % 1).any()
    if is_few_and_binary and 0.25 < rows.y.mean() < 0.75:
        yield Finding(
            ConfidenceScaleWarning,
            "y holds only 0 and 1, and 0 is read as a tie. If it means that the first "
            "item won, which so few pairs may not show, pass 2 * y - 1.",
        )


def check_fit(kind: AnswerKind, given: Problem, fit: Fit) -> Findings:
    """Say what a fit of two classes shows of its answers."""
    if kind.may_be_shares(rows := given.rows.sample(_SCREENED_ANSWERS)):
        scores = fit.backbone._scores_at(given.items, rows.index)
        yield from _check_not_shares(np.diff(scores)[:, 0], rows.y)
    are_random = kind.sampling == "all" and given.pool is None
    has_similarities = kind.signal != "difference"
    if are_random and has_similarities and (cause := why_more_classes(given.rows)):
        # Raters' lean or chosen pairs may be why, unless the fit also explains little.
        if kind.family == "classes" or fit.r2 >= 0.5 or len(given) < _ENOUGH_ANSWERS:
            yield Finding(WeakFitWarning, cause)
        else:
            fix = "If the pairs were not drawn at random, mark them with Pairs(..., "
            yield Finding(ValueError, f"{cause} {fix}suggested=...).")


def check_held_out(
    kind: AnswerKind, scores: Floats, rows: Rows, prior: float
) -> Findings:
    """Refuse answers that a model cannot be judged by."""
    if kind.may_be_shares(rows):
        yield from _check_not_shares(np.diff(scores)[:, 0], rows.y)
    if kind.sampling != "pcomp":
        return
    # It orders two items of one class by a coin, which no model can foretell.
    most = 1 / (2 * (1 - prior * (1 - prior)))
    share = ordered_rightly(scores, rows).statistic
    if is_clearly_above(share, most, rows.weights, _BEYOND_LUCK):
        yield Finding(
            ValueError,
            f"The model orders {share:.0%} of these pairs rightly, and under Pcomp's "
            f"sampling at prior={prior:g} none could pass {most:.0%}, so they give no "
            "accuracy. They look like people's choices: use BradleyTerryClassifier.",
        )


def _check_not_shares(gaps: Floats, y: Floats) -> Findings:
    """Refuse `y` if the first item tends to score higher wherever it is below one half.

    True answers with no negative value would have the second ahead, or neither.
    """
    low, high = gaps[y < 0.5], gaps[y > 0.5]
    # In random order the gaps would cancel. Ties may lean too, but by far less.
    mirrors_wins = -2 * low.sum() > high.sum() > 0
    errors = CLEARLY if len(y) > _FEW_ANSWERS else CLEARLY - 1
    if mirrors_wins and low.sum() < -errors * np.sqrt(low @ low):
        cause = "y looks like the second item's share of the votes, with 0.5 for a tie"
        if is_binary := not (y % 1).any():
            cause = "y holds only 0 and 1, and 0 seems to mean that the first item won"
        yield Finding(
            ValueError,
            f"{cause}, but 0 must be a tie and -1 a win for the first. Pass 2 * y - 1"
            + (f" to BradleyTerryClassifier. {RECODED}" if is_binary else "."),
        )


def check_scale(kind: AnswerKind, rows: Rows, prior: float | None) -> Findings:
    """Say if graded confidences do not look calibrated."""
    # If one class is rare, then rightly so are the decisive answers.
    is_rare = min(prior, 1 - prior) < RARE if prior else kind.rare_priors(rows)
    sureness = np.abs((rows.y - kind.tie) / (1 - kind.tie)).reshape(len(rows), -1)
    problem = kind.scale_problem(rows)
    n_sure = rows.weights @ (sureness[:, -1] > _SURE)
    if not is_rare and n_sure < 0.005 * rows.weights.sum():
        problem = (
            f"seem to use only part of the scale (from {rows.y.min():.2g} to "
            f"{rows.y.max():.2g}). Unless the task is very hard, check how they were "
            "converted"
        )
    if problem:
        yield Finding(
            ConfidenceScaleWarning,
            f"The confidences {problem}: probabilities, the estimated prior and the "
            "estimated accuracy all assume calibrated confidences.",
        )


def check_learnt(r2: float, n_pairs: int) -> Findings:
    """Say if the model explains no more of the confidences than luck would."""
    if r2 < min(0.03 + 50 / n_pairs, 0.25):
        yield Finding(
            WeakFitWarning,
            f"Little was learnt: the model explains {max(r2, 0):.0%} of the variation "
            "in the confidences. Check that they line up with the pairs, and that the "
            "features bear on the class; else add pairs or try another backbone.",
        )


def check_crcr(
    fit: Fit, calibrate: bool, prior: float, theta: float, alpha: float, advised: float
) -> Findings:
    """Say if CRCR's risk may have collapsed, or its pull has flattened the scores."""
    if min(prior, 1 - prior) < RARE and not calibrate:
        yield Finding(
            WeakFitWarning,
            f"At a prior of {prior:.3g}, CRCR's published risk can collapse: the rare "
            "class is far commoner than that in the pairs above theta. Leave "
            "calibrate=True, which keeps the other pairs in the risk.",
        )
    large = fit.rows.weights * above_theta(fit.rows.y, theta) * fit.rows.y
    implied = np.diff(expit(fit.scores))[:, 0]
    if alpha > advised and large @ implied < _FLAT * (large @ fit.rows.y):
        yield Finding(
            WeakFitWarning,
            f"alpha={alpha:g} has flattened the scores: before any calibration, they "
            f"hardly differ even where the answers do. Lower it towards {advised:g}, "
            "which alpha='auto' gives. The notes of CRCRClassifier say how to "
            "translate the paper's values.",
        )


def check_both_classes(log_odds: Floats, prior: float) -> Findings:
    """Say if every training item gets the same class."""
    advice = (
        "Check prior and keep calibrate=True; for CRCR, lower alpha; or try another "
        "backbone."
    )
    if min(prior, 1 - prior) < RARE:
        advice = (
            f"With a prior of {prior:.3g} that can be right, and the scores may still "
            "rank the items well: move the threshold on predict_proba. More pairs "
            "that hold an item of the rare class would help most."
        )
    if not log_odds.min() <= 0 < log_odds.max():
        cause = "The model predicts one class for every training item."
        yield Finding(WeakFitWarning, f"{cause} {advice}")


def check_classes_used(shares: Floats, classes: NDArray[Any]) -> Findings:
    """Say if next to no training item is predicted to be in some class."""
    if len(empty := classes[shares < _EMPTY / len(shares)]):
        yield Finding(
            WeakFitWarning,
            f"Class(es) {quote(empty.tolist())} of {len(classes)} are empty: the model "
            "puts next to no training item there. The answers may tell fewer classes "
            "apart: lower n_classes, or leave it at 'auto'.",
        )


def check_names(
    names: NDArray[Any], labels: Floats, predicted: Positions, shares: Floats
) -> Findings:
    """Say which names fit no class, and which classes no label names."""
    is_named = np.isin(codes := np.arange(len(names)), labels)
    if len(astray := names[is_named & ~np.isin(codes, labels[labels == predicted])]):
        yield Finding(
            LabelWarning,
            f"The model puts every item labelled {quote(astray.tolist())} in another "
            "class, so the names may be on the wrong classes. Check those labels, or "
            "label a few more items.",
        )
    # One class without a label is known by elimination.
    if len(unnamed := names[~is_named & (shares >= _EMPTY / len(shares))]) > 1:
        yield Finding(
            LabelWarning,
            f"No label names the classes {quote(unnamed.tolist())}, so which of them "
            "is which is left to chance. Label a few items of each class.",
        )


def why_more_classes(rows: Rows) -> str | None:
    """Point to more classes if clearly under half of the random pairs are "same"."""
    y, weights = rows.y.reshape(len(rows), -1)[:, 0], rows.weights
    mean = np.average(y, weights=weights)
    # No item is paired with itself, so a small pool falls a little short of one half.
    if 0.5 - mean < max(CLEARLY * standard_error(y, weights), 0.03):
        return None
    return (
        f"Only {mean:.0%} of the answers say 'same', and random pairs from two classes "
        "give at least 50%. If there are more than two classes, use "
        "SameClassClassifier, with n_classes='auto'. If not, check that 1 means 'same'."
    )


def standard_error(values: Floats, weights: Floats) -> float:
    """Give that of the weighted mean."""
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights) / len(values)))
