"""Which pretrained model should each encoder use by default?"""

import time

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.data import local, people
from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier, Pairs
from skweak_pairs.encoders import ImageEncoder, TextEncoder

TEXT_MODELS = (
    "intfloat/e5-small-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
IMAGE_MODELS = (
    "facebook/dinov2-small",
    "microsoft/resnet-50",
    "google/vit-base-patch16-224",
)
N_ANSWERS, N_IMAGES = 1000, 600


def encode(encoder, items, what: str) -> np.ndarray:
    encoder.fit()
    start = time.process_time()
    features = encoder.transform(items)
    each = 1000 * (time.process_time() - start) / len(items)
    print_figure(f"{what}: CPU ms for each", each)
    return features


def texts(folder: str, seeds: range) -> None:
    """Bradley-Terry on 1,000 of people's choices, by the AUC on held-out texts."""
    encoders = {name.split("/")[1]: TextEncoder(name) for name in TEXT_MODELS}
    encoders["e5-small-v2 with no prefix"] = TextEncoder(TEXT_MODELS[0], prefix="")
    for data in ("movie", "humour"):
        study = people.load(folder, data)
        labels = study.items.y.to_numpy()
        for name, encoder in encoders.items():
            features = encode(encoder, study.items.text, f"{data}, {name}")
            pairs = Pairs(features, study.pairs.index, raters=study.pairs.raters)
            found = []
            for seed in seeds:
                held_out, train, _ = study.split(seed)
                train, test = train[:N_ANSWERS], held_out & ~np.isnan(labels)
                model = BradleyTerryClassifier().fit(pairs[train], study.y[train])
                scores = model.decision_function(features[test])
                found.append(roc_auc_score(labels[test], scores))
            print_figure(
                f"{data}, {name}: AUC (sd {np.std(found):.3f})", np.mean(found)
            )


def voted_images(folder: str, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the first test images, their classes, and the shares of people's votes."""
    path = local.locate(name, folder)
    read = (
        local._read_debian_fashion if path.is_dir() else lambda: local._read_npz(path)
    )
    images, classes, is_test = read()
    with np.load(f"{folder}/{name}_votes.npz") as file:
        votes = file["votes"][:N_IMAGES]
    rows = np.flatnonzero(is_test)[:N_IMAGES]
    return images[rows], classes[rows], votes / votes.sum(axis=1, keepdims=True)


def images(folder: str, seeds: range) -> None:
    """Matching on 1,000 differences of people's votes, by the held-out accuracy.

    Each seed makes five of the ten classes positive.
    """
    for data in ("cifar10", "fashion_mnist"):
        pixels, classes, shares = voted_images(folder, data)
        for name in IMAGE_MODELS:
            features = encode(ImageEncoder(name), pixels, f"{data}, {name}")
            found = [accuracy(features, classes, shares, seed) for seed in seeds]
            what = f"{data}, {name}: accuracy (sd {np.std(found):.3f})"
            print_figure(what, np.mean(found))


def accuracy(features, classes, shares, seed: int) -> float:
    rng = np.random.default_rng(seed)
    is_positive = rng.permutation(10) < 5
    test, train = np.split(rng.permutation(len(features)), [int(0.3 * len(features))])
    index = rng.choice(train, (N_ANSWERS, 2))
    differences = np.diff((shares @ is_positive)[index])[:, 0]
    model = ConfidenceMatchingClassifier().fit(Pairs(features, index), differences)
    return model.score(features[test], is_positive[classes[test]])
