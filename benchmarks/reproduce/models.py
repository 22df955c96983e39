"""The estimator that a run describes."""

from math import ceil
from typing import Any

from sklearn.linear_model import LogisticRegression

import skweak_pairs
from skweak_pairs import backbones

from .plan import Settings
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
    if name == "ConfidenceMatchingClassifier":
        params["signal"] = run["target"]
    if name == "SconfClassifier":
        params["sampling"] = run.get("draw", "all")
    if params.get("consistency") == "probabilities":
        return ProbabilityGapCRCR(**params | {"consistency": "pairs"})
    return getattr(skweak_pairs, name)(**params)
