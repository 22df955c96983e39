"""What the classifiers of pairs share, from the input to a fitted model's score."""

from abc import abstractmethod
from dataclasses import KW_ONLY, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length

from .._answers import AnswerKind, check_labels, labelled_rows
from .._inference import (
    Fitted,
    Method,
    Prior,
    RaterCorrection,
    check_held_out,
    check_raters,
    given_prior,
    known_raters,
    prior_std,
    rater_table,
    recall,
    remember,
    stated_majority,
    train,
    votes_against,
    with_raters,
)
from .._inference.findings import check_answers, check_both_classes
from .._pairs import (
    Pairs,
    Rows,
    as_pairs,
    needed_items,
    pool_beside_baselines,
    pool_of,
    random_rows,
    standard_form,
)
from .._utils import Floats, announce, check_choice, used_items, with_parameters
from ..backbones._problem import Problem, Term
from ..objectives import MatchingLoss
from ._base import BackboneClassifier

_GAIN_STD = 0.05


class PairClassifier(BackboneClassifier):
    """Reads the input, has it trained on, and keeps the result.

    Attributes
    ----------
    raters_ : dict of ndarrays of shape (n_raters,)
        Only if the pairs had raters; ``pandas.DataFrame`` takes it. ``rater`` and
        ``n_answers`` say who, and how often. ``gain`` is about 1 for a typical rater,
        0 for one who guesses and negative for one who answers backwards, with a 95%
        interval from ``gain_low`` to ``gain_high``. ``bias`` leans towards the second
        item, or towards "same". ``weight`` is what one of their answers counts for.
    """

    @property
    @abstractmethod
    def _answer_kind(self) -> AnswerKind:
        """What `y` means."""

    @abstractmethod
    def _method(self, problem: Problem) -> Method:
        """Give the parameters that training depends on, settling any left open."""

    @abstractmethod
    def _adopt(self, fitted: Fitted, labels: Rows | None) -> None:
        """Keep what is particular to this classifier, and announce what it shows."""

    @abstractmethod
    def _orient(self, X: Any, y: ArrayLike) -> None:
        """Name the classes after the labels of some single items."""

    @abstractmethod
    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        """Give what the pairs' raters say on average of items with these scores."""

    @abstractmethod
    def _score_items(self, X: Any, y: ArrayLike, weights: Any) -> float:
        """Give the accuracy on labelled items."""

    @abstractmethod
    def _score_pairs(self, pairs: Pairs, y: ArrayLike, weights: Any) -> float:
        """Judge the model by answers, higher being better."""

    def _read_labels(self, pairs: Pairs) -> Rows | None:
        """Give the labelled items, with their classes' positions."""
        return labelled_rows(pairs)

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Pairs, Rows]:
        """Give the pairs and the answers to learn from."""
        return pairs, rows

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on pairs and what is known of each, and return the classifier.

        Parameters
        ----------
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            `Pairs` may also carry raters, and a few labels, which are learnt from too.
        y : array-like of shape (n_pairs,)
            The answers, matched to `X` by position. The class describes their meaning.
        sample_weight : array-like of shape (n_pairs,), optional
            A weight of 2 counts as judging the pair twice. For shares of votes, pass
            their number. Weights that average below 1 are only relative.
        """
        return self._fit_a_draft(X, y, sample_weight)

    def _train(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        pairs, kind = as_pairs(X), self._answer_kind
        pairs, read = self._usable(pairs, kind.read(pairs, y, sample_weight))
        given, raters = with_raters(read, pairs, kind.tie)
        try:
            items = self._accept_items(pairs.items)
        except ValueError:
            # An item that the fit does not use may be as bad as it likes.
            if (needed := needed_items(pairs)) is pairs:
                raise
            pairs, items = needed, self._accept_items(needed.items)
        labels = self._read_labels(pairs)
        labels = standard_form(items, labels) if labels else None
        rows = kind.standard_form(items, replace(given, index=pairs.index))
        term = Term(rows, MatchingLoss(kind.signal))
        problem = self._problem(items, term, kind.held_out_loss, labels)
        if (pool := pool_of(pairs)) is None and kind.family == "graded":
            pool = pool_beside_baselines(items, pairs.index, rows.index)
        problem = replace(problem, pool=pool, originals=pairs._originals)
        announce(check_answers(kind, self.backbone_, problem, self._columns))

        fitted = train(self._method(problem), self.backbone_, problem, labels)
        announce(fitted.findings())
        self._seen, held_out = remember(pairs, read.weights, fitted)
        fitted = fitted.model.recalibrate(fitted, held_out)
        self.backbone_, self._link = fitted.fit.backbone, fitted.link
        places = np.zeros(0, dtype=np.intp)
        if raters is not None and (found := fitted.model.raters):
            self.raters_, places = rater_table(pairs.raters, read, raters, found)
            announce(check_raters(self.raters_))
        self._adopt(fitted._replace(rater_rows=np.append(places, -1)), labels)

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the accuracy on labelled items, or a score on pairs that needs no label.

        On pairs, most classifiers estimate their accuracy, leaving out suggested pairs.
        That is right if the confidences are calibrated, and can stray outside [0, 1].
        Similarities cannot see whether the classes are named the right way round. With
        differences it contains the prior, so it cannot tune `prior`. For "auto" it
        takes the prior that default linear matching finds on up to 3,000 training
        pairs, so that a search measures all candidates alike, or `prior_` if that model
        explains little.

        `BradleyTerryClassifier` gives the share of winners ordered rightly. Ties are
        left out, a margin counts by its sign, and equal scores count half. Suggested
        pairs count, and tend to be closer calls. Raters disagree, so even a perfect
        model stays well below 1: see :func:`~skweak_pairs.metrics.estimate_accuracy`.

        `SameClassClassifier` gives the answers' mean log-likelihood, -0.69 for a coin,
        at each rater's fitted rates, or a typical rater's for anyone new. Until its
        classes are named, its accuracy is that of their best matching to the labels.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            An item of the fit is scored as if new, unless these are its very pairs.
        y : array-like of shape (n_pairs,) or (n_items,)
            Answers for pairs; labels, as in `classes_`, for single items.
        sample_weight : array-like of shape (n_pairs,) or (n_items,), optional
            The weight of each.

        Returns
        -------
        float
        """
        if self._holds_pairs(X):
            return self._score_pairs(as_pairs(X), y, sample_weight)
        return self._score_items(X, y, sample_weight)

    def _pair_scores(self, pairs: Pairs, weights: Any = 1.0) -> Floats:
        """Score the pairs' items as if all were new: shape (n_pairs, 2, *outputs).

        The very pairs and `weights` of the fit get its own scores, unless that is None.
        """
        items, index = used_items(pairs.items, pairs.index)
        scores = self.decision_function(items)[index]
        if self._seen:
            entries, raw = recall(self._seen, pairs, weights)
            scores[entries] = self._link(raw.reshape(-1, *scores.shape[2:]))
        return scores

    def _by_rater(self, pairs: Pairs, column: str, typical: float) -> Floats:
        """Give each pair's rater's entry in `raters_`, or `typical` for a stranger."""
        table = getattr(self, "raters_", None)
        values = np.append(table[column] if table else [], typical)
        return values[known_raters(table, pairs)]


