"""Saved results: JSON lines, appended as each run ends.

Format 1 has one line for each run, with ``format``, ``run`` and ``setup`` (two
digests), ``seed`` and what was measured. A file spells out each digest once, as
``settings`` or ``versions`` on the first line that has it. ``epochs`` marks a
shortened run, and ``copy`` data that is not the original.
"""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from .plan import Settings

FORMAT = 1
Result = dict[str, Any]


def digest(value: Settings) -> str:
    """Name a description, whatever the order of its keys and whether 1 is 1.0."""
    canonical = json.loads(json.dumps(value), parse_int=float)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[
        :12
    ]


class Store:
    """The results in one folder. Of two for the same run, the later one counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.described: dict[str, Settings] = {}
        self._spelt_out: set[tuple[str, str]] = set()
        self._results: dict[str, dict[tuple[int, int | None], Result]]
        self._results = defaultdict(dict)
        for path in sorted(folder.glob("*.jsonl")):
            for line in path.read_text("utf-8").splitlines():
                try:
                    result = json.loads(line)
                except json.JSONDecodeError:
                    continue  # Cut short by an interruption: that run is done again.
                self._remember(path, result)

    def _remember(self, path: Path, result: Result) -> None:
        if result["format"] > FORMAT:
            raise ValueError(
                f"{path} is in format {result['format']}, and this checkout reads "
                f"formats up to {FORMAT}. Update the checkout."
            )
        for name, field in (("run", "settings"), ("setup", "versions")):
            if field in result:
                self.described[result[name]] = result.pop(field)
                self._spelt_out.add((path.name, result[name]))
        self._results[result["run"]][result["seed"], result.get("epochs")] = result

    def add(self, run: Settings, versions: Settings, measured: Result) -> None:
        """Save what one seed of a run measured."""
        path = self.folder / f"{run['paper']}-{run['dataset']}.jsonl"
        result = {"format": FORMAT, "run": digest(run), "setup": digest(versions)}
        result |= measured
        for field, value in (("settings", run), ("versions", versions)):
            if (path.name, digest(value)) not in self._spelt_out:
                result[field] = value
        self.folder.mkdir(parents=True, exist_ok=True)
        torn = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.write("\n" * torn + json.dumps(result, separators=(",", ":")) + "\n")
        self._remember(path, result)

    def has(self, run: Settings, seed: int, epochs: int | None) -> bool:
        """Whether this seed has been run in full, or shortened to `epochs`."""
        saved = self._results[digest(run)]
        return (seed, None) in saved or (seed, epochs) in saved

    def get(self, run: Settings, seed: int, epochs: int | None) -> Result | None:
        """Give what this seed measured at exactly this length, if it was run."""
        return self._results[digest(run)].get((seed, epochs))

    def results(self, run: Settings) -> list[Result]:
        """Give the seeds of a run at the greatest length that has been saved."""
        saved = self._results[digest(run)]
        lengths = {epochs for _, epochs in saved}
        longest = None if None in lengths else max(filter(None, lengths), default=None)
        return [saved[key] for key in sorted(k for k in saved if k[1] == longest)]
