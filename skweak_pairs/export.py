"""Turning a fitted classifier into a model that is served without this package."""

import pickle
from io import BytesIO
from operator import itemgetter, methodcaller
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from ._pairs import name_columns
from ._unwrap import earlier_steps, final_step
from .classifiers import BackboneClassifier
from .encoders import TextEncoder
from .preprocessing import Pairwise

__all__ = ["to_lightgbm", "to_sklearn", "to_torch"]


def to_sklearn(estimator: Any) -> LogisticRegression | Pipeline:
    """Give a model with the linear or kernel backbone as plain scikit-learn objects.

    Parameters
    ----------
    estimator : fitted classifier, or a Pipeline or search that ends in one
        Its backbone must be linear or a kernel.

    Returns
    -------
    LogisticRegression or Pipeline
        Fitted, and giving the same classes and probabilities for the same single items.
        A Pipeline has copies of the earlier steps, taken out of their `Pairwise`, a
        step that flattens the items if they are images, and a kernel's own steps. A
        :class:`~skweak_pairs.encoders.TextEncoder` becomes steps that hold its weights,
        and need only sentence-transformers.

    Raises
    ------
    ValueError
        If a step could not be loaded elsewhere, as with a lambda, a function from the
        running script or notebook, or another object of this package.

    Examples
    --------
    >>> from skweak_pairs import SupervisedClassifier
    >>> plain = to_sklearn(SupervisedClassifier().fit([[0.0], [1.0]], ["no", "yes"]))
    >>> plain, plain.predict([[2.0]]).tolist()
    (LogisticRegression(), ['yes'])
    """
    classifier = _classifier_in(estimator, "to_sklearn")
    own_steps, coef, intercept = classifier._standalone()
    plain, link = LogisticRegression(), classifier._link
    plain.coef_, plain.intercept_ = link.scale * coef[link.order], link(intercept)
    plain.classes_, plain.n_features_in_ = classifier.classes_.copy(), coef.shape[1]
    plain.n_iter_ = np.array([classifier.n_iter_])
    first = own_steps[0][1] if own_steps else plain
    if hasattr(classifier, "feature_names_in_"):
        first.feature_names_in_ = classifier.feature_names_in_.copy()

    steps = [(n, _portable(s, f"The step {n!r}")) for n, s in earlier_steps(estimator)]
    if len(classifier._item_shape) > 1:
        flatten = methodcaller("reshape", -1, classifier.n_features_in_)
        steps.append(("flatten", FunctionTransformer(flatten)))
    steps = [*steps, *own_steps, ("logisticregression", plain)]
    if len(dict(steps)) < len(steps):  # nested Pipelines have used a name twice
        steps = [(f"{name}-{n}", step) for n, (name, step) in enumerate(steps, 1)]
    return Pipeline(steps) if len(steps) > 1 else plain


def to_lightgbm(estimator: Any) -> Any:
    """Give a model with the trees backbone as a plain LightGBM booster.

    The booster cannot hold a Pipeline's earlier steps. If there are any, export
    ``model[-1]`` and apply them yourself. LightGBM's own rules for input apply. Columns
    that held texts or categories must have pandas' ``category`` type, and a spelling
    that `fit` did not see counts as missing. Images must be flattened, and an array of
    integers beyond 16 million converted to float64.

    Parameters
    ----------
    estimator : fitted classifier, or a Pipeline or search that ends in one
        Its backbone must be "trees" or a :class:`~skweak_pairs.backbones.BoostedTrees`.

    Returns
    -------
    lightgbm.Booster
        Its ``predict`` gives the positive class's probability, of shape (n_items,), or
        that of each of several, (n_items, n_classes), in the order of ``classes_``.

    Examples
    --------
    >>> import pytest
    >>> _ = pytest.importorskip("lightgbm")
    >>> from skweak_pairs import SupervisedClassifier
    >>> model = SupervisedClassifier(backbone="trees").fit([[0], [1]] * 50, [0, 1] * 50)
    >>> to_lightgbm(model).predict([[0], [1]]).round()
    array([0., 1.])
    """
    return _standalone(estimator, "to_lightgbm")


