"""The print layout: a page for the city, and a page that QGIS's atlas repeats for each zone.

What differs between zones is kept in the layout's variables, so it is saved with the project.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from qgis.core import (
    QgsExpressionContextUtils,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutObject,
    QgsLayoutSize,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsProperty,
    QgsRectangle,
)
from qgis.PyQt.QtCore import Qt

from ...core import schema
from ...core.findings import atlas_pages
from ...core.geometry.polygons import containing
from ...core.zones.names import by_name
from ..job import Job
from ..plugin_info import tr
from ..report import copies
from ..report.results import Results
from ..report.summary import Summary
from .items import GREEN, Box, Page, legend_height
from .layers import AtlasLayers, Stack

WIDTH, HEIGHT, MARGIN = 420, 297, 12  # A3. The scale is a bar, so it holds when printed on A4.
TOP, BOTTOM = 30, 276  # of what lies between the title and the sources
PANEL = Box(290, TOP, WIDTH - MARGIN - 290, BOTTOM - TOP)
MAP_WIDTH = PANEL.left - 6 - MARGIN
TABLE_ROW_MM, LIST_ROW_MM, LIST_LETTERS = 5.6, 3.5, 76
CELL_LETTERS = 38  # on a line of a zone's table, in a wide typeface
MOST_LISTED = 28  # zones on the city's page
MOST_SOURCES = 520  # letters
OWN = "from_json(var('street_trees_zone_' || @atlas_featureid))"


def make_layout(
    job: Job,
    project: QgsProject,
    results: Results,
    summary: Summary,
    layers: AtlasLayers,
    base_maps: Sequence[QgsMapLayer],
) -> QgsPrintLayout:
    layout = QgsPrintLayout(project)
    zones, currency = summary.zones, summary.notes.get("CURRENCY", "")
    headings, tables = atlas_pages.zone_tables(summary.fields, currency)
    wrapped = max(sum(len(text) // CELL_LETTERS for text in table) for table in tables)
    table_height = len(headings) * TABLE_ROW_MM + (wrapped + 2) * LIST_ROW_MM
    lists = _site_lists(results, summary, int((PANEL.height - table_height - 8) / LIST_ROW_MM))
    ids = copies.ids(layers.zones)
    order = np.argsort(by_name(zones.names)).tolist()
    pages = {
        f"zone_{feature}": json.dumps(
            {"name": name, "order": place, "table": table, "sites": sites}
        )
        for feature, name, place, table, sites in zip(ids, zones.names, order, tables, lists)
    }
    variables = {
        "title": job["TITLE"] or tr("Street trees"),
        "sources": _sources(results, base_maps),
        "counted": summary.notes.get("COUNTED") or results.setting("COUNTED"),
        **pages,
    }
    for name, value in variables.items():
        QgsExpressionContextUtils.setLayoutVariable(layout, f"street_trees_{name}", value)

    if zones.are_given:
        page, item = _page(job, layout, "City", "[% @street_trees_title %]", layers.city, base_maps)
        _once(layout.pageCollection().page(0))
        _footer(page, "1")
        item.zoomToExtent(_around(zones.layer.shapes.xy))
        _city_panel(
            page, atlas_pages.city_table(zones.names, summary.fields, currency, MOST_LISTED)
        )
    title = f"[% map_get({OWN}, 'name') %]" if zones.are_given else "[% @street_trees_title %]"
    page, item = _page(job, layout, "Zone", title, layers.zone, base_maps)
    item.zoomToExtent(_around(results.places()))
    if zones.are_given:
        _footer(page, "[% @atlas_featurenumber + 1 %]")
        page.text("heading", "[% @street_trees_title %]", Box(PANEL.left, 16, PANEL.width, 10), 11)
        item.setAtlasDriven(True)
        item.setAtlasScalingMode(QgsLayoutItemMap.AtlasScalingMode.Auto)
        item.setAtlasMargin(0.05)
    else:
        _footer(page, "1")
    _zone_panel(page, headings, table_height, any(lists))

    atlas = layout.atlas()
    atlas.setCoverageLayer(layers.zones)
    own = OWN.replace("@atlas_featureid", "$id")
    atlas.setPageNameExpression(f"map_get({own}, 'name')")
    atlas.setSortFeatures(True)
    atlas.setSortExpression(f"to_int(map_get({own}, 'order'))")
    atlas.setEnabled(True)
    layout.setCustomProperty("singleFile", True)
    return layout


def _page(
    job: Job,
    layout: QgsPrintLayout,
    name: str,
    title: str,
    stack: Stack,
    base_maps: Sequence[QgsMapLayer],
) -> tuple[Page, QgsLayoutItemMap]:
    sheet = QgsLayoutItemPage(layout)
    sheet.setPageSize(QgsLayoutSize(WIDTH, HEIGHT))
    layout.pageCollection().addPage(sheet)
    page = Page(layout, layout.pageCollection().pageCount() - 1, name)
    page.text("title", title, Box(MARGIN, MARGIN, MAP_WIDTH, 14), 26, colour=GREEN, bold=True)
    key = min(legend_height(stack.keyed), PANEL.height / 2)
    box = Box(MARGIN, TOP, MAP_WIDTH, PANEL.height - key - 3)
    item = page.map([*stack.layers, *base_maps], job.ground.crs, box)
    page.legend(item, stack.keyed, Box(MARGIN, BOTTOM - key, MAP_WIDTH, key))
    return page, item


def _once(sheet: QgsLayoutItemPage) -> None:
    """Print this page with the first zone alone."""
    later = QgsProperty.fromExpression("@atlas_featurenumber > 1")
    sheet.dataDefinedProperties().setProperty(
        QgsLayoutObject.DataDefinedProperty.ExcludeFromExports, later
    )


def _footer(page: Page, number: str) -> None:
    box = Box(MARGIN, BOTTOM + 3, WIDTH - 2 * MARGIN - 24, 10)
    page.text("sources", "[% @street_trees_sources %]", box, 7, colour="#55605a")
    corner = Box(WIDTH - MARGIN - 20, BOTTOM + 3, 20, 6)
    page.text("page", tr("Page {0}").format(number), corner, 9).setHAlign(
        Qt.AlignmentFlag.AlignRight
    )


def _city_panel(page: Page, rows: list[list[str]]) -> None:
    widths = [{"Page": 9.5, "Per km": 10, "Cost": 19}.get(name, 13.7) for name in rows[0][1:]]
    box = PANEL._replace(height=PANEL.height - 42)
    page.table("zones", rows, [PANEL.width - sum(widths), *widths], box, numbers=True)
    notes = tr(
        "“Per km” is trees per km of one roadside. Sites found from gaps in the rows need a look "
        "on the ground: the map does not know of every cable, driveway or narrow pavement."
    )
    box = PANEL._replace(top=BOTTOM - 40, height=40)
    page.text("notes", f"[% @street_trees_counted %]\n\n{notes}", box, 8).setVAlign(
        Qt.AlignmentFlag.AlignBottom
    )


def _zone_panel(page: Page, headings: list[str], table_height: float, has_sites: bool) -> None:
    cells = (
        QgsProperty.fromExpression(f"array_get(map_get({OWN}, 'table'), {n})")
        for n in range(len(headings))
    )
    if headings:
        rows: list[Any] = list(zip(headings, cells))
        page.table("figures", rows, [36, PANEL.width - 36], PANEL._replace(height=table_height))
    if has_sites:
        top = TOP + table_height
        heading = PANEL._replace(top=top, height=7)
        page.text(
            "sites heading",
            tr("What to plant, by site number"),
            heading,
            11,
            colour=GREEN,
            bold=True,
        )
        listing = PANEL._replace(top=top + 7, height=BOTTOM - top - 7)
        page.text("sites", f"[% map_get({OWN}, 'sites') %]", listing, 8)


def _site_lists(results: Results, summary: Summary, lines: int) -> list[str]:
    sites, polygons = results.sites, summary.zones.layer.shapes
    if sites is None:
        return [""] * polygons.count
    kinds = sites.texts(schema.GENUS)
    if sites.find(schema.SPECIES):
        kinds = np.where(sites.texts(schema.SPECIES) == "", kinds, sites.texts(schema.SPECIES))
    rows = list(
        zip(
            np.nan_to_num(sites.numbers(schema.SITE)).astype(int).tolist(),
            sites.texts(schema.STREET),
            kinds,
        )
    )
    members: list[list[Any]] = [[] for _ in range(polygons.count)]
    for zone, site in zip(containing(polygons, sites.positions), rows):
        if zone >= 0:
            members[zone].append(site)
    none = tr("No trees are planned here.")
    return [atlas_pages.site_list(own, lines, LIST_LETTERS) or none for own in members]


def _sources(results: Results, base_maps: Sequence[QgsMapLayer]) -> str:
    backdrops = [
        "; ".join(layer.metadata().rights())
        or layer.serverProperties().attribution()
        or layer.name()
        for layer in base_maps
    ]
    sources = "; ".join(dict.fromkeys([*backdrops, *results.sources()]))
    if len(sources) > MOST_SOURCES:
        sources = tr("{0}; and more, as the report lists").format(
            sources[:MOST_SOURCES].rpartition("; ")[0]
        )
    made = tr("Made with Street Trees and QGIS on {0}.").format(date.today().isoformat())
    return f"{tr('Sources: {0}.').format(sources)} {made}" if sources else made


def _around(xy: np.ndarray) -> QgsRectangle:
    box = QgsRectangle(*xy.min(axis=0), *xy.max(axis=0)).buffered(20)
    box.scale(1.04)
    return box
