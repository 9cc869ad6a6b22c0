"""The examples in core's docstrings run."""

import doctest
import importlib

import pytest

from scripts.imports import ROOT

WITH_EXAMPLES = [
    ".".join(["streettrees", *path.relative_to(ROOT / "core").with_suffix("").parts])
    for path in sorted((ROOT / "core").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples(module):
    result = doctest.testmod(importlib.import_module(module))
    assert (result.failed, result.attempted > 0) == (0, True)
