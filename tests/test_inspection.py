import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import difference, draw, make_model

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.inspection import ConfidenceFitDisplay, RaterDisplay
from skweak_pairs.metrics import confidence_r2

DATA = draw(1000, sharpness=3)


@pytest.fixture(autouse=True)
def pyplot():
    pytest.importorskip("matplotlib").use("agg")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    yield pyplot
    pyplot.close("all")


def test_each_dot_is_a_pair():
    model = make_pipeline(Pairwise(StandardScaler()), make_model()).fit(DATA.X, DATA.c)
    display = ConfidenceFitDisplay.from_estimator(model, DATA.X, DATA.c)
    implied = difference(model.predict_proba(DATA.items)[:, 1].reshape(-1, 2))
    assert_allclose(display.scatter_.get_offsets(), np.c_[implied, DATA.c], atol=1e-12)
    assert display.r2 == confidence_r2(model, DATA.X, DATA.c)
    assert "Implied" in display.ax_.get_xlabel()
    assert "Given" in display.ax_.get_ylabel()


@pytest.mark.parametrize("method", ["match_difference", "sd", "match_both"])
def test_a_calibrated_model_follows_the_diagonal(method):
    X, y = DATA.given_to(method)
    display = ConfidenceFitDisplay.from_estimator(make_model(method).fit(X, y), X, y)
    assert_allclose(*display.line_.get_data(), atol=0.15)
    display.figure_.canvas.draw()


@pytest.mark.parametrize(
    "style", [{"s": 40}, {"linewidth": 2}, {"lw": 2}, {"color": "red", "alpha": 1}]
)
def test_it_draws_on_the_given_axes_in_the_given_style(pyplot, style):
    figure, ax = pyplot.subplots()
    display = ConfidenceFitDisplay(given=[0, 1], implied=[0.1, 0.8]).plot(ax, **style)
    assert (display.figure_, display.ax_) == (figure, ax)
    assert display.scatter_.get_sizes() == [style.get("s", 10)]
    assert display.scatter_.get_linewidth() == style.get(
        "lw", style.get("linewidth", 0)
    )


def test_each_bar_is_a_rater_from_the_lowest_gain_up():
    names = np.array(["$5 or $6_", "careful", "timid"])
    who = np.arange(len(DATA.c)) % 3
    pairs = Pairs(DATA.items, np.arange(2000).reshape(-1, 2), raters=names[who])
    model = make_pipeline(Pairwise(StandardScaler()), make_model())
    model.fit(pairs, DATA.c * np.array([0.8, 1, 0.4])[who])
    display, found = RaterDisplay.from_estimator(model), model[-1].raters_
    display.figure_.canvas.draw()
    order = [2, 0, 1]
    assert [text.get_text() for text in display.ax_.get_yticklabels()] == [
        *names[order]
    ]
    dots, _, (bars,) = display.errorbar_
    assert_allclose(dots.get_xdata().astype(float), found["gain"][order])
    ends = np.column_stack([found["gain_low"], found["gain_high"]])
    assert_allclose(np.array(bars.get_segments())[:, :, 0], ends[order])


def test_a_model_without_raters_says_how_to_name_them():
    with pytest.raises(ValueError, match="raters="):
        RaterDisplay.from_estimator(make_model().fit(DATA.X, DATA.c))
