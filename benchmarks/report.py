"""What the benchmarks share in saying where they ran and what they found."""

import os
import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

_PACKAGES = (
    "skweak_pairs",
    "scikit-learn",
    "numpy",
    "scipy",
    "torch",
    "skorch",
    "lightgbm",
)


def environment() -> dict[str, str]:
    """Describe the hardware and the versions."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if "model name" in line]
    found = {
        "cpu": f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores",
        "python": platform.python_version(),
    }
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = "absent"
    return found


def print_environment() -> None:
    """Print the hardware and the versions on one line."""
    print("; ".join(f"{key} {value}" for key, value in environment().items()))


def print_figure(
    what: str, value: float, low: float | None = None, high: float | None = None
) -> None:
    """Print a measured figure, and whether it is within its target."""
    targets = [
        f"{sign} {end:.4g}"
        for sign, end in ((">=", low), ("<=", high))
        if end is not None
    ]
    met = (low is None or value >= low) and (high is None or value <= high)
    verdict = f"{'met' if met else 'MISSED'} ({', '.join(targets)})" if targets else ""
    print(f"{what:<72} {value:>8.4f}  {verdict}", flush=True)


def print_spread(what: str, values: list[float], low: float | None = None) -> None:
    """Print the mean of some runs, with their standard deviation."""
    deviation = np.std(values, ddof=len(values) > 1)
    print_figure(f"{what} (sd {deviation:.3f})", np.mean(values), low)


def print_comparison(what: str, found: dict[str, list[float]]) -> None:
    """Print each method's runs, and the first one's lead over the best of the rest."""
    for name, values in found.items():
        print_spread(f"{what}: {name}", values)
    ours, *rivals = (name for name in found if "labels" not in name)
    best = max(rivals, key=lambda name: np.mean(found[name]))
    leads = np.subtract(found[ours], found[best])
    error = leads.std(ddof=len(leads) > 1) / len(leads) ** 0.5
    print_figure(f"  lead over {best} (standard error {error:.3f})", leads.mean())
