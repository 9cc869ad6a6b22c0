"""Imports point one way, and each folder belongs either to QGIS's Python or to the runtime."""

import ast
import graphlib
import sys
from collections import defaultdict
from functools import cache

import pytest

from scripts.imports import ROOT

RUNTIME_ONLY = (
    "core.compute",
    "core.detection",
    "core.diversity.paper",
    "core.embedding",
    "core.media",
    "core.self_test",
    "core.survey",
    "core.telemetry",
)
LAYERS = ["core", "processing_provider", "algorithms", "ui"]
PACKAGES_OF_QGIS = {"qgis", "osgeo", "processing"}


def is_for_type_checkers(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def imported_by(node, package):
    """Every name that the code imports when it runs, in functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package[: len(package) - node.level + 1] if node.level else ()
        yield from (".".join(filter(None, [*base, node.module, a.name])) for a in node.names)
    for child in node.orelse if is_for_type_checkers(node) else ast.iter_child_nodes(node):
        yield from imported_by(child, package)


@cache
def imports():
    """Pairs of one of the plugin's modules and a name that it imports."""
    paths = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    return [
        (".".join(path.with_suffix("").parts), name)
        for path in paths
        for name in imported_by(ast.parse((ROOT / path).read_bytes()), path.parent.parts)
    ]


def top(name):
    return name.partition(".")[0]


def needs_runtime(name):
    return f"{name}.".startswith(tuple(f"{folder}." for folder in RUNTIME_ONLY))


def test_code_in_qgis_imports_only_what_qgis_has():
    available = {*sys.stdlib_module_names, *PACKAGES_OF_QGIS, *LAYERS, "numpy"}
    in_qgis = [(module, name) for module, name in imports() if not needs_runtime(module)]
    assert ("core.kdr.ranking", "numpy") in in_qgis
    strays = [
        (module, name)
        for module, name in in_qgis
        if (top(name) not in available or needs_runtime(name)) and module != "core.ipc.worker"
    ]
    assert strays == []


def test_core_never_imports_qgis():
    in_core = [(module, name) for module, name in imports() if top(module) == "core"]
    assert [pair for pair in in_core if top(pair[1]) in PACKAGES_OF_QGIS] == []


def test_no_layer_imports_one_above_it():
    ours = [(module, name) for module, name in imports() if top(name) in LAYERS]
    assert [(a, b) for a, b in ours if LAYERS.index(top(b)) > LAYERS.index(top(a))] == []


def test_no_subjects_of_core_import_each_other():
    needs = defaultdict(set)
    for module, name in imports():
        if top(module) == top(name) == "core" and module.split(".")[1] != name.split(".")[1]:
            needs[module.split(".")[1]].add(name.split(".")[1])
    assert "geometry" in needs["streets"]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        pytest.fail(f"These import each other: {error.args[1]}")


def test_each_runtime_call_names_the_function_that_mypy_checks():
    module = ast.parse((ROOT / "processing_provider/runtime/calls.py").read_bytes())
    (branches,) = filter(is_for_type_checkers, module.body)
    checked = {
        alias.asname or alias.name: f"{line.module}.{alias.name}"
        for line in branches.body
        for alias in line.names
    }
    called = {line.targets[0].id: f"core.{line.value.args[0].value}" for line in branches.orelse}
    assert called == checked
