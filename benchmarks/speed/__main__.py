"""Print the speed and memory figures. Run it on an otherwise idle machine."""

import argparse
import warnings

from benchmarks.report import print_environment
from benchmarks.speed import linear, raters, shapes, suggesting, trees

PARTS = ["shapes", "trees", "tables", "linear", "shared", "raters"]
PARTS += ["suggesting", "recurring", "mlp", "predict", "cuda"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", help="of data sets; else they are downloaded"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    print_environment()
    if "shapes" in options.only:
        shapes.usual_shapes(options.folder, options.repeats)
    if "trees" in options.only and options.folder:
        trees.adult(options.folder, options.repeats)
    if "tables" in options.only:
        from benchmarks.speed import tables

        tables.million_answers(options.repeats)
    if "linear" in options.only:
        linear.against_labels(1_000_000, options.repeats)
    if "shared" in options.only:
        linear.shared_items(10_000_000, options.repeats)
    if "raters" in options.only:
        raters.cost_of_naming(options.repeats)
        raters.million_answers()
    if "suggesting" in options.only:
        suggesting.hundred_pairs(options.repeats)
    if {"recurring", "mlp", "predict"} & set(options.only):
        from benchmarks.speed import networks

        if "recurring" in options.only:
            networks.recurring_items(options.folder, options.repeats)
        if "mlp" in options.only:
            networks.fashion(options.folder, options.repeats)
        if "predict" in options.only:
            networks.one_item()
    if "cuda" in options.only:
        import torch

        from benchmarks import gpu

        if torch.cuda.is_available():
            gpu.benchmark(options.folder, options.repeats)
        else:
            print("ResNet-34 on CUDA is unmeasured: there is no GPU.")


if __name__ == "__main__":
    main()
