"""Self-contained HTML pages. Any string that is not `Html` is escaped, so text stays text."""

from __future__ import annotations

import base64
import html
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_AMOUNT = re.compile(r"[^\w\s]?\d[\d,.]*(%| [A-Z]{3})?")  # such as $1,200 or 12%
_VOID = {"img", "meta", "br"}


class Html(str):
    """Markup that is safe to write as it is."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. In attribute names `_` stands for `-`, and a trailing one is dropped.

    >>> tag("p", "<Elm>", class_="name")
    '<p class="name">&lt;Elm&gt;</p>'
    """
    opening = name + "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(c if isinstance(c, Html) else html.escape(show(c)) for c in children)
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{inner}</{name}>")


def show(value: object) -> str:
    """A value for readers: about three significant digits, and a dash for none.

    >>> [show(value) for value in (12345, 1234.56, 0.012345, None)]
    ['12,345', '1,235', '0.0123', '–']
    """
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "–"
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    whole = isinstance(value, Integral) or abs(float(value)) >= 100
    return f"{float(value):,.0f}" if whole else f"{float(value):.3g}"


def section(title: str, *blocks: str) -> Html:
    """A heading and its blocks; plain text becomes a paragraph."""
    return tag("section", tag("h2", title), *map(_block, blocks))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """A table whose columns of numbers are aligned to the right."""
    body = list(rows)
    align = [
        "number" if any(_is_number(row[column]) for row in body) else "text"
        for column in range(len(headers))
    ]

    def line(cell: str, values: Sequence[object]) -> Html:
        return tag("tr", *(tag(cell, v, class_=side) for v, side in zip(values, align)))

    lines = (line("td", row) for row in body)
    return tag("table", tag("thead", line("th", headers)), tag("tbody", *lines))


def headlines(figures: Mapping[str, object]) -> Html:
    """A row of large figures, each above its label."""
    cards = (tag("div", tag("b", value), label) for label, value in figures.items())
    return tag("div", *cards, class_="headlines")


def figure(content: Html, caption: str) -> Html:
    return tag("figure", content, tag("figcaption", caption))


def side_by_side(*blocks: Html) -> Html:
    return tag("div", *blocks, class_="side-by-side")


def picture(data: bytes, description: str, kind: str = "png") -> Html:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return tag("img", src=source, alt=description)


def write_page(path: Path, title: str, *blocks: str) -> None:
    """Write a page that loads nothing and runs nothing; plain text becomes a paragraph."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
    )
    body = tag("body", tag("h1", title), *map(_block, blocks))
    path.write_text(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n", encoding="utf-8")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) or (isinstance(value, str) and bool(_AMOUNT.fullmatch(value)))


def _block(block: str) -> Html:
    return block if isinstance(block, Html) else tag("p", block)
