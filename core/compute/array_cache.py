"""Small arrays kept on disk under a key. Runs may share a cache, and may be killed at any time."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import UserError
from ..storage import cache


@dataclass(frozen=True)
class ArrayCache:
    """Keys are strings or Python integers. Arrays come back flat, as float32."""

    database: sqlite3.Connection

    def __contains__(self, key: str | int) -> bool:
        return self._find(key) is not None

    def __getitem__(self, key: str | int) -> np.ndarray:
        return np.frombuffer(self._find(key)[0], "<f4")

    def add(self, arrays: Mapping[Any, np.ndarray]) -> None:
        """Keep these at once, so that a run that is stopped later resumes after them."""
        rows = [(key, array.astype("<f4").tobytes()) for key, array in arrays.items()]
        with self.database:
            self.database.executemany("INSERT OR IGNORE INTO arrays VALUES (?, ?)", rows)

    def _find(self, key: str | int) -> tuple[bytes]:
        return self.database.execute("SELECT array FROM arrays WHERE key = ?", (key,)).fetchone()


@contextmanager
def open_cache(kind: str, *depends_on: str | float) -> Iterator[ArrayCache]:
    """The cache of results of one kind. Name everything besides the key that they depend on."""
    path = cache(kind) / f"{hashlib.sha256(repr(depends_on).encode()).hexdigest()[:32]}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS arrays (key PRIMARY KEY, array)")
            yield ArrayCache(database)
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"The cache {path} cannot be used ({error}). Free some disk space, or delete that file."
        ) from error
