"""The embeddings file: an .npz with `ids` and `embeddings`, or the paper's authors' `img_embs`.

Needs only numpy, and never loads a pickle.
"""

from __future__ import annotations

import tokenize
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from ..errors import UserError
from ..progress import SILENT, Progress
from ..storage import replacing

VERSION = 2  # files of version 1 state none
MAX_BYTES = 32 * 10**9  # 15 million trees with 512 values each
BLOCK = 4096
DAMAGE = (OSError, EOFError, ValueError, TypeError, SyntaxError, RuntimeError, OverflowError)
ARCHIVE_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError)


@dataclass(frozen=True)
class Embedded:
    """Row `i` of `vectors` (float32, unit length) belongs to tree `trees[i]`; others have none."""

    trees: np.ndarray
    vectors: np.ndarray
    encoder: str | None
    recipe: str | None  # how the default encoder made them; None for any other


def write_embeddings(
    path: Path, ids: Iterable[object], vectors: np.ndarray, encoder: str, recipe: str | None = None
) -> None:
    about = {"encoder": encoder, "recipe": recipe or "", "version": VERSION}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, ids=as_ids(ids), embeddings=vectors, **about)  # type: ignore[arg-type]


def as_ids(values: Iterable[object]) -> np.ndarray:
    """Ids as text, so that they match whichever type a layer or a file gave them.

    >>> as_ids([12, 12.0, " 12", b"12", None, float("nan")]).tolist()
    ['12', '12', '12', '12', '', '']
    """

    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return values.astype(str)

    def text(value: object) -> str:
        if isinstance(value, float):
            return "" if value != value else str(int(value) if value.is_integer() else value)
        if isinstance(value, bytes):
            return value.decode(errors="replace").strip()
        return "" if value is None else str(value).strip()

    plain = values.tolist() if isinstance(values, np.ndarray) else values
    return np.array([text(value) for value in plain], str)


def read_embeddings(
    path: Path,
    count: int,
    ids: Iterable[object] | None = None,
    progress: Progress = SILENT,
    places: np.ndarray | None = None,
) -> Embedded:
    """The vectors of a layer of `count` trees: by `ids` if the file has ids, else in order.

    If only some of the trees are wanted, `ids` are theirs and `places` their rows in the layer.
    """
    table, file_ids, about = _read(path, progress.part(0, 0.7))
    if file_ids is None:
        if len(table) != count:
            raise UserError(
                f"{path.name} holds {len(table):,} vectors and no ids, but there are {count:,} "
                "trees. Use the layer that it was made from, without a filter."
            )
        rows = np.arange(count) if places is None else places
    elif ids is None:
        raise UserError(
            f"Choose the ID field that holds the ids in {path.name}, or use the tree layer that "
            "was made with that file."
        )
    else:
        rows = _match(as_ids(ids), file_ids, table, path.name, progress)
    trees = np.flatnonzero(rows >= 0)
    usable, vectors = _unit_rows(table, rows[trees], progress.part(0.7, 1))
    if not usable.any():
        raise UserError(f"{path.name} holds no usable vector for these trees. Embed them again.")
    if not usable.all():
        progress.warn(f"Left out {np.sum(~usable):,} trees whose vector is zero or holds NaN.")
    return Embedded(trees[usable], vectors, about.get("encoder"), about.get("recipe") or None)


