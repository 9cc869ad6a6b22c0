"""A sheet for the import wizard of i-Tree Eco, which needs each tree's species and diameter."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core import schema
from ...core.change import statuses
from ...core.inventory.names.genera import GENERA
from ...core.inventory.names.nomenclature import Name
from ...core.inventory.names.taxa import Taxa, names_in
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


def eco_names(text: str, name: Name) -> tuple[str, str]:
    """The most exact botanical name, and one to use if Eco does not know that."""
    group = SOFTWOOD if _CONIFER.search(text) else HARDWOOD
    fallback = name.genus if name.genus in GENERA else group
    if not (name.botanical and name.species):
        return name.genus or group, fallback
    return name.species.replace(" ", " x " if _HYBRID.search(text) else " "), fallback


def write_itree(job: Job, records: TreeRecords, folder: Path) -> dict[str, Any]:
    status, seen_in = records.texts(schema.STATUS), records.texts(statuses.SEEN_IN)
    unconfirmed = (status == statuses.UNCERTAIN) & (seen_in == statuses.LATER_ONLY)
    standing = records.trees.living & (status != statuses.LOST) & ~unconfirmed
    unit, cm = UNITS[job["UNITS"]]
    diameter = (records.dbh_cm(required=True) / cm).round(1)
    spellings = Taxa.of(first_known(records.species, np.array("", object)))
    read = names_in(spellings)
    names = np.array([eco_names(text, read[text]) for text in spellings.names], object)
    species, fallback = names.reshape(-1, 2)[spellings.code].T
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
