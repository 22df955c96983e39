"""Do the four lines from a file to a report work, and are its figures right?"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from benchmarks.accuracy.encoders import N_ANSWERS, voted_images
from benchmarks.accuracy.people import others
from benchmarks.data import people
from benchmarks.report import print_comparison, print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    Pairwise,
    SameClassClassifier,
)
from skweak_pairs.encoders import ImageEncoder, TextEncoder
from skweak_pairs.io import read_pairs
from skweak_pairs.report import evaluate


def from_a_file(model, items, index, y, raters=None):
    """Save choices as a person would, and give the report on them."""
    table = pd.DataFrame(np.asarray(items)[index], columns=["left", "right"])
    table["winner"] = np.array(["tie", "right", "left"])[np.sign(y).astype(int)]
    table["worker"] = "anyone" if raters is None else raters
    with TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "choices.csv"), index=False)
        names = {"first": "left", "second": "right", "rater": "worker"}
        return evaluate(model, *read_pairs(path, answer="winner", **names))


def ordered_rightly(scores: np.ndarray, y: np.ndarray) -> float:
    return np.mean((np.sign(np.diff(scores)[:, 0]) == np.sign(y))[y != 0])


def summarise(found: list[dict[str, float]]) -> None:
    for what, values in pd.DataFrame(found).items():
        spread = f"{values.min():.3f} to {values.max():.3f}"
        print_figure(f"{what} ({spread})", values.mean())


def movies(folder: str, seeds: range) -> None:
    """From a CSV file of 1,000 choices of reviews, with 30% of the reviews held out."""
    study, found, compared = people.load(folder, "movie"), [], []
    texts, index = study.items.text, study.pairs.index
    model = make_pipeline(Pairwise(TextEncoder()), BradleyTerryClassifier(prior=0.4))
    features = TextEncoder().fit_transform(texts)
    for split in map(study.split, seeds):
        train, test = split[1][:N_ANSWERS], split[2]
        y, raters = study.y[train], study.pairs.raters[train]
        report = from_a_file(model, texts, index[train], y, raters)
        scores = report.model.decision_function(texts)
        compared.append(
            {"ours": study.quality(scores, split)}
            | others(study, features, split, train)
        )
        truth = ordered_rightly(scores[index[test]], study.y[test])
        found.append(
            {
                "agreement, reported": report.agreement.accuracy,
                "agreement, on the held-out reviews": truth,
                "size of their difference": abs(report.agreement.accuracy - truth),
                "baseline, reported": report.baseline.accuracy,
            }
        )
    print_comparison("AUC", pd.DataFrame(compared).to_dict("list"))
    summarise(found)


def photos(folder: str, seeds: range) -> None:
    """From a folder of CIFAR-10 files, and 1,000 choices of the likelier animal.

    Each choice compares one vote on each image, drawn from people's votes.
    """
    (pixels, classes, shares), found = voted_images(folder, "cifar10"), []
    is_animal = np.isin(np.arange(10), range(2, 8))
    names = np.array([f"{n}.png" for n in range(len(pixels))])
    with TemporaryDirectory() as root:
        for name, image in zip(names, pixels, strict=True):
            Image.fromarray(image).save(Path(root, name))
        encoder = Pairwise(ImageEncoder(root=root))
        model = make_pipeline(encoder, BradleyTerryClassifier(prior=0.6))
        for seed in seeds:
            rng = np.random.default_rng(seed)
            test, train = np.split(rng.permutation(len(names)), [180])
            index = rng.choice(train, (N_ANSWERS, 2)), rng.choice(test, (5000, 2))
            votes = (rng.random(i.shape) < (shares @ is_animal)[i] for i in index)
            y, y_test = (np.diff(1.0 * vote)[:, 0] for vote in votes)
            report = from_a_file(model, names, index[0], y)
            scores = report.model.decision_function(names)
            truth = is_animal[classes[test]]
            found.append(
                {
                    "accuracy": report.model.score(names[test], truth),
                    "agreement, reported": report.agreement.accuracy,
                    "agreement, on the held-out images": ordered_rightly(
                        scores[index[1]], y_test
                    ),
                }
            )
    summarise(found)


def _crowd(kind: str, n_items: int, n_pairs: int, rng: np.random.Generator):
    """Give pairs of items whose worth lies partly in what only raters see."""
    items = rng.normal(size=(n_items, 20))
    worths = items[:, :4].sum(axis=1) + rng.normal(size=n_items)
    index = rng.integers(n_items, size=(n_pairs, 2))
    if n_items == 2 * n_pairs:
        index = np.arange(n_items).reshape(-1, 2)
    seen = worths[index] + rng.normal(size=index.shape)
    y = {
        "winners": np.sign(np.diff(seen)[:, 0]),
        "ratings": np.round(2 * np.diff(expit(2 * seen))[:, 0]) / 2,
        "same or different": 1.0 * ((seen[:, 0] > 0) == (seen[:, 1] > 0)),
    }[kind]
    # Calibrated ratings are the chances of a class, and winners have a consensus.
    drawn = rng.logistic(size=n_items) < 2 * (worths + rng.normal(size=n_items))
    return Pairs(items, index), y, drawn if kind == "ratings" else worths > 0


def coverage(folder: str, seeds: range) -> None:
    """The report's figures for 600 simulated answers, against those on new items."""
    models = {
        "winners": BradleyTerryClassifier(prior=0.5),
        "ratings": ConfidenceMatchingClassifier(prior=0.5),
        "same or different": SameClassClassifier(2),
    }
    for kind, model in models.items():
        for n_items in (100, 1200):
            found = []
            for seed in seeds:
                rng = np.random.default_rng(seed)
                report = evaluate(model, *_crowd(kind, n_items, 600, rng)[:2])
                new, y, classes = _crowd(kind, 20_000, 10_000, rng)
                scores = report.model.decision_function(new.items)
                truths = {"agreement": ordered_rightly(scores[new.index], y)}
                if kind == "same or different":
                    sides = scores[new.index] > 0
                    truths["agreement"] = np.mean((sides[:, 0] == sides[:, 1]) == y)
                elif report.accuracy:
                    truths["accuracy"] = np.mean((scores > 0) == classes)
                found.append({})
                for name, truth in truths.items():
                    estimate, low, high = getattr(report, name)
                    what = f"{kind}, {n_items} items: {name}"
                    found[-1][f"{what}, error"] = estimate - truth
                    found[-1][f"{what}, covered"] = 1.0 * (low <= truth <= high)
            summarise(found)
