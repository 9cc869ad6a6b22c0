"""Where Street Trees keeps its own files, and how files are written safely."""

from __future__ import annotations

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from .errors import UserError


def home() -> Path:
    """The user's folder for the runtime, the models and the cache."""
    if chosen := os.environ.get("STREET_TREES_HOME"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"]) / "street-trees"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "street-trees"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "street-trees"


def cache_root() -> Path:
    """A folder that holds nothing but ours, so that it can be cleared whole."""
    chosen = os.environ.get("STREET_TREES_CACHE")
    return Path(chosen) / "street-trees-cache" if chosen else home() / "cache"


def cache(kind: str) -> Path:
    """An existing folder for results that can be computed again."""
    folder = cache_root() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def size_of(folder: Path) -> int:
    """The bytes of all the files under a folder."""
    walk = os.walk(folder)
    return sum(os.lstat(f"{parent}/{name}").st_size for parent, _, names in walk for name in names)


@contextmanager
def scratch_folder(parent: Path, prefix: str, private: bool = False) -> Iterator[Path]:
    """A new folder that is removed afterwards, as far as a virus scanner lets go of its files.

    Not `mkdtemp`: on Windows it hangs where it may not write, and makes files that only their owner
    can open, even after they are renamed.
    """
    folder = parent / f"{prefix}{secrets.token_hex(4)}"
    folder.mkdir(0o700 if private else 0o777, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def drafts_beside(path: Path) -> AbstractContextManager[Path]:
    """A hidden, temporary folder from which a file can be renamed to `path`."""
    return scratch_folder(path.parent, ".unfinished-")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that replaces `path` in one step if the block ends without an error."""
    with drafts_beside(path) as folder:
        draft = folder / path.name
        yield draft
        _move(draft, path, path)


def files_replaced(
    draft: Path, path: Path, stale: Sequence[Path] = ()
) -> AbstractContextManager[None]:
    """Move a draft, and the other files of its folder, to `path`'s folder, and remove `stale` ones.

    If a move or the block fails, the earlier files are put back.
    """
    new = sorted(draft.parent.iterdir(), key=lambda file: file == draft)
    return _all_moved({path.with_name(file.name): file for file in new}, path.parent, stale)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder, whose files all move into `folder` if the block ends without error."""
    with drafts_beside(folder / "draft") as drafts:
        yield drafts
        files = sorted(filter(Path.is_file, drafts.rglob("*")))
        with _all_moved({folder / file.relative_to(drafts): file for file in files}, folder):
            pass


@contextmanager
def _all_moved(
    drafts: dict[Path, Path], folder: Path, stale: Sequence[Path] = ()
) -> Iterator[None]:
    """`drafts` has the draft of each path in `folder`."""
    with drafts_beside(folder / "earlier") as aside, ExitStack() as undo:
        for number, path in enumerate(filter(Path.is_file, dict.fromkeys([*drafts, *stale]))):
            _move(path, aside / str(number), path)
            undo.callback((aside / str(number)).replace, path)
        for path, draft in drafts.items():
            path.parent.mkdir(exist_ok=True)
            _move(draft, path, path)
            undo.callback(path.replace, draft)
        yield
        undo.pop_all()


def check_not_in_use(path: Path) -> None:
    """Windows cannot replace a file that a program holds open, nor rename it to its own name."""
    if path.exists():
        _move(path, path, path)


def _move(source: Path, target: Path, shown: Path) -> None:
    for wait_s in (0.1, 0.4, 0):  # a virus scanner opens new files for a moment
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(wait_s)
    raise in_use(shown)


def in_use(path: object) -> UserError:
    return UserError(
        f"{path} is locked: another program has it open, or it is in use in this QGIS project. "
        "Close or remove it there, or choose another output. No output was changed."
    )
