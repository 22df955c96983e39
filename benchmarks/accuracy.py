"""Print the accuracy of the defaults beside their targets."""

import argparse
import warnings

from benchmarks import matching_targets, published_targets
from benchmarks.report import print_environment

SECTIONS = {
    "tables": published_targets.tables,
    "order": published_targets.order_and_same_class,
    "search": published_targets.search,
    "frames": published_targets.frames_and_texts,
    "images": published_targets.images,
    "resnets": published_targets.resnets,
    "no-prior": matching_targets.no_prior,
    "ratings": matching_targets.ratings,
    "estimate": matching_targets.estimate,
    "networks": matching_targets.networks,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.accuracy", description=__doc__
    )
    parser.add_argument("folder", help="of data sets; see benchmarks/local_data.py")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()

    warnings.filterwarnings("ignore", message="alpha=.* has flattened")  # in the grid
    print_environment()
    for name in options.only:
        print(f"\n{name}: {SECTIONS[name].__doc__}", flush=True)
        SECTIONS[name](options.folder, range(options.seeds))


if __name__ == "__main__":
    main()
