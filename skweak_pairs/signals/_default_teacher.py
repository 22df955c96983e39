"""The default teacher: logistic regression on items as they come."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from .._utils import frame_arrays, is_frame, item_rank


def default_teacher(items: Any) -> Pipeline:
    """Describe a logistic regression that converges on `items` in any units."""
    if is_frame(items):
        steps = [_table_encoder(items)]
    elif item_rank(items) > 1:
        steps = [FunctionTransformer(flatten_images), StandardScaler()]
    elif isinstance(next(iter(items), None), str):
        raise ValueError(
            "The default teacher does not read texts. Pass one that does, such as "
            "estimator=make_pipeline(TfidfVectorizer(), LogisticRegression())."
        )
    else:
        steps = [StandardScaler(with_mean=not sparse.issparse(items))]
    return make_pipeline(*steps, LogisticRegression(max_iter=2000))


def _table_encoder(frame: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    numeric = np.array([column.dtype.kind in "biuf" for column in frame_arrays(frame)])
    if numeric.all():
        return numbers
    categories = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=100)
    return make_column_transformer((numbers, numeric), (categories, ~numeric))


def flatten_images(images: Any) -> NDArray[Any]:
    """Make each image a row."""
    return np.reshape(images, (len(images), -1))
