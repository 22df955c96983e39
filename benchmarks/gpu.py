"""Run the CUDA tests, then time ResNet-34 beside the plain loop, within ten minutes."""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.data.trials import Trial, draw
from benchmarks.report import print_environment, print_figure
from benchmarks.speed.networks import PAPER, published, race, summarise
from skweak_pairs import SupervisedClassifier
from skweak_pairs.backbones import ResNet

TESTS = Path(__file__).parents[1] / "tests/backbones/networks/test_cuda.py"
SECONDS, SECONDS_FOR_TESTS = 560, 220
# The device, the numbers of pairs and of epochs, and how many test images to judge by.
FULL, MINIATURE = ("cuda", 10_000, 10, None), ("cpu", 32, 1, 200)
ROWS = {
    "plain": "Plain loop",
    "eager": "``ConfDiffClassifier``",
    "first compiled": "With ``compile``, the first fit",
    "compiled": "With ``compile``, a later fit",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("folder", nargs="?", help="of data; else it is downloaded")
    parser.add_argument(
        "--miniature", action="store_true", help="try this command on the CPU"
    )
    options, deadline = parser.parse_args(), time.monotonic() + SECONDS
    if not (options.miniature or torch.cuda.is_available()):
        sys.exit("torch finds no CUDA GPU. To try this on the CPU, add --miniature.")
    print_environment()
    sys.stdout.flush()
    try:
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", TESTS]
        has_failed = subprocess.run(command, timeout=SECONDS_FOR_TESTS).returncode
    except subprocess.TimeoutExpired:
        print(f"\nThe tests were stopped after {SECONDS_FOR_TESTS} seconds.")
        has_failed = True
    size = MINIATURE if options.miniature else FULL
    is_measured = benchmark(options.folder, 3, size, deadline - time.monotonic())
    sys.exit(1 if has_failed or not is_measured else 0)


def benchmark(
    folder: str | None, repeats: int, size: tuple = FULL, seconds: float | None = None
) -> bool:
    """Print the runs that finish in time, and say whether they could be compared."""
    if size is FULL:
        print("gpu", torch.cuda.get_device_name(), flush=True)
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "runs.jsonl")
        log.touch()
        worker = multiprocessing.get_context("spawn").Process(
            target=_race, args=(log, folder, repeats, *size)
        )
        worker.start()
        worker.join(seconds)
        has_crashed = bool(worker.exitcode)
        worker.kill()
        found = summarise([json.loads(line) for line in log.read_text().splitlines()])
    if size is FULL:
        print("\nFor a table in docs/networks.rst:\n")
    else:
        print("\nA miniature on the CPU, which says nothing about CUDA:\n")
    print(*table(found), "", sep="\n")
    if size is FULL and {"plain", "eager"} <= found.keys():
        for name in found.keys() & {"eager", "compiled"}:
            ratio = found["plain"][0] / found[name][0]
            print_figure(f"ResNet-34, {name}: times as fast", ratio, low=3)
            gap = found[name][1] - found["plain"][1]
            print_figure(f"ResNet-34, {name}: accuracy over plain", gap, low=-0.01)
    return {"plain", "eager"} <= found.keys() and not has_crashed


def table(found: dict[str, tuple[float, float, int]]) -> list[str]:
    """Write the rows of a table for the manual."""
    rows = ["   :header: Training, Seconds, Times as fast, Accuracy, Runs", ""]
    for name, title in ROWS.items():
        cells = "unmeasured, unmeasured, unmeasured, 0"
        if name in found and "plain" in found:
            seconds, accuracy, n_runs = found[name]
            ratio = found["plain"][0] / seconds
            cells = f"{seconds:.1f}, {ratio:.1f}, {accuracy:.3f}, {n_runs}"
        rows.append(f'   "{title}", {cells}')
    return rows


def _race(
    log: Path,
    folder: str | None,
    repeats: int,
    device: str,
    n_pairs: int,
    epochs: int,
    n_tested: int | None,
) -> None:
    """Train each in turn, writing down every run as it ends."""
    warnings.simplefilter("ignore")
    trial = draw(folder, "cifar10", "mlp", 0, n_pairs, 0.5)
    tested = {name: getattr(trial, name)[:n_tested] for name in ("X_test", "y_test")}
    trial = Trial(**vars(trial) | tested)
    backbone = partial(ResNet, 34, max_epochs=epochs, device=device, **PAPER)
    models = {
        "eager": published(trial, backbone()),
        "compiled": published(trial, backbone(compile=True)),
    }
    new_module, has_compiled = partial(_plain_resnet, trial, device), False
    runs = range(repeats)
    for name, *figures in race(trial, new_module, device, models, epochs, runs):
        if name == "compiled" and not has_compiled:
            name, has_compiled = "first compiled", True
        with log.open("a") as file:
            print(json.dumps([name, *figures]), file=file)


def _plain_resnet(trial: Trial, device: str) -> torch.nn.Module:
    """Give the same layers with new weights, laid out as torch does by default."""
    backbone = ResNet(34, max_epochs=1, device=device, **PAPER)
    fitted = SupervisedClassifier(backbone=backbone).fit(trial.items[:4], [0, 1, 0, 1])
    for layer in fitted.module_.modules():
        getattr(layer, "reset_parameters", lambda: None)()
    return fitted.module_.to(memory_format=torch.contiguous_format)


if __name__ == "__main__":
    main()
