"""Answer a question by measuring. Run ``speed`` on an otherwise idle machine.

The papers' tables have ``python -m benchmarks.reproduce``, and a GPU has ``python -m
benchmarks.gpu``.
"""

import argparse
import warnings
from importlib import import_module
from pkgutil import resolve_name

from benchmarks.report import print_environment

# A part is a function of the data's folder and of a range of seeds or repeats. It is
# imported only to be run, as some need torch or other extras.
QUESTIONS = {
    "accuracy": {
        "default": "default:tables",
        "raw-frame": "default:raw_frame",
        "people": "people:choices",
        "linear-truth": "default:linear_truth",
        "tables": "published:tables",
        "order": "published:order_and_same_class",
        "search": "published:search",
        "frames": "published:frames_and_texts",
        "images": "published:images",
        "resnets": "published:resnets",
        "no-prior": "matching:no_prior",
        "ratings": "matching:ratings",
        "estimate": "matching:estimate",
        "networks": "matching:networks",
        "categories": "categories:towns",
        "text-encoders": "encoders:texts",
        "image-encoders": "encoders:images",
        "four-lines": "reports:movies",
        "four-lines-photos": "reports:photos",
        "report": "reports:coverage",
        "movies": "winners:movies",
        "best-worst": "best_worst:ruddit",
        "win-probability": "winners:chances",
        "winners-estimate": "intervals:of_winners",
        "graded-estimate": "intervals:of_graded",
        "splits": "splits:default_folds",
        "dogs": "classes:dogs",
        "digits": "classes:digits",
        "two-classes": "classes:two_classes",
        "many-classes": "classes:many_classes",
        "n-classes": "classes:counting",
        "metric-learning": "classes:metric_learning",
    },
    "choosing": {
        "methods": "methods:on_people",
        "simulated": "methods:on_tables",
        "crcr": "crcr:against_confdiff",
        "crcr-alpha": "crcr:alphas",
        "own-loss": "crcr:own_loss",
    },
    "collecting": {
        "pair-counts": "pair_counts:by_scale",
        "few-labels": "few_labels:beside_pairs",
        "other-question": "few_labels:never_hurt",
        "suggesting": "suggesting:linear",
        "suggesting-default": "suggesting:default",
        "suggesting-others": "suggesting:others",
        "suggesting-movies": "suggesting:movies",
        "suggesting-development": "suggesting:development",
    },
    "raters": {
        "methods": "crowds:methods",
        "good-raters": "crowds:good_raters",
        "backbones": "crowds:backbones",
        "other-crowds": "crowds:other_crowds",
        "coverage": "coverage:intervals",
        "designs": "designs:coverage",
        "leaderboards": "leaderboards:coverage",
        "other-libraries": "leaderboards:other_libraries",
        "habits": "habits:scale_and_lean",
        "exaggeration": "habits:exaggeration",
    },
    "speed": {
        "default": "default:against_boosting",
        "shapes": "shapes:usual_shapes",
        "report": "reports:against_a_fit",
        "trees": "trees:adult",
        "tables": "tables:million_answers",
        "reading": "leaderboards:reading",
        "leaderboard": "leaderboards:million_votes",
        "linear": "linear:against_labels",
        "shared": "linear:shared_items",
        "raters": "raters:cost_of_naming",
        "million-raters": "raters:million_answers",
        "estimate": "raters:estimate",
        "classes": "classes:same_or_different",
        "suggesting": "suggesting:hundred_pairs",
        "recurring": "networks:recurring_items",
        "mlp": "networks:fashion",
        "predict": "networks:one_item",
    },
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(dest="question", required=True)
    for question, parts in QUESTIONS.items():
        asks = import_module(f"benchmarks.{question}").__doc__
        add = commands.add_parser(question, help=asks, description=asks).add_argument
        add("folder", nargs="?", help="of data sets; see benchmarks/data/local.py")
        add("--only", nargs="+", choices=parts, default=list(parts))
        add("--runs", type=int, default=5, help="seeds, splits or timed repeats")
    options = parser.parse_args(arguments)

    warnings.simplefilter("ignore", UserWarning)  # bad answers are measured too
    warnings.simplefilter("ignore", FutureWarning)  # of the baselines' defaults
    print_environment()
    for name in options.only:
        place = QUESTIONS[options.question][name]
        part = resolve_name(f"benchmarks.{options.question}.{place}")
        print(f"\n{name}: {part.__doc__.splitlines()[0]}", flush=True)
        part(options.folder, range(options.runs))


if __name__ == "__main__":
    main()