@with_parameters
class BinaryClassifier(PairClassifier):
    """Has a prior, and can estimate its accuracy from pairs.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items. "auto" estimates it by first fitting the backbone
        with confidence matching, and warns if neither the pairs nor their labels
        settle it. If any pair was suggested, it is the share among all the items.

    Attributes
    ----------
    prior_ : float
        The prior, given or estimated.
    prior_bounds_ : tuple of two floats
        The range of priors that fit equally well, sampling error aside: no confidence
        interval. Both are `prior_` if that was given, and for Sconf, SD and Pcomp.
    """

    _: KW_ONLY
    prior: float | Literal["auto"] = "auto"

    def _check_params(self) -> None:
        super()._check_params()
        given_prior(self.prior)
        # Only classifiers whose answers cannot name the classes have this parameter.
        positive_class = getattr(self, "positive_class", None)
        check_choice(positive_class, "positive_class", [None, "majority", "minority"])

    def _method(self, problem: Problem) -> Method:
        positive_class = getattr(self, "positive_class", None)
        return Method(self._answer_kind, given_prior(self.prior), positive_class)

    def _adopt(self, fitted: Fitted, labels: Rows | None) -> None:
        model: Any = fitted.model
        kind, given, positive_class, *_ = model.method
        self._set_prior(fitted.prior)
        self._prior_std = 0.0 if given else prior_std(fitted, labels)
        self._label_stretch = fitted.label_stretch
        self._rater_correction = None
        if model.raters and kind.is_confidence:
            self._rater_correction = {
                name: values[fitted.rater_rows]
                for name, values in model.correction._asdict().items()
            }
        announce(check_both_classes(self._link(fitted.fit.scores), self.prior_))
        is_named = kind.names_classes or labels
        if not is_named and stated_majority(given, positive_class) is None:
            self._why_no_classes = (
                "Similarities cannot say which class is positive, so fit with "
                "positive_class='minority' or 'majority', or with a prior other than "
                "0.5, or pass a few labelled items to orient."
            )

    @property
    def _gain_std(self) -> float:
        """The relative error in the scale of the answers, if that was corrected."""
        found = self._rater_correction
        return _GAIN_STD if found and np.any(found["gain"] != 1) else 0.0

    def _set_prior(self, prior: Prior) -> None:
        self.prior_, self.prior_bounds_ = prior.value, (prior.low, prior.high)
        self._reference_prior = prior.reference

    def _score_items(self, X: Any, y: ArrayLike, weights: Any) -> float:
        return accuracy_score(check_labels(y), self.predict(X), sample_weight=weights)

    def _score_pairs(self, pairs: Pairs, y: ArrayLike, weights: Any) -> float:
        rows, random = self._judged_rows(pairs, y, weights), random_rows(pairs)
        prior = self._reference_prior or self.prior_
        weights = self._answer_kind.read(pairs, y, weights).weights[random]
        scores = self._pair_scores(pairs[random], weights)
        announce(check_held_out(self._answer_kind, scores, rows[random], prior))
        estimate = self._answer_kind.accuracy(scores > 0, rows[random], prior)
        return estimate.to_accuracy(estimate.statistic)

    def _judged_rows(self, pairs: Pairs, y: ArrayLike, weights: Any = None) -> Rows:
        """Correct graded answers by what training showed of their raters.

        Fitting the raters to the answers being judged would flatter any model.
        """
        kind = self._answer_kind
        rows, _ = with_raters(kind.read(pairs, y, weights), pairs, kind.tie)
        if self._rater_correction is None:
            return rows
        raters = known_raters(getattr(self, "raters_", None), pairs)
        return RaterCorrection(**self._rater_correction).correct(kind, rows, raters)

    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        implied = self._answer_kind.implied(*expit(scores).T)
        if self._rater_correction is None:
            return implied
        raters = known_raters(getattr(self, "raters_", None), pairs)
        return RaterCorrection(**self._rater_correction).expected(implied, raters)

    def _as_perceived(self, log_odds: Floats) -> Floats:
        """Give the scores that raters answer by."""
        return log_odds / self._label_stretch

    def _orient(self, X: Any, y: ArrayLike) -> None:
        labels, scores = check_labels(y), self.decision_function(X)
        check_consistent_length(scores, labels)
        if votes_against(scores, labels):
            prior = Prior(self.prior_, *self.prior_bounds_, self._reference_prior)
            self._set_prior(prior.flipped())
            self._link = self._link.flipped()
        if not self._answer_kind.names_classes:
            self._why_no_classes = None
