"""With an estimated prior, a search still measures its candidates alike."""

import numpy as np
import pytest
from scipy.special import expit
from synthetic import difference, draw, make_model, small_backbone

from skweak_pairs import Pairs, orient
from skweak_pairs.backbones import Linear

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HELD_OUT = draw(2000, 0.2, seed=1)


def prior_in_score(model, X=HELD_OUT.X):
    """Solve for the prior: on ties the score is ``1 - prior + (2 * prior - 1) * q``."""
    q = model.predict(X.reshape(-1, X.shape[-1])).mean()
    return (model.score(X, np.zeros(len(X))) - 1 + q) / (2 * q - 1)


@pytest.mark.parametrize("n_pairs", [500, 3500])
def test_all_candidates_are_scored_under_one_prior(n_pairs):
    data = draw(n_pairs, 0.2)
    candidates = [
        ("match_difference", Linear()),
        ("match_difference", Linear(l2=0.03)),
        ("match_difference", small_backbone("trees", n_estimators=8)),
        ("confdiff", small_backbone("mlp", max_epochs=1)),
    ]
    models = [make_model(*c, prior="auto").fit(data.X, data.c) for c in candidates]
    assert np.ptp([model.prior_ for model in models]) > 0.05
    priors = [prior_in_score(model) for model in models]
    assert np.ptp(priors) < 1e-6
    assert priors[0] == pytest.approx(data.p.mean(), abs=0.01)


def test_the_shared_prior_follows_orient_and_yields_to_a_given_one():
    data = draw(500, 0.2)
    model = make_model(backbone=Linear(l2=0.003), prior="auto").fit(data.X, data.c)
    before = prior_in_score(model)
    orient(model, data.items, 1 - data.labels.ravel())
    assert prior_in_score(model) == pytest.approx(1 - before)
    model.set_params(prior=0.25).fit(data.X, data.c)
    assert prior_in_score(model) == pytest.approx(0.25)


def test_a_model_keeps_its_own_prior_where_a_linear_one_learns_nothing():
    X = draw(1500).X
    model = make_model(backbone="mlp", prior="auto")
    model.fit(X, difference(expit(8 * np.abs(X[..., 0]) - 10)))
    assert prior_in_score(model) == pytest.approx(model.prior_)


def test_gaps_categories_and_sentinels_do_not_spoil_the_shared_prior():
    pd, data = pytest.importorskip("pandas"), draw(1000, 0.2)
    rng = np.random.default_rng(0)
    level = rng.permutation(12)[np.digitize(data.items[:, 0], np.linspace(-2, 2, 11))]
    frame = pd.DataFrame({"a": [f"level {k}" for k in level], "b": data.items[:, 1]})
    frame.loc[::50, "b"], frame.loc[3, "b"] = np.nan, 99999
    model = make_model(backbone=small_backbone("trees", n_estimators=3), prior="auto")
    model.fit(Pairs(frame, np.arange(2000).reshape(-1, 2)), data.c)
    assert model._reference_prior == pytest.approx(data.p.mean(), abs=0.03)
