"""The one flow by which every classifier trains on answers."""

from dataclasses import replace
from typing import cast

import numpy as np

from .._pairs import Rows
from ..backbones._base import Backbone
from ..backbones._problem import Problem
from .answer_model import AnswerModel, Fitted, Method
from .cross_fitting import cross_fit, linear_pilot
from .fitting import POOR_R2, fit_backbone, linear_view
from .graded import GradedAnswers
from .labels import learn_labels
from .same_class import SameClassAnswers
from .winners import WinnerAnswers

_MODELS: dict[str, type[AnswerModel]] = {
    "graded": GradedAnswers,
    "winners": WinnerAnswers,
    "classes": SameClassAnswers,
}


def train(
    method: Method, backbone: Backbone, given: Problem, labels: Rows | None
) -> Fitted:
    """Learn from the answers as `given`, and then from any labels."""
    model = _MODELS[method.kind.family](method, backbone, given)
    model = learn_raters(model) if model.needs_pilot else model
    prior = model.settle_prior()
    fit = prior.fit or fit_backbone(model.backbone, model.problem(prior.value))
    link = model.calibrate(fit, prior.value)
    fitted = Fitted(model, fit, link, prior).named_as_stated()
    return learn_labels(fitted, labels) if labels else fitted


def count_classes(method: Method, backbone: Backbone, given: Problem, most: int) -> int:
    """Count the classes of a pilot with some to spare. `method` has the least."""
    share = np.average(given.rows.y, weights=given.rows.weights)
    tried = int(min(max(1.5 / max(share, 0.05), method.n_classes) + 2, most))
    while True:
        spare = SameClassAnswers(method._replace(n_classes=tried), backbone, given)
        found = cast(SameClassAnswers, learn_raters(spare)).n_classes_found()
        if found <= 0.8 * tried or tried == most:
            return max(found, method.n_classes)
        tried = min(2 * tried, most)


def learn_raters(model: AnswerModel) -> AnswerModel:
    """Alternate between scoring held-out answers and fitting the raters to the scores.

    A linear pilot serves whatever the classifier, so the candidates of a search share
    their raters. Only if that explains little does the backbone have a turn.
    """
    rounds: list[AnswerModel] = []
    backbone = model.backbone
    items = linear_view(backbone, model.given) if model.most_rounds else None
    while items is not None and len(rounds) < model.most_rounds:
        problem = replace(model.pilot_problem(), items=items)
        rounds.append(model := cross_fit(model, *linear_pilot(problem)))
        if model.is_settled:
            break
    model = max(rounds, key=lambda found: found.r2, default=model)
    if backbone._is_flexible and model.r2 < POOR_R2:
        backbone = backbone._chosen(model.pilot_problem())
    if rounds and (model.r2 >= POOR_R2 or not backbone._is_flexible):
        return model
    for found in (model, *rounds):
        found.backbone = backbone  # a second choice would only cost time
    rounds.append(model := cross_fit(model, backbone, model.pilot_problem()))
    if not (model.most_rounds or model.is_settled):  # it was misled by a false lean
        return cross_fit(model, backbone, model.pilot_problem())
    return max(rounds, key=lambda found: found.r2)
