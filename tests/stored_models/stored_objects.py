"""Everything else that users pickle: how to make each, and what to ask of it.

Stored answers belong to these questions, so add to them but change none.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skweak_pairs as sp
from skweak_pairs import metrics, signals
from skweak_pairs.backbones import MLP, BoostedTrees, Linear
from skweak_pairs.datasets import make_gaussian_setup
from skweak_pairs.encoders import ImageEncoder, TextEncoder
from skweak_pairs.inspection import (
    ConfidenceFitDisplay,
    RaterDisplay,
    item_scores,
    win_probability,
)
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.report import evaluate

# No generator, whose stream a later NumPy may change.
ITEMS = (2 * np.sin(np.arange(1600) ** 2)).reshape(400, 4).round(3)
IMAGES = ITEMS.reshape(-1, 2, 2)
INDEX = np.arange(400).reshape(-1, 2)
PAIRS = sp.Pairs(ITEMS, INDEX)
POSTERIORS = expit(ITEMS @ [5.0, -3.0, 0.0, 0.0] - 4)
LABELS = np.where(POSTERIORS > 0.5, "spam", "ham")
_P = POSTERIORS[INDEX]
C, S = _P[:, 1] - _P[:, 0], _P.prod(axis=1) + (1 - _P).prod(axis=1)
RATINGS, RATERS = [0, 75, 100, 30, 60, 70], list("aaabbb")

# Sixty items that recur, judged by four raters of whom the last answers backwards.
_ROWS = np.arange(900)
_LINKS = np.column_stack([_ROWS % 60, (_ROWS + 1 + _ROWS // 60 * 3) % 60])
_WHO = (1000 * np.abs(np.sin(_ROWS))).astype(int) % 4
_GAINS, _NOISE = np.array([1.0, 0.9, 0.6, -1.0])[_WHO], np.sin(_ROWS**2)
JUDGED = sp.Pairs(ITEMS[:60], _LINKS, raters=np.array(["=a", "007", "c", "d"])[_WHO])
GRADES = (_GAINS * np.diff(POSTERIORS[_LINKS])[:, 0] + _NOISE / 5).clip(-1, 1)
_WORTHS = ITEMS[:, 0] - ITEMS[:, 1] + np.cos(np.arange(400) ** 2)
WINNERS = np.sign(_GAINS * np.diff(_WORTHS[_LINKS])[:, 0] + 2 * _NOISE)

# Every tenth item has a label, and the second half of the pairs was chosen.
_FEW = np.where(np.arange(400) % 10, np.nan, POSTERIORS > 0.5)
MARKED = sp.Pairs(ITEMS, INDEX, labels=_FEW, suggested=np.arange(200) >= 100)

# Rankings of three, and forty features that mostly vary along four axes.
_TRIPLES = np.arange(300).reshape(-1, 3)
_ORDERS = np.take_along_axis(_TRIPLES, np.argsort(-_WORTHS[_TRIPLES]), axis=1)
_BEATS = _ORDERS[:, [0, 1, 0, 2, 1, 2]].reshape(-1, 2)
RANKED = sp.Pairs(ITEMS, _BEATS, judgements=np.arange(300) // 3)
_WIDE = np.tile(ITEMS, 10) + np.cos(np.arange(16000) ** 2).reshape(400, 40).round(3)
ENCODED = sp.Pairs(_WIDE, INDEX)

SEEDED = {"prior": 0.3, "random_state": 0}
TREES = BoostedTrees(n_estimators=4, num_leaves=3, learning_rate=0.5)
NETWORK = MLP((4,), max_epochs=3, batch_size=64, learning_rate=0.05, device="cpu")
TORCH = ("torch", "skorch")
PUBLIC = ["", ".backbones", ".datasets", ".exceptions", ".inspection", ".metrics"]
PUBLIC += [".model_selection", ".signals", ".active", ".export"]
PUBLIC += [".io", ".encoders", ".report"]


class Case(NamedTuple):
    make: Callable
    ask: Callable  # gives a list of arrays, or of anything that np.asarray takes
    needs: tuple[str, ...] = ()


class Inferred(list):
    """An answer that is fitted afresh when asked for, by a method that may improve."""


def on_pairs(model, y, needs=(), pairs=PAIRS):
    def ask(fitted):
        interval = metrics.estimate_accuracy(fitted, pairs, y)
        return [fitted.predict_proba(ITEMS[:8]), fitted.score(pairs, y), interval]

    return Case(lambda: model.fit(pairs, y), ask, needs)


def unchecked(case):
    """Ask without refusing people's choices, which the stored figures were taken on."""

    def ask(fitted):
        with patch("skweak_pairs._inference.findings._BEYOND_LUCK", np.inf):
            return case.ask(fitted)

    return case._replace(ask=ask)


