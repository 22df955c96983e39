"""Confidence matching and the label-free estimate, with default parameters."""

import numpy as np

from benchmarks.data.trials import (
    PAIR_COUNTS,
    boosting,
    draw,
    five_point,
    logistic_regression,
    vote_trial,
)
from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from skweak_pairs import (
    CRCRClassifier,
    Pairs,
    SupervisedClassifier,
    orient,
)
from skweak_pairs.metrics import estimate_accuracy


def matched(trial, **params):
    model = LinearMatching(random_state=trial.seed, **params)
    return model.fit(trial.pairs, trial.confidences(model.signal))


def no_prior(folder, seeds):
    """Linear matching on Pendigits with no prior given."""
    for teacher in ("logistic", "mlp"):
        for prior in (0.2, 0.5, 0.8):
            trials = [draw(folder, "pendigits", teacher, s, 2500, prior) for s in seeds]
            labels = np.mean([t.on_labels(logistic_regression()) for t in trials])
            models = [matched(trial) for trial in trials]
            what = f"{teacher} teacher, prior {prior}"
            print_figure(f"{what}: true labels", labels)
            error = np.mean([abs(model.prior_ - prior) for model in models])
            print_figure(f"{what}: error of prior_", error, high=0.02)
            accuracy = np.mean(
                [t.accuracy(m) for t, m in zip(trials, models, strict=True)]
            )
            print_figure(f"{what}: differences", accuracy, low=labels - 0.01)
            if prior == 0.5:
                accuracy = np.mean(
                    [
                        t.accuracy(
                            orient(
                                matched(t, signal="similarity"),
                                t.items[:10],
                                t.labels[:10],
                            )
                        )
                        for t in trials
                    ]
                )
                print_figure(
                    f"{what}: similarities, oriented", accuracy, low=labels - 0.01
                )


def ratings(folder, seeds):
    """Five-point ratings from an out-of-fold boosted teacher, prior given."""
    for data in ("adult", "magic", "spambase", "phoneme"):
        rows = []
        for seed in seeds:
            raw = draw(folder, data, "boosted", seed)
            trial, given = raw.encoded(), five_point(raw.confidences("difference"))
            matching = LinearMatching(prior=trial.prior, random_state=seed)
            rows.append(
                [
                    trial.on_labels(logistic_regression()),
                    trial.accuracy(matching.fit(trial.pairs, given)),
                    trial.accuracy(
                        CRCRClassifier(prior=trial.prior).fit(trial.pairs, given)
                    ),
                    trial.on_labels(boosting(seed)),
                    raw.accuracy(
                        matching.set_params(backbone="trees").fit(raw.pairs, given)
                    ),
                ]
            )
        logistic, linear, crcr, boosted, trees = np.mean(rows, axis=0)
        print_figure(f"{data}: logistic regression on true labels", logistic)
        print_figure(f"{data}: linear matching", linear, low=logistic - 0.01)
        print_figure(f"{data}: linear CRCR", crcr, low=logistic - 0.05)
        print_figure(f"{data}: boosting on true labels", boosted)
        print_figure(f"{data}: matching on trees", trees, low=boosted - 0.02)


def estimate(folder, seeds):
    """The accuracy of a small model, estimated from 200 samples of 500 clean pairs."""
    for teacher in ("logistic", "mlp"):
        print(f"{teacher} teacher")
        estimate_in(draw(folder, "pendigits", teacher, 0, 4000), n_samples=200)


def estimate_in(trial, n_samples):
    """Let the teacher's posteriors define a population, and sample it."""
    posteriors, prior = trial.posteriors, float(trial.posteriors.mean())
    model = LinearMatching(prior=prior)
    model.fit(trial.pairs[:300], trial.confidences("difference")[:300])
    chance_right = np.where(model.predict(trial.items), posteriors, 1 - posteriors)
    truth = chance_right.mean()
    rng = np.random.default_rng(0)
    measured = rng.binomial(1000, truth, n_samples) / 1000
    label_error = np.sqrt(np.mean((measured - truth) ** 2))
    print_figure("true accuracy", truth)
    print_figure("root mean square error of 1,000 true labels", label_error)

    for what, n_items in (("distinct items", 1000), ("100 shared items", 100)):
        estimates = []
        for _ in range(n_samples):
            rows = rng.integers(len(posteriors), size=n_items)
            index = np.arange(1000).reshape(-1, 2)
            if n_items < 1000:
                first = rng.integers(n_items, size=500)
                index = np.column_stack(
                    [first, (first + rng.integers(1, n_items, 500)) % n_items]
                )
            differences = np.diff(posteriors[rows][index]).ravel()
            estimates.append(
                estimate_accuracy(model, Pairs(trial.items[rows], index), differences)
            )
        accuracy, low, high = np.transpose(estimates)
        error = np.sqrt(np.mean((accuracy - truth) ** 2))
        most = 1.1 * label_error if n_items == 1000 else None
        print_figure(f"{what}: root mean square error", error, high=most)
        coverage = np.mean((low <= truth) & (truth <= high))
        print_figure(f"{what}: coverage of the 95% interval", coverage, 0.91, 0.99)


def networks(folder, seeds):
    """Matching on the MLP at prior 0.5, from an MLP teacher or from people's votes."""
    targets = {
        "optdigits": 0.981,
        "usps": 0.976,
        "pendigits": 0.994,
        "letter": 0.963,
        "votes": 0.962,
    }
    for data, target in targets.items():
        rows = []
        for seed in seeds:
            if data == "votes":
                trial = vote_trial(folder, seed)
            else:
                trial = draw(folder, data, "mlp", seed, PAIR_COUNTS[data], 0.5)
            baseline = SupervisedClassifier(backbone="mlp", random_state=seed)
            model = matched(trial, backbone="mlp", prior=0.5)
            rows.append([trial.on_labels(baseline), trial.accuracy(model)])
        labels, accuracy = np.mean(rows, axis=0)
        print_figure(f"{data}: true labels", labels)
        print_figure(f"{data}: matching", accuracy, low=target)
