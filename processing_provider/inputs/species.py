"""The user's lists of what may and may not be planted, and the choice among them."""

from __future__ import annotations

import re
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer

from ...core.errors import UserError
from ...core.geometry.polygons import containing
from ...core.inventory.names.taxa import genus_of, species_of
from ...core.inventory.sizes import UnknownUnit
from ...core.inventory.status import reasons
from ...core.planting import palette
from ...core.planting.palette import Kind
from ...core.progress import Progress
from .. import parameters as p
from ..job import Job
from ..layers.table import Table
from ..layers.tables import headers
from ..plugin_info import tr
from .inventory import Inventory
from .zones import Zones, as_features

_PATH = re.compile(r"[/\\]|\.\w{3,4}$")
_HEADER = re.compile("name|botanic|scientific|species|genus|taxon", re.IGNORECASE)


def species_parameters() -> list[Any]:
    return [
        p.text(
            "SPECIES",
            tr("Trees to choose from"),
            help=tr(
                "Genera or species, separated by commas, or the name or file of a table that "
                "lists them. By default the genera that grow well along the streets."
            ),
            optional=True,
        ),
        p.text(
            "AVOID",
            tr("Trees never to plant"),
            help=tr("Likewise. What is over its share of the 10-20-30 rule is avoided anyway."),
            optional=True,
        ),
    ]


def read_kinds(job: Job, name: str) -> list[Kind]:
    """A typed list, or the column of a table that holds the most names of trees."""
    given = job.parameters.get(name)
    texts = _split(", ".join(map(str, given)) if isinstance(given, list) else job[name] or "")
    is_path = bool(texts and _PATH.search(texts[-1]))
    if given and (is_path or not texts or not all(map(genus_of, texts))):
        table = job.tool.parameterAsVectorLayer(job.parameters, name, job.context)
        if table is not None:
            texts = _column(job, table)
        elif (file := Path(job[name])).suffix.lower() == ".txt" and file.is_file():
            texts = _split(file.read_text("utf-8-sig", errors="replace"))
        elif is_path:
            raise UserError(tr("“{0}” could not be opened as a table.").format(job[name]))
    if unknown := [text for text in texts if not genus_of(text)]:
        text = tr("Not understood in “{0}”: {1}. Give botanical names, such as Tilia cordata.")
        label = job.tool.parameterDefinition(name).description()
        raise UserError(text.format(label, ", ".join(unknown[:10])))
    return [Kind(genus_of(text), species_of(text)) for text in texts]


def choose_kinds(
    job: Job,
    lists: tuple[list[Kind], list[Kind]],
    inventory: Inventory,
    zones: Zones | None,
    site_zone: np.ndarray,
    site_street: np.ndarray,
) -> list[Kind | None]:
    """What to plant at each site. `lists` has the kinds that the user offers, and the barred.

    A zone's sites follow one another.
    """
    (offered, barred), trees = lists, inventory.trees
    taxa = {"species": trees.species, "genus": trees.genus, "family": trees.family}
    everywhere = np.zeros(len(trees), int)
    (town,) = palette.stocks(taxa, everywhere, 1)
    stocks = [town]
    if zones:
        stocks = palette.stocks(taxa, containing(zones.layer.shapes, trees.xy), len(zones.names))
    kinds = palette.palette(offered or _proven(inventory, job.progress), town, barred)
    if refused := [k.species or k.genus for k in offered if not town.allows(k)]:
        job.progress.info(
            tr("Already over their share, so not used: {0}.").format(", ".join(refused))
        )
    kinds = kinds if offered else kinds[: palette.PALETTE]

    chosen: list[Kind | None] = []
    too_many = 0
    for sites in np.split(np.arange(len(site_zone)), np.flatnonzero(np.diff(site_zone)) + 1):
        if len(sites):
            job.progress(0)
            planted, over = palette.assign(kinds, stocks[site_zone[sites[0]]], site_street[sites])
            chosen += planted
            too_many += over
    if blank := chosen.count(None):
        text = tr("No genus is known to suit {0:,} sites. List more trees to choose from.")
        (job.progress.warn if offered else job.progress.info)(text.format(blank))
    if too_many:
        text = tr(
            "Trees that take their kind over its share: {0:,}. List more trees to choose from."
        )
        job.progress.info(text.format(too_many))
    return chosen


def _proven(inventory: Inventory, progress: Progress) -> list[Kind]:
    trees = inventory.trees
    along_streets = trees if trees.in_park.all() else trees.take(~trees.in_park)
    lost = inventory.take(inventory.reason == reasons.DEAD)
    return palette.proven(
        along_streets.genus, diameters(along_streets, progress), Counter(lost.genus.labels())
    )


def diameters(trees: Inventory, progress: Progress) -> np.ndarray:
    """For work that can go on without the sizes, if their unit is unknown."""
    try:
        return trees.dbh_cm
    except UnknownUnit as question:
        progress.info(tr("Trunk sizes are not used. {0}").format(question))
        return np.full(len(trees), np.nan)


def _split(text: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,;\t\n]", text) if name.strip()]


def _column(job: Job, layer: QgsVectorLayer) -> list[str]:
    """The names in the best column, without the title, header and total around them.

    A list that has no header has its first name as one.
    """
    table = as_features(job, layer)
    readings = [table, *chain.from_iterable(headers.sheets(table))]
    columns = [(reading, field) for reading in readings for field in reading.fields.names()]
    reading, field = max(columns, key=lambda column: _merit(*column), default=(table, ""))
    best = _filled([field, *reading.texts(field)]) if field else []
    first = next((row for row, text in enumerate(best) if genus_of(text)), None)
    if first is None:
        raise UserError(tr("No field of “{0}” holds names of trees.").format(table.name))
    titles = (row + 1 for row in range(first) if row == 0 or _HEADER.search(best[row]))
    return [text for text in best[max(titles, default=0) :] if text.lower() != "total"]


def _merit(table: Table, field: str) -> tuple[int, int, int, int]:
    """Of a column as the list. Read from a title on, a table seems to have fewer columns."""
    texts = _filled([field, *table.sample[field]])
    botanical = sum(text.split()[0].capitalize() == genus_of(text) for text in texts)
    genera, species = (sum(map(bool, map(name_of, texts))) for name_of in (genus_of, species_of))
    return botanical, genera, species, table.fields.count()


def _filled(texts: list[str]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]
