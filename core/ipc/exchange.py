"""Values passed between QGIS and the vision runtime: JSON, with arrays in files beside it."""

from __future__ import annotations

import dataclasses
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

_KIND = "__kind__"
_CORE = __name__.removesuffix(".ipc.exchange")  # the name under which core was imported


def resolve(name: str) -> Any:
    """The function or class of core with a name such as `survey.counting.count_trees`."""
    module, _, member = name.rpartition(".")
    # Not importlib: on a plugin upgrade, QGIS unloads only what went through `__import__`.
    return getattr(__import__(f"{_CORE}.{module}", fromlist=[member]), member)


def save(value: Any, path: Path) -> None:
    """Write plain values, paths, arrays and core's dataclasses. Tuples come back as lists."""
    numbers = itertools.count()

    def encode(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, Path):
            return {_KIND: "path", "value": str(item)}
        if isinstance(item, np.ndarray) and item.dtype == object:
            return {_KIND: "objects", "value": item.tolist()}
        if isinstance(item, np.ndarray):
            name = f"{path.stem}-{next(numbers)}.npy"
            np.save(path.with_name(name), item)
            return {_KIND: "array", "value": name}
        fields = {f.name: getattr(item, f.name) for f in dataclasses.fields(item) if f.init}
        module = type(item).__module__.removeprefix(f"{_CORE}.")
        return {_KIND: f"{module}.{type(item).__name__}", "value": fields}

    path.write_text(json.dumps(value, default=encode), encoding="utf-8")


def load(path: Path, mapped: bool = False) -> Any:
    """Read what `save` wrote. `mapped` arrays are not copied, but need their files to stay."""

    def decode(item: dict[str, Any]) -> Any:
        kind, value = item.get(_KIND), item.get("value")
        if kind is None:
            return item
        if kind == "path":
            return Path(item["value"])
        if kind == "objects":
            return np.array(value, object)
        if kind == "array":
            return np.asarray(np.load(path.with_name(item["value"]), "c" if mapped else None))
        return resolve(kind)(**item["value"])

    return json.loads(path.read_text(encoding="utf-8"), object_hook=decode)