def on_gaps(model, needs=()):
    items = np.where(np.arange(1600).reshape(400, 4) % 36 == 1, -999, ITEMS)
    return Case(
        lambda: model.fit(sp.Pairs(items, INDEX), C),
        lambda fitted: [fitted.predict_proba(items[:12])],
        needs,
    )


def refusal(fitted):
    try:
        return fitted.predict(ITEMS[:8])
    except ValueError as error:
        return "prior" in str(error)


def encoded_texts():
    texts = pd.Series(["a b", "c d", "A  B", "e f", "g h", "i j"])
    asked = pd.DataFrame({"a": [0, 2, 4], "b": [1, 3, 5]}, index=[7, 3, 5])
    pairs = sp.Pairs.from_frame(texts, asked, first="a", second="b")
    return sp.Pairwise(FunctionTransformer(lambda t: np.eye(6))).fit_transform(pairs)


def on_an_encoder(encoder, items):
    def ask(fitted):
        try:
            return [Inferred(fitted.transform(items)[:, :20]), fitted.revision_]
        except OSError as error:
            pytest.skip(f"the stored revision cannot be had: {error}")

    return Case(encoder.fit, ask, ("sentence_transformers", "diskcache"))


def on_seen(model, y):
    pairs = sp.Pairs(JUDGED.items, JUDGED.index)
    return Case(
        lambda: model.fit(pairs[::2], y[::2]),
        lambda fitted: [fitted.score(pairs[k::2], y[k::2]) for k in (0, 1)],
    )


def on_judged(model, y, needs=()):
    def ask(fitted):
        answers = [fitted.predict_proba(ITEMS[:8]), fitted.score(JUDGED, y)]
        if y is WINNERS:  # not the errors, which come from a generator
            answers.append(Inferred(item_scores(fitted, JUDGED, y).score))
        columns = (
            "rater",
            "n_answers",
            "gain",
            "gain_low",
            "gain_high",
            "bias",
            "weight",
        )
        return answers + [fitted.raters_[column] for column in columns]

    return Case(lambda: model.fit(JUDGED, y), ask, needs)


def bradley_terry():
    return sp.BradleyTerryClassifier(prior=0.3).fit(JUDGED, WINNERS)


def on_labels(model, needs=()):
    return Case(
        lambda: model.fit(ITEMS, LABELS),
        lambda fitted: [fitted.predict_proba(ITEMS[:8]), fitted.predict(ITEMS[:8])],
        needs,
    )


def on_same(backbone="auto", needs=(), n_classes=3):
    kinds = ITEMS[:60, :n_classes].argmax(axis=1)
    same = np.equal(*kinds[_LINKS.T]) != (_WHO == 3)
    labels = [f"={kind}" if i < 12 else "" for i, kind in enumerate(kinds)]
    pairs = sp.Pairs(ITEMS[:60], _LINKS, raters=JUDGED.raters, labels=labels)

    def make():
        model = sp.SameClassClassifier(n_classes, backbone=backbone, random_state=0)
        return sp.orient(model.fit(pairs, same), ITEMS[:60], np.char.mod("%d", -kinds))

    def ask(fitted):
        answers = [fitted.predict_proba(ITEMS[:8]), fitted.predict(ITEMS[:8])]
        return [*answers, fitted.score(JUDGED, same), fitted.raters_["same_rightly"]]

    return Case(make, ask, needs)


def teacher(signal, items):
    return Case(
        lambda: signal.fit(items, LABELS),
        lambda fitted: [fitted.transform(items[INDEX[:8]]), fitted.teacher_prior_],
    )


def public_objects():
    modules = [import_module(f"skweak_pairs{name}") for name in PUBLIC]
    return {
        (module.__name__, name): getattr(module, name)
        for module in modules
        for name in module.__all__
    }


def private_objects():
    """List what is not public, but is part of something that is."""
    layers = [getattr(sp.backbones, n) for n in ("Dense", "ResidualBlock", "ScoreHead")]
    return [*layers, signals.flatten_images, sp.datasets.gaussian_posterior]


def search():
    steps = sp.Pairwise(StandardScaler()), sp.CRCRClassifier(**SEEDED)
    grid = {"crcrclassifier__backbone": [Linear(l2=10.0), Linear(l2=1e-3)]}
    cv = ItemDisjointKFold(2)
    return GridSearchCV(
        make_pipeline(*steps), grid, cv=cv, scoring=metrics.confidence_r2
    ).fit(PAIRS, C)


