"""The whole fit on trees, beside LightGBM on the true labels of the same items."""

from functools import partial

from benchmarks.data.trials import draw
from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import (
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    SconfClassifier,
)

MOST_TIME = 8
METHODS = {
    "Matching": (ConfidenceMatchingClassifier, "difference"),
    "Sconf": (partial(SconfClassifier, positive_class="minority"), "similarity"),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
}


def adult(folder: str, repeats: range) -> None:
    """Time each method on exact answers, with the prior estimated and given."""
    from lightgbm import LGBMClassifier

    trial = draw(folder, "adult", "boosted", 0)
    texts = trial.items.select_dtypes(exclude="number")
    table = trial.items.astype(dict.fromkeys(texts, "category"))
    baseline = LGBMClassifier(n_jobs=1, verbose=-1)
    models, fits = {}, {"labels": partial(baseline.fit, table, trial.labels)}
    for method, (make, signal) in METHODS.items():
        for how, prior in (("estimated", "auto"), ("given", trial.prior)):
            name = f"{method}, prior {how}"
            models[name] = make(backbone="trees", prior=prior, random_state=0)
            given = trial.confidences(signal)
            fits[name] = partial(models[name].fit, trial.pairs, given)
    seconds = cpu_seconds(fits, repeats)

    print_figure("Adult, LGBMClassifier: CPU seconds", seconds["labels"])
    test = trial.X_test.astype(dict.fromkeys(texts, "category"))
    print_figure("Adult, LGBMClassifier: accuracy", baseline.score(test, trial.y_test))
    for name, model in models.items():
        ratio = seconds[name] / seconds["labels"]
        print_figure(f"Adult, {name}: time ratio", ratio, high=MOST_TIME)
        print_figure(f"Adult, {name}: accuracy", trial.accuracy(model))
