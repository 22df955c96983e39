"""Each objective has the published value, and a gradient that belongs to it."""

from math import log

import numpy as np
import published
import pytest
from numpy.testing import assert_allclose
from synthetic import difference, similarity

from skweak_pairs.objectives import (
    LOSSES,
    ConfDiffRisk,
    Correction,
    CRCRRisk,
    MatchingLoss,
    MeanTeacher,
    PcompRisk,
    PcompTeacherRisk,
    SconfRisk,
    SupervisedRisk,
    WinnerLoss,
    WorthLoss,
)

SLOPES = [None, 0.0, 1.0, 0.3]
RISKS = {"sconf": SconfRisk, "confdiff": ConfDiffRisk, "pcomp": PcompRisk}


def risk(name, prior, loss="logistic", slope=None, **options):
    correction = Correction(-1.0 if slope is None else slope)
    if name == "crcr":
        settings = {"alpha": 0.5, "theta": 0.4, "epsilon": 1.1} | options
        return CRCRRisk(risk("confdiff", prior, loss, slope), **settings)
    return RISKS[name](prior, LOSSES[loss], correction, **options)


@pytest.fixture(params=["numpy", "torch"])
def asarray(request):
    if request.param == "numpy":
        return lambda values: np.array(values, dtype=float)
    torch = pytest.importorskip("torch")
    return lambda values: torch.tensor(np.array(values, dtype=float))


# Posteriors of 1/4 and 3/4, whose logistic losses are log 4 and log(4/3).
LOW, HIGH, BIG, SMALL = -log(3), log(3), log(4), log(4 / 3)
TEACHER = MeanTeacher(0.97, 10.0)


@pytest.mark.parametrize(
    ("objective", "scores", "y", "expected"),
    [
        # R+ = 0.7 * 2 SMALL / 1.2 and R- = -0.1 * 2 BIG / 1.2.
        (risk("sconf", 0.8), [[HIGH, HIGH]], [0.9], (7 * SMALL - BIG) / 6),
        (risk("sconf", 0.8, slope=0), [[HIGH, HIGH]], [0.9], 7 * SMALL / 6),
        (risk("sconf", 0.8, slope=1), [[HIGH, HIGH]], [0.9], (7 * SMALL + BIG) / 6),
        (risk("sconf", 0.8, slope=3), [[HIGH, HIGH]], [0.9], (7 * SMALL + 3 * BIG) / 6),
        (risk("sconf", 0.8, "sigmoid"), [[HIGH, HIGH]], [0.9], (7 / 4 - 3 / 4) / 6),
        (risk("sconf", 0.8, "squared"), [[3, 3]], [0.9], (7 * 1 - 4) / 6),
        # The four terms are -0.3 BIG, 1.3 SMALL, 0.7 SMALL and 0.3 BIG.
        (risk("confdiff", 0.2), [[LOW, HIGH]], [0.5], SMALL),
        (risk("confdiff", 0.2, slope=0), [[LOW, HIGH]], [0.5], SMALL + 0.15 * BIG),
        (risk("confdiff", 0.2, slope=1), [[LOW, HIGH]], [0.5], SMALL + 0.3 * BIG),
        (
            risk("crcr", 0.2),
            [[LOW, HIGH], [1, 3], [2, 1]],
            [0.5, 0.1, -0.4],
            SMALL + 0.5 * (2 / log(1.2) + 1 / log(1.5)) / 2,
        ),
        (risk("crcr", 0.2), [[LOW, HIGH]], [0.5], SMALL),
        (risk("crcr", 0.2), [[1, 3]], [0.1], 0.5 * 2 / log(1.2)),
        # The two terms are SMALL - 0.8 BIG and SMALL - 0.2 BIG.
        (risk("pcomp", 0.2), [[LOW, HIGH]], [1], 2 * SMALL - BIG),
        (risk("pcomp", 0.2, slope=0), [[LOW, HIGH]], [1], SMALL - 0.2 * BIG),
        (risk("pcomp", 0.2, slope=1), [[LOW, HIGH]], [1], 0.6 * BIG),
        # At prior 0.5 two thirds of each side are kept, and weigh 1.5.
        (
            PcompTeacherRisk(0.5, LOSSES["logistic"], TEACHER),
            [[LOW, -9], [9, HIGH], [0, HIGH]],
            [1, 1, 1],
            1.5 * (3 * SMALL + log(2)) / 3,
        ),
        # At prior 0.2 the shares kept are 20/21 of losers and 5/21 of winners.
        (
            PcompTeacherRisk(0.2, LOSSES["logistic"], TEACHER),
            [[LOW, HIGH]] * 5 + [[LOW, -9]] * 15 + [[9, -9]],
            [1] * 21,
            (1.8 * 20 + 1.2 * 5) * SMALL / 21,
        ),
        (MatchingLoss("difference"), [[LOW, HIGH]], [0.2], 0.3**2),
        (MatchingLoss("difference", 0.1), [[LOW, HIGH]], [0.2], 0.3**2 + 0.4**2),
        (MatchingLoss("similarity"), [[LOW, HIGH]], [0.5], 0.125**2),
        (MatchingLoss("both"), [[LOW, HIGH]], [[0.5, 0.2]], 0.125**2 + 0.3**2),
        (SupervisedRisk(), [[HIGH], [HIGH]], [1, 0], (SMALL + BIG) / 2),
        # A win and a tie at odds of 3, then odds that a gain and a bias make 1/3.
        (WinnerLoss(), [[0, HIGH]], [[1, 1, 0]], SMALL),
        (WinnerLoss(), [[0, HIGH]], [[0.5, 1, 0]], (SMALL + BIG) / 2),
        (WinnerLoss(), [[0, HIGH]], [[1, -2, HIGH]], BIG),
        (WorthLoss(), [[1], [2]], [0, 5], (1 + 9) / 4),
    ],
)
def test_hand_worked_values(asarray, objective, scores, y, expected):
    value, _ = objective(asarray(scores), asarray(y), asarray(np.ones(len(y))))
    assert float(value) == pytest.approx(expected, abs=1e-12)


