"""docs/library.md names all that is public, and nothing that is not there."""

import dataclasses
import inspect
import pkgutil
import re

from scripts.imports import ROOT
from streettrees.counts.result import Survey
from streettrees.survey.counting import count_trees

PAGE = (ROOT / "docs/library.md").read_text("utf-8")


def test_every_parameter_and_attribute_has_its_row():
    attributes = [field.name for field in dataclasses.fields(Survey)]
    rows = re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE)
    assert sorted(rows) == sorted([*inspect.signature(count_trees).parameters, *attributes])


def test_every_name_can_be_imported():
    names = re.findall(r"`(streettrees\.[\w.]+)`", PAGE)
    assert len(names) > 5
    assert all(map(pkgutil.resolve_name, names))
