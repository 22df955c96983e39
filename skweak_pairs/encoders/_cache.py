"""Keeping each item's features while a program runs, for it and for its workers."""

import atexit
import os
import time
from collections.abc import Callable
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from tempfile import gettempdir
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from .._utils import require, slices

_MOST_BYTES, _BATCH = 2**30, 32
# The seconds after which a worker that claimed an item is taken to have died.
_PATIENCE = 60

# Workers inherit the variable, so it must be set before any search starts them.
_VARIABLE = "SKWEAK_PAIRS_FEATURES"
if _VARIABLE not in os.environ:
    os.environ[_VARIABLE] = os.path.join(gettempdir(), f"skweak_pairs-{token_hex(12)}")
    atexit.register(rmtree, os.environ[_VARIABLE], ignore_errors=True)


def digest(path: Path) -> bytes:
    """Hash a file's content. It is read again only if it has been touched."""
    s = path.stat()
    return _digest(path.absolute(), s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)


@lru_cache(2**17)
def _digest(path: Path, *stamps: int) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


def encode_once(items: dict[bytes, Any], encode: Callable) -> dict[bytes, Any]:
    """Give each key its item's row, encoding in order those that no process has."""
    os.makedirs(folder := os.environ[_VARIABLE], 0o700, exist_ok=True)
    with require("diskcache", "encoders").Cache(folder, size_limit=_MOST_BYTES) as kept:
        found = {key: row for key in items if (row := kept.get(key))}
        n_new = len(items) - len(found)
        with tqdm(desc="Encoding", total=n_new, disable=n_new <= _BATCH) as bar:
            while missing := [key for key in items if key not in found]:
                for batch in map(missing.__getitem__, slices(len(missing), _BATCH)):
                    # An empty entry tells the other workers to go on to other items.
                    if claimed := [k for k in batch if kept.add(k, b"", _PATIENCE)]:
                        try:
                            rows = np.float32(encode([items[k] for k in claimed]))
                        except BaseException:
                            list(map(kept.delete, claimed))
                            raise
                        for key, row in zip(claimed, np.asarray(rows), strict=True):
                            found[key] = kept[key] = row.tobytes()
                    found |= {k: row for k in batch if (row := kept.get(k))}
                    bar.update(sum(key in found for key in batch))
                time.sleep(0.05 * (len(found) < len(items)))
    return {key: np.frombuffer(row, np.float32) for key, row in found.items()}