CASES = {
    "shared_prior": on_pairs(
        sp.ConfidenceMatchingClassifier(backbone=Linear(l2=0.1)), C
    ),
    "public_names": Case(
        public_objects,
        lambda named: [[public_objects()[key] is named[key] for key in named]],
    ),
    "defining_files": Case(
        lambda: [*public_objects().values(), *private_objects()],
        lambda things: [[thing.__name__ for thing in things]],
        TORCH,
    ),
    "pairs": Case(lambda: PAIRS[:5], lambda p: [p.items[p[1:].index], p.shape]),
    "pairs_of_texts": Case(
        lambda: sp.Pairs(["=good", "007", "so-so"], [[0, 1], [2, 0]]),
        lambda pairs: [pairs.items, pairs[1:].index, repr(pairs)],
    ),
    "matching_difference": on_pairs(sp.ConfidenceMatchingClassifier(), C),
    "matching_both": on_pairs(
        sp.ConfidenceMatchingClassifier(signal="both"), np.column_stack([S, C])
    ),
    "pcomp_teacher": unchecked(
        on_pairs(sp.PcompClassifier(teacher=True), np.where(C < 0, -1, 1))
    ),
    "sconf_similar": on_pairs(
        sp.SconfClassifier(sampling="similar", **SEEDED), S.clip(0.2, 1)
    ),
    "sd_trees": on_pairs(
        sp.SDClassifier(backbone=TREES, **SEEDED), S.round(), ("lightgbm",)
    ),
    "crcr_mlp": on_pairs(sp.CRCRClassifier(backbone=NETWORK, **SEEDED), C, TORCH),
    "crcr_batch": on_pairs(
        sp.CRCRClassifier(consistency="batch", backbone=NETWORK, **SEEDED), C, TORCH
    ),
    "supervised_trees": on_labels(
        sp.SupervisedClassifier(backbone=TREES, random_state=0), ("lightgbm",)
    ),
    "supervised_mlp": on_labels(
        sp.SupervisedClassifier(backbone=NETWORK, random_state=0), TORCH
    ),
    "unfitted": Case(
        lambda: sp.CRCRClassifier(alpha=0.2, backbone=NETWORK),
        lambda model: [model.alpha, model.backbone.get_params()["max_epochs"]],
    ),
    "search": Case(
        search,
        lambda fitted: [
            fitted.predict_proba(ITEMS[:8]),
            fitted.score(PAIRS, C),
            fitted.best_params_["crcrclassifier__backbone"].l2,
            fitted.cv.get_n_splits(),
        ],
    ),
    "confidence_difference": teacher(
        signals.ConfidenceDifference(spreader=signals.PosteriorSpreader(), prior=0.4),
        ITEMS,
    ),
    "similarity_confidence": teacher(signals.SimilarityConfidence(), IMAGES),
    "posterior_spreader": Case(
        lambda: signals.PosteriorSpreader().fit(POSTERIORS),
        lambda spreader: [spreader.transform(POSTERIORS[:8])],
    ),
    "rating_scaler_by_rater": Case(
        lambda: signals.RatingScaler().fit(RATINGS, RATERS),
        lambda scaler: [scaler.transform([25, 40], ["a", "b"])],
    ),
    "rating_scaler_of_words": Case(
        lambda: signals.RatingScaler("similarity", scale=["no", "maybe", "yes"]).fit(
            []
        ),
        lambda scaler: [scaler.transform(["Maybe", "yes"])],
    ),
    "simulated_supervision": on_labels(
        signals.SimulatedSupervision(
            sp.SconfClassifier(), signals.SimilarityConfidence(), random_state=0
        )
    ),
    "gaussian_setup": Case(
        lambda: make_gaussian_setup("A", n_train=4, n_test=4, random_state=0),
        lambda data: [data.X_train, data.posterior(data.X_test)],
    ),
    "accuracy_estimate": Case(
        lambda: metrics.AccuracyEstimate(0.9, 0.88, 0.92),
        lambda estimate: [estimate.accuracy, estimate.low, estimate.high],
    ),
    "display": Case(
        lambda: ConfidenceFitDisplay(given=C[:8], implied=C[:8] / 2),
        lambda display: [display.r2, display.implied],
    ),
    "pairs_with_raters": Case(lambda: JUDGED[:9], lambda p: [p[2:].raters, p.index]),
    "matching_with_raters": on_judged(sp.ConfidenceMatchingClassifier(), GRADES),
    "crcr_with_raters": on_judged(sp.CRCRClassifier(**SEEDED), GRADES),
    "bradley_terry": on_judged(sp.BradleyTerryClassifier(prior=0.3), WINNERS),
    "bradley_terry_trees": on_judged(
        sp.BradleyTerryClassifier(backbone=TREES, **SEEDED), WINNERS, ("lightgbm",)
    ),
    # These hold their items' held-out scores, and one rater's scale and lean.
    "matching_on_seen_items": on_seen(
        sp.ConfidenceMatchingClassifier(), GRADES / 2 - 0.2
    ),
    "bradley_terry_on_seen_items": on_seen(sp.BradleyTerryClassifier(), WINNERS),
    "item_scores": Case(
        lambda: item_scores(bradley_terry(), JUDGED, WINNERS),
        lambda scores: [scores.score, scores.std],
    ),
    "rater_display": Case(
        lambda: RaterDisplay(raters=bradley_terry().raters_),
        lambda display: [display.raters["rater"], display.raters["gain"]],
    ),
    "rating_scaler_of_groups": Case(
        lambda: signals.RatingScaler(scale=["left", ["tie", "both"], "right"]).fit([]),
        lambda scaler: [scaler.transform(["Both", "tie", "right"])],
    ),
    "pairs_with_marks": Case(
        lambda: MARKED[95:105],
        lambda pairs: [np.nan_to_num(pairs[1:].labels, nan=-1), pairs[1:].suggested],
    ),
    "matching_with_marks": on_pairs(sp.ConfidenceMatchingClassifier(), C, pairs=MARKED),
    "bradley_terry_with_marks": Case(
        lambda: sp.BradleyTerryClassifier().fit(MARKED, np.sign(C)),
        lambda fitted: [
            fitted.predict_proba(ITEMS[:8]),
            Inferred(item_scores(fitted, JUDGED, WINNERS).score),
        ],
    ),
    "same_class": on_same(),
    "same_class_of_two": on_same(n_classes=2),
    "same_class_trees": on_same(TREES, ("lightgbm",)),
    "same_class_mlp": on_same(NETWORK, TORCH),
    "supervised_of_three": Case(
        lambda: sp.SupervisedClassifier().fit(ITEMS, ITEMS[:, :3].argmax(axis=1)),
        lambda fitted: [fitted.predict_proba(ITEMS[:8]), fitted.coef_],
    ),
    "linear_with_gaps": on_gaps(sp.ConfidenceMatchingClassifier()),
    "mlp_with_gaps": on_gaps(sp.CRCRClassifier(backbone=NETWORK, **SEEDED), TORCH),
    "bradley_terry_without_prior": Case(
        lambda: sp.BradleyTerryClassifier().fit(PAIRS, np.sign(C)),
        lambda fitted: [fitted.decision_function(ITEMS[:8]), refusal(fitted)],
    ),
    "same_class_unnamed": Case(
        lambda: sp.SameClassClassifier().fit(PAIRS, S.round()),
        lambda fitted: [fitted.predict(ITEMS[:8]), fitted.score(ITEMS, LABELS)],
    ),
    "pairs_with_judgements": Case(
        lambda: RANKED[:6],
        lambda pairs: [pairs[1:].judgements, sp.Pairs.concat([pairs] * 2).judgements],
    ),
    "bradley_terry_on_rankings": Case(
        lambda: sp.BradleyTerryClassifier().fit(RANKED, -np.ones(len(RANKED))),
        lambda fitted: [win_probability(fitted, PAIRS[:8])],
    ),
    "bradley_terry_on_an_encoder": Case(
        lambda: sp.BradleyTerryClassifier(backbone="kernel").fit(ENCODED, np.sign(C)),
        lambda fitted: [win_probability(fitted, ENCODED[:8])],
    ),
    "report": Case(
        lambda: evaluate(sp.BradleyTerryClassifier(prior=0.3), JUDGED, WINNERS),
        lambda report: [
            *(report.agreement, report.baseline, report.accuracy, report.findings),
            report.model.predict_proba(ITEMS[:8]),
            len(report._repr_html_()) > 5000,
        ],
    ),
    "text_encoder": on_an_encoder(TextEncoder(), ["A joy.", "Too long."]),
    "image_encoder": on_an_encoder(ImageEncoder(), IMAGES[None, :, 0] ** 2),
    "pairs_with_copies": Case(
        encoded_texts,
        lambda pairs: sorted(t.tolist() for _, t in ItemDisjointKFold(2).split(pairs)),
    ),
}
