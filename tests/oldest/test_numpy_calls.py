"""Code that needs QGIS cannot run here, so its calls are checked against this Python's numpy."""

import ast
import importlib
import inspect
import re
from functools import reduce

import numpy as np
import pytest

from scripts.imports import ROOT
from tests.core.test_layout import LAYERS, needs_runtime

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for layer in LAYERS
    for path in sorted((ROOT / layer).rglob("*.py"))
}
IN_QGIS = {name: path for name, path in MODULES.items() if not needs_runtime(name)}


def keywords_of(function):
    """None if it takes any. Compiled functions show theirs only in their docstring."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None if isinstance(function, np.ufunc) else set(re.findall(r"\w+", function.__doc__))
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return None if takes_any else {parameter.name for parameter in parameters}


def numpy_member(node):
    """What `np.x.y` names, or None for another expression. Raises if numpy has no such member."""
    name = ast.unparse(node)
    return reduce(getattr, name.split(".")[1:], np) if re.fullmatch(r"np(\.\w+)+", name) else None


def too_new(source):
    for node in ast.walk(ast.parse(source)):
        try:
            member = numpy_member(node.func if isinstance(node, ast.Call) else node)
        except AttributeError:
            yield ast.unparse(node)
            continue
        if not isinstance(node, ast.Call):
            continue
        given = {keyword.arg for keyword in node.keywords} - {None}
        known = keywords_of(member) if member and given else None
        of_objects = member is np.fromiter and "object" in map(ast.unparse, node.args)
        strict_zip = ast.unparse(node.func) == "zip" and given
        if of_objects or strict_zip or (known is not None and given - known):
            yield ast.unparse(node)


def test_this_is_the_oldest_numpy_and_the_check_can_fail():
    faults = ["np.quantile(x, 1, method=m)", "np.hstack(x, dtype=int)", "np.fromiter(x, object)"]
    assert list(too_new("\n".join([*faults, "np.hstack(x)"]))) == faults


def test_no_call_is_too_new():
    found = {name: list(too_new(path.read_bytes())) for name, path in IN_QGIS.items()}
    assert {name: calls for name, calls in found.items() if calls} == {}


@pytest.mark.parametrize("name", [name for name in IN_QGIS if name.startswith("core.")])
def test_core_imports(name):
    importlib.import_module(name.replace("core", "streettrees", 1).removesuffix(".__init__"))
