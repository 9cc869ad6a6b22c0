"""Help works offline, and each tool has its icon."""

import re
from pathlib import Path

import pytest
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QUrl

from street_trees.processing_provider import manual

TOOLS = QgsApplication.processingRegistry().providerById("streettrees").algorithms()


def file_at(url):
    return Path(QUrl(url).toLocalFile())


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name())
def test_help_opens_a_page_that_names_the_tool(tool):
    text = " ".join(file_at(tool.helpUrl()).read_text("utf-8").split())
    assert tool.name() in text or tool.displayName() in text
    assert not tool.icon().pixmap(16, 16).isNull()


def test_links_sections_and_pictures_of_the_manual_lead_somewhere():
    pages = list(file_at(manual.page_url("README")).parent.iterdir())
    assert len(pages) > 10
    broken = []
    for page in pages:
        for link in re.findall(r'(?:href|src)="(?!https?:)([^"]+)', page.read_text("utf-8")):
            url = QUrl(page.as_uri()).resolved(QUrl(link))
            target = file_at(url)
            found = target.exists() and (
                not url.fragment() or f'name="{url.fragment()}"' in target.read_text("utf-8")
            )
            if not found:
                broken.append((page.name, link))
    assert broken == []
