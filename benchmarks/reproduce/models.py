"""The estimator that a run describes."""

from math import ceil
from pkgutil import resolve_name
from typing import Any

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import skweak_pairs
from skweak_pairs import backbones
from skweak_pairs._unwrap import final_step

from .plan import Settings, is_own
from .probability_gaps import ProbabilityGapCRCR


def make_network(description: Settings, precision: str) -> Any:
    """Build a backbone that is plain Adam on all the pairs, as in the papers."""
    params = dict(description)
    network, n_rates = params.pop("network"), params.pop("n_rates", 1)
    if n_rates > 1:
        from skorch.callbacks import LRScheduler

        stage = ceil(params["max_epochs"] / n_rates)
        params["callbacks"] = [LRScheduler("StepLR", step_size=stage, gamma=0.1)]
    if network == "MLP":
        params["hidden_layer_sizes"] = tuple(params["hidden_layer_sizes"])
        if not params["hidden_layer_sizes"]:
            precision = "float32"  # Nothing to gain, and unscaled features to lose.
    return getattr(backbones, network)(
        early_stopping=False, precision=precision, **params
    )


def make_learner(
    run: Settings, prior: float, epochs: int | None, precision: str, seed: int
) -> Any:
    """Build the classifier, trained for only `epochs` if that is given."""
    name, backbone = run["classifier"], run["backbone"]
    if name == "LogisticRegression":
        return LogisticRegression()
    if isinstance(backbone, dict):
        length = {"max_epochs": epochs} if epochs else {}
        backbone = make_network(backbone | length, precision)
    params = run.get("params", {}) | {"backbone": backbone, "random_state": seed}
    if name in ("Siamese", "Contrastive"):
        from .baselines import EmbeddingBaseline

        return EmbeddingBaseline(loss=name.lower(), **params)

    if params.get("correction") == "none":
        params["correction"] = None
    if run["target"] != "labels" and not run.get("estimate_prior"):
        params["prior"] = prior
    elif run["target"] == "similarity":
        params["positive_class"] = "majority"  # As the paper's estimate assumes.
    if is_own(name):
        defaults = {"prior": "auto", "calibrate": True, "reorder": True}
        estimator, params = load_estimator(name, run["target"]), defaults | params
        last = final_step(estimator)
        last.set_params(
            **{key: params[key] for key in params.keys() & last.get_params()}
        )
        return estimator
    if name == "ConfidenceMatchingClassifier":
        params["signal"] = run["target"]
    if name == "SconfClassifier":
        params["sampling"] = run.get("draw", "all")
    if params.get("consistency") == "probabilities":
        return ProbabilityGapCRCR(**params | {"consistency": "pairs"})
    return getattr(skweak_pairs, name)(**params)


def load_estimator(path: str, signal: str) -> Any:
    """Give a copy of a user's estimator, or of one that their function makes."""
    found = resolve_name(path)
    estimator = clone(found() if callable(found) else found)
    kind = getattr(final_step(estimator), "_answer_kind", None)
    if kind and not (kind.is_confidence and kind.signal == signal):
        raise ValueError(
            f"it does not learn from a confidence {signal}, as this paper's methods "
            "do. Choose another paper's table, or set its signal"
        )
    return estimator
