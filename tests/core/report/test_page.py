from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.report import charts, page


def tags_in(markup):
    parser, found = HTMLParser(), []
    parser.handle_starttag = lambda name, attributes: found.append((name, len(attributes)))
    parser.feed(markup)
    return found


@given(st.text("<>\"'&/= script"))
def test_no_text_changes_the_structure_of_a_page(text):
    def build(name):
        chart = page.figure(charts.bars([name], [1], name), name)
        return page.section(
            name, name, page.table([name], [[name]]), page.picture(b"", name), chart
        )

    assert tags_in(build(text)) == tags_in(build("Elm Street"))


@pytest.mark.parametrize("values", [[], [0, 0], [np.nan, 5], [-1e-9, 3e-9], [1, 1e9]])
def test_marks_stay_inside_the_chart(values):
    values = np.array(values, float)
    dots = ElementTree.fromstring(charts.scatter(values, values, "x", "y", (1, 0))).findall(
        "circle"
    )
    assert len(dots) == np.isfinite(values).sum()
    assert all(charts.LEFT <= float(dot.get("cx")) <= charts.RIGHT for dot in dots)
    assert "nan" not in charts.histogram(values, "x", mark=2)
