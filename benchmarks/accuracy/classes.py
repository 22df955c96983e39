"""SameClassClassifier, beside true labels and what a user would write without it.

The part on metric learning needs metric-learn, whose release 0.7 works with
scikit-learn 1.6 but not the newest.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from benchmarks.data import class_tasks
from benchmarks.data.class_tasks import ClassTask
from benchmarks.linear import LinearMatching
from benchmarks.report import print_comparison, print_figure, print_spread
from skweak_pairs import SameClassClassifier, SupervisedClassifier

DIGITS = {"optdigits": "linear", "pendigits": "mlp", "mnist": "mlp"}
# The classes that count as positive.
TWO_CLASSES = dict.fromkeys(["spambase", "magic", "phoneme"], (1,)) | dict.fromkeys(
    ["optdigits", "pendigits", "usps"], (0, 2, 4, 6, 8)
)
Method = Callable[[ClassTask, int], np.ndarray]


def from_answers(task: ClassTask, seed: int, backbone: str = "auto") -> np.ndarray:
    model = SameClassClassifier(task.n_classes, backbone=backbone, random_state=seed)
    return model.fit(task.pairs, task.y).predict(task.X_test)


def from_labels(task: ClassTask, seed: int, backbone: str = "auto") -> np.ndarray:
    model = SupervisedClassifier(backbone=backbone, random_state=seed)
    return model.fit(*task.labelled).predict(task.X_test)


def by_matching(task: ClassTask, seed: int) -> np.ndarray:
    """Give matching the true prior, which SameClassClassifier has no use for."""
    model = LinearMatching(signal="similarity", prior=task.classes.mean())
    return model.fit(task.pairs, task.y).predict(task.X_test)


def by_k_means(task: ClassTask, seed: int, embed: Callable = np.asarray) -> np.ndarray:
    model = KMeans(task.n_classes, n_init=10, random_state=seed)
    X, X_test = (embed(X.reshape(len(X), -1)) for X in (task.labelled[0], task.X_test))
    return model.fit(X).predict(X_test)


def by_metric(task: ClassTask, seed: int, learn: Callable) -> np.ndarray:
    """Learn a distance on at most 50 principal components, and cluster under it."""
    items = task.pairs.items.reshape(len(task.pairs.items), -1).astype(float)
    pca = PCA(min(50, items.shape[1]), random_state=seed)
    components = pca.fit(items[np.unique(task.pairs.index)]).transform(items)
    metric = learn(components[task.pairs.index], 2 * task.y.astype(int) - 1)
    return by_k_means(task, seed, lambda X: metric.transform(pca.transform(X)))


def accuracies(method: Method, tasks: list[ClassTask]) -> list[float]:
    return [task.accuracy(method(task, seed)) for seed, task in enumerate(tasks)]


def accuracy(method: Method, tasks: list[ClassTask]) -> float:
    return np.mean(accuracies(method, tasks))


def photo_tasks(folder: str, seeds: range) -> dict[str, list[ClassTask]]:
    makers = {
        "Dogs": partial(class_tasks.photos, "dogs"),
        "Dogs with clusters": partial(class_tasks.photos, "dogs", clusters=True),
        "Birds": partial(class_tasks.photos, "birds"),
    }
    return {name: [make(folder, s) for s in seeds] for name, make in makers.items()}


def digit_tasks(folder: str, name: str, seeds: range) -> list[ClassTask]:
    return [class_tasks.from_file(folder, name, seed, 20_000) for seed in seeds]


def dogs(folder: str, seeds: range) -> None:
    """People's answers about dogs and birds, beside true labels and k-means."""
    methods = {
        "answers": partial(from_answers, backbone="best"),
        "k-means": by_k_means,
        "true labels": from_labels,
    }
    for name, tasks in photo_tasks(folder, seeds).items():
        print_comparison(name, {k: accuracies(m, tasks) for k, m in methods.items()})


def digits(folder: str, seeds: range) -> None:
    """20,000 exact answers about ten digits."""
    for name, main_backbone in DIGITS.items():
        tasks = digit_tasks(folder, name, seeds)
        print_figure(f"{name}: k-means", accuracy(by_k_means, tasks))
        for backbone in (main_backbone, "trees"):
            labels = accuracy(partial(from_labels, backbone=backbone), tasks)
            answers = accuracy(partial(from_answers, backbone=backbone), tasks)
            least = labels - 0.03 if backbone == main_backbone else None
            print_figure(f"{name}, {backbone}: true labels", labels)
            print_figure(f"{name}, {backbone}: answers", answers, least)


def metric_learning(folder: str, seeds: range) -> None:
    """Learning a distance from the same answers, and clustering under it."""
    from metric_learn import ITML, MMC

    def itml(pairs: np.ndarray, y: np.ndarray) -> ITML:
        # It would take these bounds from all pairs of items. And it visits each
        # pair in Python, so it gets 30 rounds instead of 1,000.
        bounds = np.percentile(np.linalg.norm(np.diff(pairs, axis=1), axis=2), [5, 95])
        return ITML(max_iter=30).fit(pairs, y, bounds)

    warnings.filterwarnings("ignore", ".*force_all_finite")
    for name, tasks in photo_tasks(folder, seeds).items():
        for what, learn in {"ITML": itml, "MMC": MMC().fit}.items():
            found = accuracies(partial(by_metric, learn=learn), tasks)
            print_spread(f"{name}: {what}, then k-means", found)


def two_classes(folder: str, seeds: range) -> None:
    """Two classes, beside matching with the true prior."""
    for name, positive in TWO_CLASSES.items():
        with np.load(f"{folder}/{name}.npz") as file:
            X, classes = file["X"], 1 * np.isin(file["y"], positive)
        X = X.reshape(len(X), -1)
        for wrong in (0, 0.15):
            tasks = [class_tasks.answered(X, classes, s, 3000, wrong) for s in seeds]
            what, matching = f"{name}, {wrong:.0%} wrong", accuracy(by_matching, tasks)
            answers = accuracy(from_answers, tasks)
            print_figure(f"{what}: matching", matching)
            print_figure(f"{what}: SameClassClassifier", answers, matching - 0.01)


def counting(folder: str, seeds: range) -> None:
    """How often the default finds the number of classes, and how sure it is."""
    makers = {f"{n} classes": partial(class_tasks.blobs, n) for n in (2, 3, 4, 6, 8)}
    makers["Dogs"] = partial(class_tasks.photos, "dogs", folder)
    makers["Optdigits"] = partial(
        class_tasks.from_file, folder, "optdigits", n_pairs=5000
    )
    for name, make in makers.items():
        found = []
        for task in map(make, range(100, 100 + 2 * len(seeds))):
            model = SameClassClassifier().fit(task.pairs, task.y)
            chances = model.predict_proba(task.X_test)
            excess = chances.max(axis=1).mean() - task.accuracy(chances.argmax(axis=1))
            found.append([model.n_classes_ == task.n_classes, excess])
        is_right, excess = np.mean(found, axis=0)
        print_figure(f"{name}: share with the right number", is_right, 0.8)
        print_figure(f"{name}: mean confidence less accuracy", excess, -0.05, 0.05)


def many_classes(folder: str, seeds: range) -> None:
    """Gaussian classes and 20,000 exact answers, of which ever fewer are "same"."""
    for n_classes in (10, 20, 30):
        tasks = [class_tasks.separate_blobs(n_classes, seed) for seed in seeds]
        print_figure(f"{n_classes} classes: answers", accuracy(from_answers, tasks))
        print_figure(f"{n_classes} classes: true labels", accuracy(from_labels, tasks))
