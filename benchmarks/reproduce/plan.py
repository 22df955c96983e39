"""From the protocol files to the description of each run.

A paper's file holds its ``settings``, ``rules`` that change them wherever a cell
matches, and ``tables``. A table has a cell for each of its ``datasets``, each row of
its ``grid`` (a list of products) and each of its ``columns``, by default the file's.
What a row or column sets wins over the rules.

The settings are the backbones' and signals' parameters of the same names, and:

==================  ==================================================================
``network``         "MLP" or "ResNet"; an MLP with no hidden layer is a linear model
``n_rates``         how many equal stages, each at a tenth of the last learning rate
``teacher``         where the teacher's network differs from the learner's
``draw``            the ``kind`` of `sample_pairs`
``large_share``     the share of pairs that differ by over 0.5, per min(P, 1 - P)
``unit_range``      divide the features by their largest value
``spread``          use `PosteriorSpreader`
``shift``           shift the teacher's posteriors to the pairs' prior
``defaults``        train with the package's defaults, on the same pairs
``estimate_prior``  do not tell the classifier the prior
==================  ==================================================================
"""

import csv
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

Settings = dict[str, Any]

HERE = Path(__file__).parent
PAPERS = ("crcr", "sconf", "confdiff")

_PAIR_KEYS = ("n_pairs", "prior", "draw", "replace", "large_share", "unit_range")
_TRAINING_KEYS = (
    "network",
    "normalize",
    "max_epochs",
    "batch_size",
    "learning_rate",
    "weight_decay",
    "n_rates",
)
_SHAPE_KEYS = {"MLP": ("hidden_layer_sizes", "batch_norm"), "ResNet": ("depth",)}


@dataclass(frozen=True)
class Table:
    """One table or figure."""

    name: str
    paper: str
    title: str
    datasets: list[str]
    grid: list[dict[str, list[Any]]]
    columns: dict[str, Settings]
    plot: Settings | None = None

    def rows(self) -> list[Settings]:
        """List the points of the grid, in order."""
        return [
            dict(zip(axes, values, strict=True))
            for axes in self.grid
            for values in product(*axes.values())
        ]

    def cell(self, dataset: str, row: Settings, column: str) -> "Cell":
        """Give the cell at one row and column of a data set's block."""
        place = {"paper": self.paper, "table": self.name, "dataset": dataset}
        return Cell(place | row | {"column": column}, self.columns[column])

    def cells(self) -> Iterator["Cell"]:
        """Go through every cell."""
        for place in product(self.datasets, self.rows(), self.columns):
            yield self.cell(*place)


@dataclass(frozen=True)
class Cell:
    """A place in a table, and what its column changes."""

    place: Settings
    changes: Settings

    def settings(self) -> Settings:
        """Apply the paper's rules."""
        protocol, own = read_protocol(self.place["paper"]), self.place | self.changes
        settings = dict(protocol["settings"])
        for rule in protocol["rules"]:
            if matches(own, rule["where"]):
                settings |= rule["set"]
        return settings | own

    def run(self) -> Settings:
        """Describe the computation by only what affects it.

        Cells that are the same computation thus share their results.
        """
        settings = self.settings()
        method = _method(settings["method"])
        target = method["target"].replace("signal", settings["signal"])
        run = _pick(settings, ("paper", "dataset", *_PAIR_KEYS)) | {"target": target}
        if target == "labels":
            run.pop("large_share", None)
        elif run.get("draw") != "pcomp":
            run["signal"] = _signal(settings)
        return run | _learner(settings, method)

    def published(self) -> dict[str, str] | None:
        """Find the paper's ``mean`` and, where it was copied, ``deviation``."""
        settings = self.settings() | self.place
        for where, figures in _read_published(self.place["paper"]):
            if matches(settings, where):
                return figures
        return None


def is_own(name: str) -> bool:
    """Whether a method or a classifier is a user's, named by its import path."""
    return ":" in name


def _method(name: str) -> Settings:
    methods = read_protocol("methods")
    return methods["Own"] | {"classifier": name} if is_own(name) else methods[name]


def _pick(settings: Settings, keys: tuple[str, ...]) -> Settings:
    return {key: settings[key] for key in keys if key in settings}


def _network(settings: Settings) -> Settings:
    return _pick(settings, _TRAINING_KEYS + _SHAPE_KEYS[settings["network"]])


def _signal(settings: Settings) -> Settings:
    signal = _pick(settings, ("spread", "shift"))
    if settings.get("noise") and settings.get("noise_ratio", 1):
        signal |= _pick(settings, ("noise", "noise_ratio"))
    if not settings["dataset"].startswith("gaussian"):
        signal["teacher"] = _network(settings | settings["teacher"])
    return signal


def _learner(settings: Settings, method: Settings) -> Settings:
    if not settings.get("defaults"):
        params = method.get("params", {}) | _pick(settings, method.get("takes", ()))
        classifier, backbone = method["classifier"], _network(settings)
        learner = {"classifier": classifier, "params": params, "backbone": backbone}
    else:
        kind = "mlp" if settings["hidden_layer_sizes"] else "linear"
        learner = {
            "classifier": method.get("default", method["classifier"]),
            "backbone": "resnet18" if settings["network"] == "ResNet" else kind,
        }
    if method["target"] == "labels":
        return learner
    return learner | _pick(settings, ("estimate_prior",))


def matches(settings: Mapping[str, Any], where: Mapping[str, Any]) -> bool:
    """Whether each setting in `where` has the value, or one of the values, given."""
    return all(
        settings.get(key) in (wanted if isinstance(wanted, list) else [wanted])
        for key, wanted in where.items()
    )


def parse_value(text: str) -> float | str:
    """Read a setting that was typed as text."""
    try:
        return float(text)
    except ValueError:
        return text


@cache
def read_protocol(name: str) -> Settings:
    """Read one file of ``protocols/``."""
    return tomllib.loads((HERE / "protocols" / f"{name}.toml").read_text("utf-8"))


@cache
def _read_published(paper: str) -> list[tuple[Settings, dict[str, str]]]:
    entries = []
    with open(HERE / "published" / f"{paper}.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            figures = {key: row.pop(key) for key in ("mean", "deviation") if key in row}
            entries.append(({key: parse_value(row[key]) for key in row}, figures))
    return entries


def read_tables() -> dict[str, Table]:
    """Read the papers' tables, then the checks that look into their gaps."""
    tables = {}
    for file in (*PAPERS, "checks"):
        protocol = read_protocol(file)
        shared = {"paper": file, "columns": protocol.get("columns")}
        for name, fields in protocol["tables"].items():
            tables[name] = Table(name=name, **(shared | fields))
    return tables
