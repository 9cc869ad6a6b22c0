"""The manual as web pages for the Help buttons, made from the Markdown that the plugin holds."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtGui import QTextCharFormat, QTextCursor, QTextDocument

from .plugin_info import ROOT

_STYLE = """<meta charset="utf-8" /><style>
body { max-width: 56em; margin: 2em auto; padding: 0 1em; line-height: 1.45; }
body { font: 16px/1.45 system-ui, sans-serif !important; }
img { max-width: 100%; }
table { border: 0; border-collapse: collapse; margin: 1em 0 !important; }
td { border: 1px solid #ccc !important; padding: 0.3em 0.6em !important; }
pre { background: #f3f3f3; padding: 0 0.6em; overflow-x: auto; }
</style></head>"""


def page_url(page: str) -> str:
    """The address of a page, such as "install" or "README". It needs no network."""
    return (_pages() / f"{page}.html").as_uri()


@cache
def _pages() -> Path:
    folder = Path(QgsProcessingUtils.tempFolder()) / "street-trees-manual"
    folder.mkdir(exist_ok=True)
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        (folder / f"{source.stem}.html").write_text(_as_html(source), encoding="utf-8")
    return folder


def _as_html(source: Path) -> str:
    def relink(link: re.Match[str]) -> str:
        attribute, target = link[1], source.parent / link[2]
        address = f"{target.stem}.html" if target.suffix == ".md" else target.as_uri()
        return f'{attribute}="{address}'

    document = QTextDocument()
    document.setMarkdown(source.read_text("utf-8"))
    _anchor_headings(document)
    page = re.sub(r'(href|src)="(?!\w+:)([^"#]+)', relink, document.toHtml())
    return page.replace("</head>", _STYLE, 1)


def _anchor_headings(document: QTextDocument) -> None:
    """Name them as code hosts do, so that links to sections work."""
    for block in map(document.findBlockByNumber, range(document.blockCount())):
        if block.blockFormat().headingLevel():
            anchor = QTextCharFormat()
            anchor.setAnchor(True)
            anchor.setAnchorNames([re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")])
            cursor = QTextCursor(block)
            cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
            cursor.mergeCharFormat(anchor)
