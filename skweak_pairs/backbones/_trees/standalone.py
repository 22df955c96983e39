"""Writing calibration and categories into a booster, by editing LightGBM's text."""

import re
from typing import Any

import numpy as np

from ..._utils import Positions
from .._base import ExportSpec
from .categories import Categories

Fields = dict[str, str]

_WORD = 32  # a set of categories is stored as the bits of such words
_IS_CATEGORICAL = 1  # a bit of a split's decision_type
_ONE_LEAF = "num_leaves=1\nnum_cat=0\nleaf_value=0\nleaf_count=1\ninternal_value="


def standalone_booster(
    booster: Any, base_score: float, categories: Categories, spec: ExportSpec
) -> Any:
    """Give a booster that predicts probabilities from a frame's own categories."""
    import lightgbm

    text = booster.model_to_string().partition("end of trees")[0]
    header, *trees = map(_fields, re.split(r"^Tree=\d+$", text, flags=re.MULTILINE))
    n_outputs = int(header["num_class"])
    several = f"multiclass num_class:{n_outputs}"
    header["objective"] = several if n_outputs > 1 else "binary sigmoid:1"
    # LightGBM separates names by spaces, and does not escape them in JSON.
    names = [re.sub(r'[\s"\\,:=\[\]{}]', "_", str(name)) for name in spec.columns]
    if names and all(names) and len(set(names)) == len(names):
        header["feature_names"] = " ".join(names)
    del header["tree_sizes"]  # in bytes, and optional

    # The constant is kept in a tree, and blank features grow none.
    trees = trees or [_fields(_ONE_LEAF) for _ in range(n_outputs)]
    order = np.arange(len(trees)).reshape(-1, n_outputs)[:, spec.order].ravel()
    trees = [trees[position] for position in order]
    codes = {column: np.array(list(of.values())) for column, of in categories.items()}
    for position, tree in enumerate(trees):
        shift = spec.scale * base_score + spec.offset if position < n_outputs else 0
        for name in ("leaf_value", "internal_value"):
            values = np.array(tree[name].split(), dtype=np.float64)
            tree[name] = _joined((spec.scale * values + shift).tolist())
        _give_each_spelling_a_code(tree, codes)

    sections = [f"Tree={n}\n{_text(tree)}\n" for n, tree in enumerate(trees)]
    text = "\n".join([f"tree\n{_text(header)}", *sections, "end of trees\n"])
    plain = lightgbm.Booster(model_str=text)
    listed = [_storable(list(of), spec.columns[j]) for j, of in categories.items()]
    plain.pandas_categorical = listed
    return plain


def _give_each_spelling_a_code(tree: Fields, codes: dict[int, Positions]) -> None:
    """Renumber the categories by position, as pandas will, where spellings shared."""
    if tree["num_cat"] == "0":
        return
    names = "split_feature", "decision_type", "cat_boundaries", "cat_threshold"
    features, kinds, edges, words = (list(map(int, tree[n].split())) for n in names)
    # The sets are stored in the order of their splits.
    columns = [f for f, k in zip(features, kinds, strict=True) if k & _IS_CATEGORICAL]
    new_edges, new_words = [0], []
    for column, start, end in zip(columns, edges, edges[1:], strict=False):
        stored = np.array(words[start:end], dtype="<u4").view(np.uint8)
        chosen = np.flatnonzero(np.unpackbits(stored, bitorder="little"))
        bits = np.trim_zeros(np.isin(codes[column], chosen), "b")
        bits = np.pad(bits, (0, _WORD - len(bits) % _WORD))
        new_words += np.packbits(bits, bitorder="little").view("<u4").tolist()
        new_edges.append(len(new_words))
    tree["cat_boundaries"] = _joined(new_edges)
    tree["cat_threshold"] = _joined(new_words)


def _storable(values: list[Any], column: Any) -> list[Any]:
    values = [v.item() if isinstance(v, np.generic) else v for v in values]
    for value in values:
        if not isinstance(value, str | int | float):
            raise ValueError(
                f"Column {column!r} has categories such as {value!r}, and a LightGBM "
                "model can store only texts and numbers. Convert them with "
                "column.cat.rename_categories(str), and fit again."
            )
    return values


def _fields(section: str) -> Fields:
    return dict(line.split("=", 1) for line in section.splitlines() if "=" in line)


def _text(fields: Fields) -> str:
    return "".join(f"{name}={value}\n" for name, value in fields.items())


def _joined(numbers: list[Any]) -> str:
    return " ".join(map(repr, numbers))