def overfitted_batch(kind, n_rows=12):
    """Give scores that follow the confidences so well that partial risks go below 0."""
    rng = np.random.default_rng(3)
    p = rng.beta(0.3, 0.5, size=(n_rows, 2)).clip(0.02, 0.98)
    if kind == "order":
        p.sort(axis=1)
        p += [-0.4, 0.4]
    scores = 8 * (p - 0.5) + rng.normal(size=p.shape)
    if kind == "similarity":
        # Sconf is overfitted by calling both items of each similar pair negative.
        scores = scores / 4 + np.where(similarity(p) > 0.7, -6, 3)[:, None]
    y = {
        "similarity": similarity(p),
        "difference": difference(p),
        "both": np.column_stack([similarity(p), difference(p)]),
        "order": np.ones(n_rows),
        "label": p[:, 0].round(),
        "winner": np.column_stack([p[:, 1], np.sin(np.arange(n_rows)), p[:, 0]]),
    }[kind]
    return scores[:, :1] if kind == "label" else scores, y, rng.uniform(1, 2, n_rows)


KINDS = {
    "sconf": "similarity",
    "confdiff": "difference",
    "crcr": "difference",
    "pcomp": "order",
}


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("loss", LOSSES)
def test_risks_equal_the_formulas_under_every_correction(name, loss):
    scores, y, _ = overfitted_batch(KINDS[name])
    values = set()
    for slope in SLOPES:
        if name == "crcr":
            expected = published.crcr(scores, y, 0.3, loss, slope, 0.5, 0.4)
        else:
            partials = published.PARTIALS[name](scores, y, 0.3, loss)
            expected = published.corrected(partials, slope)
        value, _ = risk(name, 0.3, loss, slope)(scores, y, np.ones(len(y)))
        assert value == pytest.approx(expected)
        values.add(value)
    assert loss != "logistic" or len(values) == len(SLOPES)