def to_torch(estimator: Any) -> Any:
    """Give a model with a network backbone as a plain torch module.

    The module cannot hold a Pipeline's earlier steps. If there are any, export
    ``model[-1]`` and apply them yourself. It standardises the items and calibrates the
    scores. All its parts are torch's own, except the classes of a module of yours,
    which must come from a file that can be imported, and not from the running script.

    Parameters
    ----------
    estimator : fitted classifier, or a Pipeline or search that ends in one
        Its backbone must be a network.

    Returns
    -------
    torch.nn.Module
        A frozen copy on the CPU, in evaluation mode. It maps a float32 tensor of items,
        laid out and scaled as in `fit`, to what `decision_function` gives: log-odds of
        shape (n_items,), or for more than two classes logits, (n_items, n_classes).

    Examples
    --------
    >>> import pytest
    >>> torch, _ = pytest.importorskip("torch"), pytest.importorskip("skorch")
    >>> from skweak_pairs import SupervisedClassifier
    >>> model = SupervisedClassifier(backbone="mlp").fit([[0], [1]] * 50, [0, 1] * 50)
    >>> to_torch(model)(torch.tensor([[0.0], [1.0]])).sigmoid().round()
    tensor([0., 1.])
    """
    return _portable(_standalone(estimator, "to_torch"), "The network")


def _classifier_in(estimator: Any, exporter: str) -> Any:
    classifier = final_step(estimator)
    if not isinstance(classifier, BackboneClassifier):
        raise TypeError(
            f"{exporter} takes a classifier of skweak_pairs, or a Pipeline or search "
            f"that ends in one; got {type(classifier).__name__}. If that wraps such a "
            "classifier, pass the fitted one inside it."
        )
    classifier._check_has_classes()
    backbone = classifier.backbone_
    if backbone._exporter != exporter:
        raise ValueError(
            f"{exporter} cannot express a model whose backbone is "
            f"{type(backbone).__name__}. Use {backbone._exporter}."
        )
    for column, code, _ in classifier._gap_codes:
        raise ValueError(
            f"{exporter} cannot express that {code:.10g} marks a gap in "
            f"{name_columns([column], classifier._columns)}. Fit again after Pairwise("
            f"SimpleImputer(missing_values={code:.10g}, add_indicator=True)), which "
            "does the same in a step of its own."
        )
    return classifier


def _standalone(estimator: Any, exporter: str) -> Any:
    classifier = _classifier_in(estimator, exporter)
    if names := [name for name, _ in earlier_steps(estimator)]:
        raise ValueError(
            f"{exporter} cannot hold the Pipeline's earlier steps, {names}. Export the "
            "classifier alone, as model[-1], and apply those steps to the items first. "
            "Each Pairwise holds its fitted step as transformer_."
        )
    return classifier._standalone()


class _Exporter(pickle.Pickler):
    """Takes off our wrappers, however deep, and refuses what only loads here."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, Pairwise) and hasattr(part, "transformer_"):
            return itemgetter(0), ([part.transformer_],)
        if isinstance(part, FrozenEstimator):
            return itemgetter(0), ([part.estimator],)
        if isinstance(part, TextEncoder):
            # A ColumnTransformer also keeps its steps as they were before the fit.
            plain = part._standalone() if hasattr(part, "revision_") else "passthrough"
            return itemgetter(0), ([plain],)
        if isinstance(part, type | FunctionType):
            name, home = part.__qualname__, str(part.__module__).partition(".")[0]
            if home == "skweak_pairs":
                raise pickle.PicklingError(
                    f"{name} needs skweak_pairs. Replace it with a scikit-learn "
                    "object, or export the classifier alone, as model[-1]."
                )
            if home in ("__main__", "__mp_main__") or "<" in name:
                raise pickle.PicklingError(
                    f"{name} exists only in this program. Define it at the top level "
                    "of a module that the server can import too, and fit again."
                )
        return NotImplemented


def _portable(part: Any, what: str) -> Any:
    """Give a copy that another program could load, by saving and loading it."""
    try:
        _Exporter(saved := BytesIO()).dump(part)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(f"{what} could not be loaded elsewhere: {error}") from error
    return pickle.loads(saved.getbuffer())
