"""From an estimator and answers to a fitted model and its report."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from .._pairs import are_names, random_rows, sample_items
from .._unwrap import final_input, final_step
from .._utils import Floats, Mask, Seed, make_rng, used_items, warn
from ..classifiers import BackboneClassifier
from ..exceptions import WeakFitWarning
from ..metrics import accuracy_of
from ._held_out import assemble, fit_fold, smaller_splits, split
from ._questions import Which, question_of
from ._report import Report, render

# Every fit scores this many of the same items, by which their scores are aligned.
_PROBE = 1000


def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Report:
    """Fit a model, and find out how good it is on items that it has not seen.

    The items are dealt to folds, with their copies, and each is scored by a model that
    saw none of its answers. Those models have fewer answers than the final one, so the
    figures err a little low. By default it makes nine fits, four of them small.

    Parameters
    ----------
    estimator : classifier of this package, or a Pipeline or search that ends in one
        It is cloned.
    X : Pairs or array-like of shape (n_pairs, 2, ...)
        The pairs, or single items for a :class:`~skweak_pairs.SupervisedClassifier`.
    y : array-like of shape (n_pairs,)
        Their answers, of the kind that the classifier takes.
    cv : int, splitter or iterable of splits, optional
        The number of folds, by default 4. A splitter chooses which answers are checked,
        and any training pair that holds a fold's item is still left out.
    n_jobs : int, optional
        How many folds joblib fits at once, here or on a Dask cluster.
    random_state : int, RandomState or Generator, optional
        Seeds the folds, and any part of `estimator` that has no seed. Without it, the
        folds are the same every time.

    Returns
    -------
    Report
        With the ``model`` that was fitted on all the answers, the figures and the page.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> X = np.random.default_rng(0).normal(size=(400, 2, 2))
    >>> y = np.sign(np.diff(X @ [3, 1]))  # raters see a feature that the model lacks
    >>> report = evaluate(BradleyTerryClassifier(prior=0.5), X[..., :1], y)
    >>> round(report.agreement.accuracy, 1), report.model.predict([[2.0]])
    (0.9, array([1]))
    """
    if not isinstance(final_step(estimator), BackboneClassifier):
        raise TypeError(
            "evaluate takes a classifier of skweak_pairs, or a Pipeline or search that "
            f"ends in one; got {type(final_step(estimator)).__name__}."
        )
    estimator, rng = clone(estimator), make_rng(random_state or 0)
    is_frozen = hasattr(final_step(estimator), "backbone_")
    if is_frozen or not getattr(estimator, "refit", True):
        raise ValueError(
            "evaluate must fit the classifier afresh, so it cannot be frozen, or in a "
            "search with refit=False."
        )
    for name, seed in estimator.get_params().items():
        if name.endswith("random_state") and seed is None and random_state is not None:
            estimator.set_params(**{name: int(rng.integers(2**31))})
    model, findings = _fit(estimator, X, y)
    asked = question_of(final_step(model), X, y)

    probe = np.unique(asked.index)
    probe = probe[sample_items(len(probe), _PROBE, rng)]
    with warnings.catch_warnings(action="ignore"):
        some = final_input(model, used_items(asked.pairs.items, probe[:200])[0])
        features = asked.classifier._quantities(some)
    by_item = not are_names(features, np.arange(features.shape[0]))
    main = split(asked, cv, rng, by_item)
    rounds = [*smaller_splits(asked, _n_answers(asked, main), rng, by_item), main]
    jobs = [(one, probe, splits is main) for splits in rounds for one in splits]
    fits = iter(Parallel(n_jobs)(delayed(fit_fold)(estimator, asked, *j) for j in jobs))
    curve = []
    for splits in rounds:  # the main one comes last
        if all(folds := [next(fits) for _ in splits]):
            scores, is_scored = assemble(asked, splits, folds)
            lead = np.where(is_scored, asked.lead(scores), np.nan)
            curve.append((_n_answers(asked, splits), lead))
    parts = np.full(asked.index.shape, np.nan)
    for (_, held), fold in zip(main, folds, strict=True):
        parts[held] = fold.baseline
    right, baseline_right = asked.right(lead), asked.right(parts.sum(axis=1))
    if (agreement := asked.share(right)) is None:
        raise ValueError("Every held-out answer is a tie, so none can judge the model.")

    accuracy, why_not = agreement, ""
    if asked.name != "labels":
        accuracy, why_not = _accuracy(asked, scores, is_scored)
    baseline = asked.share(baseline_right)
    report = Report(model, agreement, baseline, accuracy, findings, "")
    gain = baseline and asked.mean(right - baseline_right)
    _check_figures(report, asked.guessing(), gain)
    notes = {"over_baseline": gain, "why_not": why_not, "by_item": by_item}
    report.html = render(report, asked, scores, curve, **notes)
    return report


def _fit(estimator: Any, X: Any, y: ArrayLike) -> tuple[Any, list[str]]:
    """Fit on everything, and keep the warnings as well as giving them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = clone(estimator).fit(X, y)
    found = {str(one.message): one.category for one in caught}
    for message, category in found.items():
        warn(message, category)
    if found and hasattr(model, "best_estimator_"):
        # Some may be about the candidates that lost.
        with warnings.catch_warnings(action="ignore"):
            return model, _fit(model.best_estimator_, X, y)[1]
    return model, [text for text in found if issubclass(found[text], UserWarning)]


def _n_answers(asked: Which, splits: list[Any]) -> int:
    return round(np.mean([len(np.unique(asked.answers[train])) for train, _ in splits]))


def _accuracy(asked: Which, scores: Floats, is_scored: Mask) -> tuple[Any, str]:
    """Estimate the accuracy on single items, or say why that cannot be done."""
    try:
        rows = np.flatnonzero(is_scored)[random_rows(asked.pairs[is_scored])]
        pairs, y = asked.subset(rows)
        with warnings.catch_warnings(action="ignore"):
            return accuracy_of(asked.classifier, pairs, y, scores[rows], 0.95), ""
    except ValueError as error:
        return None, str(error)


def _check_figures(report: Report, guessing: float, gain: Any) -> None:
    """Check against guessing, and the (mean, variance) of `gain` over the baseline."""
    found = []
    is_said = any(text.startswith("Little was learnt") for text in report.findings)
    if report.agreement.low <= guessing and not is_said:
        found.append(
            "On new items the model agrees with the answers no more often than a guess "
            "might. Check that the answers line up with the items, and that the "
            "features bear on the question; else collect more answers."
        )
    if gain and gain[0] < -max(2 * gain[1] ** 0.5, 0.01):
        found.append(
            f"A plain logistic regression agrees with {-gain[0]:.0%} more of the "
            "answers than the model does. Try backbone='linear' or 'best', and "
            "check that the classifier suits this kind of answer."
        )
    report.findings += found
    for finding in found:
        warn(finding, WeakFitWarning)