def every_objective():
    for loss in LOSSES:
        for name, kind in KINDS.items():
            for slope in SLOPES:
                yield f"{name}-{loss}-{slope}", risk(name, 0.3, loss, slope), kind
        yield f"teacher-{loss}", PcompTeacherRisk(0.3, LOSSES[loss], TEACHER), "order"
        yield f"supervised-{loss}", SupervisedRisk(LOSSES[loss]), "label"
    for name, kind in KINDS.items():
        yield f"{name}-rounded", risk(name, 0.3, slope=1).smoothed(3.0), kind
    yield "supervised-scaled", SupervisedRisk(scale=-2.5, offset=0.7), "label"
    yield "winners", WinnerLoss(), "winner"
    yield "worths", WorthLoss(), "label"
    for sampling in ("similar", "dissimilar"):
        yield sampling, risk("sconf", 0.3, slope=1, sampling=sampling), "similarity"
    for signal in ("difference", "similarity", "both"):
        for prior in (None, 0.3):
            yield f"matching-{signal}-{prior}", MatchingLoss(signal, prior), signal


each_objective = pytest.mark.parametrize(
    ("objective", "kind"),
    [pytest.param(*case, id=name) for name, *case in every_objective()],
)


def numerical_gradient(function, point, step=1e-6):
    shifts = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + s) - function(point - s)) / (2 * step) for s in shifts]
    return np.reshape(slopes, point.shape)


@each_objective
def test_gradient_is_the_numerical_one(asarray, objective, kind):
    scores, y, weights = overfitted_batch(kind)
    value, gradient = objective(*map(asarray, (scores, y, weights)))
    assert type(gradient) is type(asarray(scores))
    assert float(value) == pytest.approx(objective(scores, y, weights)[0])
    expected = numerical_gradient(lambda g: objective(g, y, weights)[0], scores)
    assert_allclose(gradient, expected, atol=1e-6)


@each_objective
def test_weights_are_repeats_and_their_scale_is_immaterial(objective, kind):
    scores, y, _ = overfitted_batch(kind)
    counts = np.arange(len(y)) % 4
    rows = np.repeat(np.arange(len(y)), counts)
    repeated, _ = objective(scores[rows], y[rows], np.ones(len(rows)))
    assert objective(scores, y, counts * 7.0)[0] == pytest.approx(repeated)


@each_objective
def test_extreme_float32_scores_stay_finite_and_float32(objective, kind):
    torch = pytest.importorskip("torch")
    scores, y, weights = (torch.tensor(a).float() for a in overfitted_batch(kind))
    for result in objective(1e4 * scores, y, weights):
        assert result.dtype == torch.float32
        assert result.isfinite().all()


@pytest.mark.parametrize("name", KINDS)
def test_corrections_act_on_the_total_of_pieces(name):
    objective, batch = risk(name, 0.3, slope=1), overfitted_batch(KINDS[name])
    pieces = [[part[rows] for part in batch] for rows in (slice(5), slice(5, None))]
    sums = sum(objective.sums(*piece) for piece in pieces)
    value, gradient = objective(*batch)
    assert objective.value(sums) == pytest.approx(value)
    assert_allclose(np.vstack([objective.gradient(*p, sums) for p in pieces]), gradient)


def test_mean_teacher_is_a_weighted_mean_square(asarray):
    scores, teacher = [[1, 2], [0, 0]], [[0, 0], [0, 1]]
    value, gradient = TEACHER(asarray(scores), asarray(teacher), asarray([1, 1]))
    assert float(value) == pytest.approx(10 * (1 + 4 + 0 + 1) / 4)
    assert_allclose(gradient, [[5, 10], [0, -5]])