def _match(
    ids: np.ndarray, file_ids: np.ndarray, table: np.ndarray, name: str, progress: Progress
) -> np.ndarray:
    """The file's row for each tree, or -1."""
    if np.array_equal(ids, file_ids):  # the same order settles even repeated ids
        return np.arange(len(ids))
    first: dict[str, int] = {}
    ambiguous = set()
    for row, key in enumerate(file_ids.tolist()):
        earlier = first.setdefault(key, row)
        if earlier != row and not np.array_equal(table[earlier], table[row], equal_nan=True):
            ambiguous.add(key)
    first.pop("", None)
    if clashes := ambiguous.intersection(ids.tolist(), first):
        raise UserError(
            f"{name} holds different vectors under one id, such as {min(clashes)!r}. "
            "Embed the photos again with an ID field whose values are unique."
        )
    rows = np.array([first.get(key, -1) for key in ids.tolist()], int)
    found = rows[rows >= 0]
    # A part of the layer or a part of the file is fine; little of either is another city's file.
    if 2 * len(found) <= min(len(ids), len(first)):
        raise UserError(
            f"Only {len(found):,} of {len(ids):,} trees have their id in {name}, whose ids look "
            f"like {file_ids[:3].tolist()}. Choose the layer and ID field that it was made from."
        )
    if missing := len(rows) - len(found):
        progress.warn(f"Left out {missing:,} trees whose id is not in {name}.")
    if repeats := len(found) - len(np.unique(found)):
        progress.warn(f"{repeats:,} trees repeat another tree's id, and so share its vector.")
    return rows


def _unit_rows(
    table: np.ndarray, rows: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the rows have a direction, and those as unit vectors. Blocks keep memory low."""
    vectors = np.empty((len(rows), table.shape[1]), np.float32)
    usable = np.empty(len(rows), bool)
    filled = 0
    for start in progress.each(range(0, len(rows), BLOCK)):
        with np.errstate(over="ignore", invalid="ignore"):
            block = table[rows[start : start + BLOCK]].astype(np.float32, copy=False)
            lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        usable[start : start + BLOCK] = good = np.isfinite(lengths) & (lengths > 0)
        np.divide(block[good], lengths[good, None], out=vectors[filled : filled + good.sum()])
        filled += good.sum()
    return usable, vectors[:filled]


def _read(path: Path, progress: Progress) -> tuple[np.ndarray, np.ndarray | None, dict[str, str]]:
    """The file's table of vectors, its ids and what it says about itself."""
    try:
        with zipfile.ZipFile(path) as archive:
            ids = _array(archive, "ids", progress.part(0, 0))
            notes = {key: _array(archive, key, SILENT) for key in ("encoder", "recipe", "version")}
            key = "embeddings" if "embeddings.npy" in archive.namelist() else "img_embs"
            table = _array(archive, key, progress)
    except (*DAMAGE, *ARCHIVE_DAMAGE, MemoryError) as error:
        raise UserError(
            f"{path} cannot be read as an .npz file of numbers and text ({error}). Save it again "
            "with numpy.savez; arrays of Python objects are never loaded, so use ids.astype(str)."
        ) from error
    about = {key: str(note) for key, note in notes.items() if note is not None}
    if about.get("recipe") is not None and about.get("version") != str(VERSION):
        raise UserError(f"{path.name} is from a later Street Trees. Upgrade, or embed again.")
    if table is None or table.ndim != 2 or table.dtype.kind not in "fiu":
        raise UserError(
            f"{path.name} needs an array of numbers named 'embeddings' or 'img_embs', with one "
            "row for each tree."
        )
    if ids is not None and ids.size != len(table):
        raise UserError(
            f"{path.name} holds {ids.size:,} ids for {len(table):,} vectors. Remake it."
        )
    return table, None if ids is None else as_ids(ids.ravel()), about


def _array(archive: zipfile.ZipFile, key: str, progress: Progress) -> np.ndarray | None:
    if f"{key}.npy" not in archive.namelist():
        return None
    member = archive.getinfo(f"{key}.npy")
    if member.file_size > MAX_BYTES:
        raise UserError(f"{archive.filename} unpacks to over {MAX_BYTES // 10**9} GB. Split it.")
    with archive.open(member) as stream:
        return np.lib.format.read_array(
            _Reporting(stream, member.file_size, progress), allow_pickle=False
        )


@dataclass
class _Reporting:
    """A stream that reports progress as it is read, so that a long read can be cancelled."""

    stream: IO[bytes]
    size: int
    progress: Progress

    def read(self, count: int = -1) -> bytes:
        self.progress(self.stream.tell() / max(self.size, 1))
        return self.stream.read(count)
