"""A sheet for the import wizard of i-Tree Eco, which needs each tree's species and diameter."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core import schema
from ...core.change import statuses
from ...core.inventory.genera import GENERA
from ...core.inventory.taxa import genus_of, species_of
from ...core.storage import filling
from ..inputs.tree_records import TreeRecords, first_known
from ..job import Job
from ..layers.crs import WGS84
from ..layers.write import Column, new_records
from ..plugin_info import tr
from .files import save_layer

SHEET, UNMEASURED = "itree-eco.csv", "without-diameter.csv"
UNITS = {"metric": ("cm", 1.0), "imperial": ("in", 2.54)}
HARDWOOD, SOFTWOOD = "MACLASS", "PICLASS"  # Eco's classes for trees of unknown genus
_HYBRID = re.compile(r"^\w+ (×|x )", re.I)
_CONIFER = re.compile(r"conif|softwood|nadel|naald|r[eé]sineux|barrtr|pinaceae|cupressaceae", re.I)


def eco_names(name: str | None) -> tuple[str, str]:
    """The most exact botanical name, and one to use if Eco does not know that."""
    genus = GENERA.get(genus_of(name or ""))
    if genus is None:
        group = SOFTWOOD if _CONIFER.search(name or "") else HARDWOOD
        return group, group
    first, _, epithet = species_of(name or "").partition(" ")
    if first != genus.name or not epithet:
        return genus.name, genus.name
    hybrid = "x " if _HYBRID.search(name or "") else ""
    return f"{first} {hybrid}{epithet}", genus.name


def write_itree(job: Job, records: TreeRecords, folder: Path) -> dict[str, Any]:
    status, seen_in = records.texts(schema.STATUS), records.texts(statuses.SEEN_IN)
    unconfirmed = (status == statuses.UNCERTAIN) & (seen_in == statuses.LATER_ONLY)
    standing = records.trees.living & (status != statuses.LOST) & ~unconfirmed
    unit, cm = UNITS[job["UNITS"]]
    diameter = (records.dbh_cm(required=True) / cm).round(1)
    known = {name: eco_names(name) for name in set(records.species[standing])}
    names = np.array([known.get(name, (None, None)) for name in records.species], object)
    species, fallback = names.reshape(-1, 2).T
    longitude, latitude = job.ground.to_lonlat(np.nan_to_num(records.trees.xy[standing])).round(7).T
    columns = {
        "User Tree ID": first_known(records.asset_id, records.texts(schema.TREE_ID))[standing],
        "Species": species[standing],
        "Genus or class": fallback[standing],
        f"DBH 1 ({unit})": diameter[standing],
        "Latitude": latitude,
        "Longitude": longitude,
        "Date": records.texts(schema.DATE)[standing],
        "Name as recorded": records.species[standing],
        "Condition": records.texts(schema.CONDITION)[standing],
        "Comments": records.texts(schema.NOTE)[standing],
        "Credit": records.texts(schema.CREDIT)[standing],
    }
    columns = {"ID": np.arange(len(latitude)) + 1, **columns}
    measured = diameter[standing] > 0
    with filling(folder) as drafts:
        for file, rows in ((SHEET, measured), (UNMEASURED, ~measured)):
            table = [Column(name, name, values[rows]) for name, values in columns.items()]
            layer = new_records(table, None, WGS84).without_formulas().in_memory("trees")
            save_layer(layer, drafts / file, "WRITE_BOM=YES", "STRING_QUOTING=IF_NEEDED")

    unnamed = sum(name in (HARDWOOD, SOFTWOOD) for name in species[standing][measured])
    text = tr(
        "{0:,} trees are in {1}, {2:,} of them without a genus. {3:,} lack a diameter: see {4}."
    )
    job.progress.info(text.format(measured.sum(), SHEET, unnamed, (~measured).sum(), UNMEASURED))
    job.progress.info(
        tr("The sheet follows Eco's documented import, but has not been tried in Eco.")
    )
    return {
        "SHEET": str(folder / SHEET),
        "TREE_COUNT": int(measured.sum()),
        "NO_DIAMETER_COUNT": int((~measured).sum()),
    }
