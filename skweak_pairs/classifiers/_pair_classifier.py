"""The flow that every pair classifier runs, from input to fitted model."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length

from .._answers import (
    RATER,
    LearnsFromAnswers,
    check_labels,
    known_raters,
    labelled_rows,
    pair_scores,
    report_raters,
    votes_against,
    with_raters,
)
from .._estimation.calibration import (
    Calibration,
    calibrated_loss,
    fit_scale_and_offset,
)
from .._estimation.diagnostics import (
    check_learnt,
    check_not_shares,
    check_pcomp_sampling,
    check_scale,
    check_two_classes,
    check_two_classes_suffice,
    warn_of_unlinked_groups,
)
from .._estimation.prior import (
    check_settled,
    given_prior,
    prior_from_differences,
    stated_majority,
)
from .._estimation.rater_correction import RaterCorrection
from .._pairs import (
    Pairs,
    Rows,
    as_pairs,
    name_columns,
    originals_at,
    pool_of,
    random_rows,
    standard_form,
    unlinked_columns,
)
from .._utils import Floats, Positions
from ..backbones._problem import Term
from ..objectives import MatchingLoss, Objective
from ._base import BackboneClassifier
from ._fitting import (
    PAIRS_TO_FIT_ON,
    Fit,
    Task,
    at_prior,
    fit_backbone,
    match_without_prior,
)
from ._graded_raters import learn_raters
from ._labelled import learn_labels
from ._reference import reference_prior, screen_for_shares

PriorChoice = float | Literal["auto"]

_PAIRS_TO_CHECK = 2_000


class PairClassifier(BackboneClassifier, LearnsFromAnswers):
    """Runs the flow. A method names its `_answer_kind` and gives its `_objective`.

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
        The range of priors that fit equally well; twice `prior_` if it was given. It
        leaves out sampling error, so it is not a confidence interval.
    raters_ : dict of ndarrays of shape (n_raters,)
        Only if the pairs had raters; ``pandas.DataFrame`` takes it. ``rater`` and
        ``n_answers`` say who, and how often. ``gain`` is about 1 for a typical rater,
        0 for one who guesses and negative for one who answers backwards, with a 95%
        interval from ``gain_low`` to ``gain_high``. ``bias`` leans towards the second
        item, or towards "same". ``weight`` is what one of their answers counts for.
    """

    prior: PriorChoice
    positive_class: str | None  # only where the answers cannot name the classes
    prior_: float
    prior_bounds_: tuple[float, ...]
    raters_: dict[str, Any]
    # What `score` uses in place of `prior_`. Models before format 3 have none.
    _reference_prior: float | None = None
    # The fields of a `RaterCorrection`, if graded answers had raters.
    _rater_correction: dict[str, Floats] | None = None

    # By how much labels showed that the answers had left the log-odds too small.
    _label_stretch: float = 1.0
    # What a label counts for, over its likelihood: answers are only a proxy for it.
    _label_weight = 6.0

    @abstractmethod
    def _objective(self, prior: float) -> Objective:
        """Give what the backbone is to minimise."""

    @property
    def _is_as_published(self) -> bool:
        """Whether the answers and the scores are left uncorrected."""
        return False

    def _check_params(self) -> None:
        given_prior(self.prior)

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Rows, Positions | None]:
        """Give the rows to learn from, and a fair sample of items if theirs is none."""
        return rows, pool_of(pairs)

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        """Put the pairs as the objective wants them, or refuse them."""
        return standard_form(items, rows)

    def _estimate_prior(self, matching: Task) -> tuple[float, ...]:
        """Give the prior, then the ends of its range if it has one."""
        fit = match_without_prior(self.backbone_, self._answer_kind, matching)
        return self._read_prior(fit)

    def _read_prior(self, matched: Fit) -> tuple[float, ...]:
        value, low, high = prior_from_differences(*matched.fair)
        if self._is_as_published or not matched.task.has_both_labels:
            check_settled(value, low, high, matched.r2)
        return value, low, high

    def _calibration(self, task: Task) -> Calibration | None:
        """Give the way to a scale and an offset for the backbone's scores, if any."""
        kind = self._answer_kind
        # The items of selected pairs are not a sample of all items.
        prior = self.prior_ if kind.sampling == "all" else None
        return partial(
            fit_scale_and_offset, MatchingLoss(kind.signal, prior), self.prior_
        )

    def _train(self, matching: Task) -> Fit:
        """Set the prior, backbone, scale and offset."""
        kind, given = self._answer_kind, given_prior(self.prior)
        trial = replace(matching, is_trial=True)
        self._set_prior(*([given] if given else self._estimate_prior(trial)))
        calibration = self._calibration(matching)
        problem = at_prior(matching, self._objective(self.prior_), self.prior_)
        criterion = partial(calibrated_loss, kind, calibration)
        n_pairs = PAIRS_TO_FIT_ON if calibration else _PAIRS_TO_CHECK
        fit = fit_backbone(
            self.backbone_, replace(problem, criterion=criterion), n_pairs
        )
        self.backbone_ = fit.backbone
        # Uncalibrated scores may classify well and still match badly.
        if calibration:
            self._scale, self._offset = calibration(fit.scores, fit.rows)
            if kind.is_confidence:
                check_learnt(fit.r2, len(problem))
        return fit

    def _train_with_raters(self, matching: Task, items: Any, given: Rows) -> Fit:
        """Learn about the raters of graded answers, and train on corrected ones."""
        kind = self._answer_kind
        correction, report = learn_raters(self.backbone_, kind, matching)
        self._rater_correction = vars(correction)
        corrected = correction.correct(kind, matching.rows)
        # Only now may pairs be swapped, which would have hidden a lean to one side.
        taught = replace(given, columns={}) if self._is_as_published else corrected
        rows = self._arrange(items, taught)
        # Correcting stretches timid answers, but only hides what else is wrong.
        is_repaired = not (self._is_as_published or kind.scale_problem(given))
        check_scale(kind, rows if is_repaired else given, given_prior(self.prior))
        fit = self._train(matching.with_main(rows=rows))
        self._set_reference_prior(matching.with_main(rows=corrected))
        return fit._replace(raters=report)

    def _set_reference_prior(self, matching: Task) -> None:
        kind = self._answer_kind
        if kind.is_confidence and kind.names_classes and not given_prior(self.prior):
            trained_on = not (self._is_as_published and self._rater_correction)
            self._reference_prior = reference_prior(
                self.backbone_, kind, matching, trained_on=trained_on
            )

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on pairs and what is known of each.

        Parameters
        ----------
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs. `Pairs` may also carry raters, and a few labels, which are
            learnt from too.
        y : array-like of shape (n_pairs,)
            The confidence of each pair, matched to `X` by position. Its meaning is
            given in the description of the class.
        sample_weight : array-like of shape (n_pairs,), optional
            A weight of 2 counts as judging the pair twice.

        Returns
        -------
        self
        """
        draft = self._unfitted_copy()
        draft._check_params()
        kind, pairs = draft._answer_kind, as_pairs(X)
        given, pool = draft._usable(pairs, kind.read(pairs, y, sample_weight))
        given, names = with_raters(given, pairs)
        labels = labelled_rows(pairs)
        items, index, pool, labelled = draft._accept_items(
            pairs.items, pairs.index, pool, labels.index if labels else None
        )
        labels = labels and replace(labels, index=labelled)
        given, prior = replace(given, index=index), given_prior(self.prior)
        has_graded_raters = names is not None and kind.is_confidence
        if has_graded_raters:
            rows = standard_form(items, given)
        else:
            rows = draft._arrange(items, given)
            check_scale(kind, given, prior)
        if items.ndim == 2 and (columns := unlinked_columns(items, rows.index)):
            warn_of_unlinked_groups(name_columns(columns, draft._columns))
        # Matching needs no prior, so every method starts from this problem.
        term = Term(rows, MatchingLoss(kind.signal))
        known = {"pool": pool, "labels": labels}
        known["originals"] = originals_at(pairs, index, items.shape[0])
        matching = draft._problem(items, term, kind.held_out_loss, **known)
        screen_for_shares(draft.backbone_, kind, matching.with_main(rows=given))

        with self._training():
            draft._reference_prior = draft._rater_correction = None
            draft._label_stretch = 1.0
            if has_graded_raters:
                fit = draft._train_with_raters(matching, items, given)
            else:
                fit = draft._train(matching)
                draft._set_reference_prior(matching)
            if labels:
                fit = learn_labels(draft, fit, labels, matching.rows)
        if kind.may_be_shares(rows := given.sample(_PAIRS_TO_CHECK)):
            check_not_shares(kind, fit.backbone._row_scores(matching.items, rows), rows)
        if pool is None and (similarities := kind.random_similarities(given)):
            check_two_classes_suffice(similarities, fit.r2)
        check_two_classes(draft._scale * fit.scores + draft._offset, draft.prior_)
        if names is not None and fit.raters:
            draft.raters_ = report_raters(names, given, fit.raters)
        is_named = kind.names_classes or labels
        if not is_named and stated_majority(prior, draft.positive_class) is None:
            draft._why_no_classes = (
                "Similarities cannot say which class is positive, so fit with "
                "positive_class='minority' or 'majority', or with a prior other than "
                "0.5, or pass a few labelled items to orient."
            )
        draft.classes_ = np.array([0, 1])
        return self._take_state(draft)

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the accuracy: measured on labelled items, or estimated from pairs.

        The estimate needs no labels, and equals the accuracy when the confidences are
        calibrated. Being an estimate, it can stray outside [0, 1]. Similarities cannot
        see whether the classes are named the right way round. Pairs that are marked as
        suggested are left out.

        With differences it contains the prior, so it cannot tune `prior`. For "auto" it
        takes the prior that default linear matching finds on up to 3,000 of the
        training pairs, so that a search measures all candidates alike. Only if that
        model explains little does it take `prior_`.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs, ideally sharing no item with those trained on, or single items.
        y : array-like of shape (n_pairs,) or (n_items,)
            Confidences for pairs; labels, 0 or 1, for single items.
        sample_weight : array-like of shape (n_pairs,) or (n_items,), optional
            The weight of each.

        Returns
        -------
        float
        """
        if not self._holds_pairs(X):
            labels = check_labels(y)
            return accuracy_score(labels, self.predict(X), sample_weight=sample_weight)
        kind, pairs = self._answer_kind, as_pairs(X)
        rows = self._judged_rows(pairs, y, sample_weight)
        random, prior = random_rows(pairs), self._reference_prior or self.prior_
        scores, rows = pair_scores(self, pairs[random]), rows[random]
        check_not_shares(kind, scores, rows)
        check_pcomp_sampling(kind, scores, rows, prior)
        estimate = kind.accuracy(scores > 0, rows, prior)
        return estimate.to_accuracy(estimate.statistic)

    def _judged_rows(self, pairs: Pairs, y: ArrayLike, weights: Any = None) -> Rows:
        """Correct graded answers by what training showed of their raters.

        Fitting the raters to the answers being judged would flatter any model.
        """
        rows = super()._judged_rows(pairs, y, weights)
        if self._rater_correction is None or pairs.raters is None:
            return rows
        rows = replace(rows, columns={RATER: known_raters(self.raters_, pairs.raters)})
        return RaterCorrection(**self._rater_correction).correct(
            self._answer_kind, rows
        )

    def _expected_answers(self, pairs: Pairs) -> Floats:
        confidences = self._answer_kind.implied(*expit(pair_scores(self, pairs)).T)
        if self._rater_correction is None or pairs.raters is None:
            return confidences
        correction = RaterCorrection(**self._rater_correction)
        return correction.as_answered(
            confidences, known_raters(self.raters_, pairs.raters)
        )

    def _as_perceived(self, log_odds: Floats) -> Floats:
        """Give the scores that raters answer by."""
        return log_odds / self._label_stretch

    def _set_prior(self, prior: float, *bounds: float) -> None:
        self.prior_, self.prior_bounds_ = prior, bounds or (prior, prior)

    def _orient(self, X: Any, y: ArrayLike) -> None:
        labels, scores = check_labels(y), self.decision_function(X)
        check_consistent_length(scores, labels)
        if votes_against(scores, labels):
            self._flip()
        if not self._answer_kind.names_classes:
            self._why_no_classes = None

    def _flip(self) -> None:
        """Exchange the names of the classes."""
        low, high = self.prior_bounds_
        self._scale, self._offset = -self._scale, -self._offset
        self._set_prior(1 - self.prior_, 1 - high, 1 - low)
        self._reference_prior = self._reference_prior and 1 - self._reference_prior
