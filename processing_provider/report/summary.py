"""The figures of each zone: worked out from results, or read from a summary of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...core import schema
from ...core.diversity import cells as cell_maps
from ...core.geometry.polygons import centroids, containing
from ...core.streets.categories import CATEGORIES
from ...core.streets.roadsides import Roadsides
from ...core.zones.streets import KM_FIELDS, Overlay, street_figures, whole_numbers
from ...core.zones.trees import RICHARDS, SIZE_FIELDS, kind_figures, size_figures
from ..inputs.inventory import Inventory
from ..inputs.planting import confirmed_diversity, reasons_of
from ..inputs.species import diameters
from ..inputs.streets import class_limits, limits_column, whole
from ..inputs.zones import Zones, read_zones, whole_area
from ..job import Job
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..layers.write import Column
from ..plugin_info import tr
from ..styles.index import NO_STREETS
from .results import Results

_SIZES = (tr("under 20"), tr("20 to 40"), tr("40 to 60"), tr("60 or more"))
# Each field's type and alias, in the layer's order.
FIELDS: dict[str, tuple[type, str]] = {
    "trees": (int, tr("Trees")),
    "street_trees": (int, tr("Street trees")),
    "street_km": (float, tr("Surveyed streets (km)")),
    "trees_per_km": (float, tr("Trees per km of roadside")),
    "category": (str, tr("Category")),
    **{f: (float, tr("{0} (km)").format(name)) for f, name in zip(KM_FIELDS, CATEGORIES)},
    "km_unsurveyed": (float, tr("Not surveyed (km)")),
    "named": (int, tr("Trees of known genus")),
    "richness": (int, tr("Genera")),
    "shannon": (float, tr("Shannon index")),
    "shannon_std": (float, tr("Diversity (Shannon index of 10 trees)")),
    **{
        f"{field}_{n}": (kind, alias.format(n))
        for n in (1, 2, 3)
        for field, kind, alias in (
            ("genus", str, tr("Genus {0}")),
            ("share", float, tr("Share of genus {0}")),
        )
    },
    "rule_10": (int, tr("No species over 10%")),
    "rule_20": (int, tr("No genus over 20%")),
    "rule_30": (int, tr("No family over 30%")),
    "over_share": (str, tr("Over their share")),
    "measured": (int, tr("Trees of known diameter")),
    **{
        field: (float, tr("Share {0} cm (ideal {1})").format(size, ideal))
        for field, size, ideal in zip(SIZE_FIELDS, _SIZES, RICHARDS)
    },
    "ageing": (int, tr("Ageing")),
    "vacant": (int, tr("Vacant sites")),
    "trees_needed": (int, tr("Trees needed")),
    "planned": (int, tr("Trees planned")),
    "cost": (float, tr("Cost")),
    "limits": (str, tr("Class limits")),
}


@dataclass(frozen=True)
class Summary:
    zones: Zones
    fields: Mapping[str, np.ndarray]  # all `FIELDS`: floats with NaN, or objects with None
    notes: Mapping[str, str]  # on all zones together, and kept in the layer's metadata

    def columns(self) -> list[Column]:
        return [
            Column(schema.ZONE, tr("Zone"), self.zones.names),
            *(
                Column(name, alias, whole(self.fields[name]) if kind is int else self.fields[name])
                for name, (kind, alias) in FIELDS.items()
            ),
        ]


def summary_of(job: Job, results: Results) -> Summary:
    """The summary that is among the results, or else a new one."""
    layer = results.summary
    if layer is None or (
        job["ZONES"] and not job["ZONES"].are(schema.ZONE_SUMMARY) and results.inventory
    ):
        return summarise(job, results, needs_sizes=False)
    made = Provenance.of(layer.layer)
    notes = made.settings if made else {}
    zones = Zones(layer, layer.texts(schema.ZONE), not made or "ZONES" in notes)
    fields = {
        name: np.array([text or None for text in layer.texts(name)], object)
        if kind is str
        else layer.numbers(name)
        for name, (kind, _) in FIELDS.items()
        if layer.find(name)
    }
    return Summary(zones, _completed(fields, len(layer)), notes)


def summarise(job: Job, results: Results, needs_sizes: bool = True) -> Summary:
    """Unless it `needs_sizes`, those of unknown unit are left out instead of asked about."""
    if job["ZONES"]:
        zones = read_zones(job, job["ZONES"], job["NAME_FIELD"])
    else:
        zones = whole_area(job, results.places(whole=True))
    fields, notes = _street_figures(zones, results), dict[str, str]()
    job.progress(0.3)
    if results.cells:
        fields["shannon_std"] = _mean_diversity(zones, results.cells)
    if results.inventory is not None:
        trees = results.inventory.trees
        dbh_cm = trees.dbh_cm if needs_sizes else diameters(trees, job.progress)
        figures, notes = _tree_figures(zones, results.inventory, dbh_cm, fields.get("street_km"))
        if "shannon_std" in fields and np.isnan(figures["shannon_std"]).all():
            del figures["shannon_std"]
        fields.update(figures)
    job.progress(0.6)
    if sites := results.sites:
        zone = containing(zones.layer.shapes, sites.positions) + 1  # one alone pays for a tree
        fields["planned"] = np.bincount(zone, minlength=len(zones.names) + 1)[1:]
        if sites.find(schema.COST) and not np.isnan(cost := sites.numbers(schema.COST)).all():
            fields["cost"] = np.bincount(zone, np.nan_to_num(cost), len(zones.names) + 1)[1:]
    if "planned" in fields and "cost" not in fields and (each := results.setting("COST")):
        fields["cost"] = fields["planned"] * float(each)
    notes["CURRENCY"] = results.setting("CURRENCY")
    return Summary(zones, _completed(fields, len(zones.names)), notes)


def _street_figures(zones: Zones, results: Results) -> dict[str, np.ndarray]:
    streets, plan, polygons = results.streets, results.plan, zones.layer.shapes
    if streets is None:
        return {}
    trees = None if results.inventory is None else results.inventory.trees
    tree_xy = None if trees is None else trees.xy[~trees.in_park]

    def overlay_of(lines: Features) -> Overlay:
        return Overlay(lines.shapes, polygons, Roadsides.of(lines.shapes), tree_xy)

    overlay, limits = overlay_of(streets), class_limits(streets)
    length = streets.numbers(schema.LENGTH_M) * ~np.isin(reasons_of(streets), NO_STREETS)
    fields = street_figures(
        overlay,
        streets.numbers(schema.TREES),
        length,
        streets.numbers(schema.SIDES),
        streets.texts(schema.CATEGORY),
        limits,
    )
    fields["limits"] = limits_column(limits, polygons.count).values
    if plan is not None:
        same = plan.shapes.count == streets.shapes.count and np.array_equal(
            plan.shapes.xy, streets.shapes.xy
        )
        overlay = overlay if same else overlay_of(plan)
        share = overlay.need_share(plan.numbers(schema.TREES), plan.numbers(schema.TREES_NEEDED))
        needed = whole_numbers(overlay.total(plan.numbers(schema.TREES_NEEDED), share))
        fields["trees_needed"] = np.where(fields["street_km"] > 0, needed, np.nan)
        fields["planned"] = whole_numbers(overlay.total(plan.numbers(schema.PLANT), share))
    return fields


def _tree_figures(
    zones: Zones, inventory: Inventory, dbh_cm: np.ndarray, street_km: np.ndarray | None
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """A zone with no record and no surveyed street has no count, which is not a count of 0."""
    trees, polygons = inventory.trees, zones.layer.shapes
    inside = cell_maps.zones(trees.xy, polygons)
    count = np.bincount(inside.cell, minlength=inside.count)
    vacant = np.bincount(
        cell_maps.zones(inventory.vacant.xy, polygons).cell, minlength=inside.count
    )
    looked = (count + vacant > 0) if street_km is None else (count + vacant + street_km > 0)
    taxa = {"species": trees.species, "genus": trees.genus, "family": trees.family}
    fields = {
        "trees": np.where(looked, count, np.nan),
        "vacant": np.where(looked & (len(inventory.vacant) > 0), vacant, np.nan),
        **kind_figures(inside, taxa),
        **size_figures(inside, dbh_cm),
    }
    everywhere = cell_maps.Cells(np.arange(len(trees)), np.zeros(len(trees), int), 1)
    town = kind_figures(everywhere, taxa)
    outside = np.count_nonzero(np.bincount(inside.tree, minlength=len(trees)) == 0)
    notes = {
        "COUNTED": inventory.summary(),
        "OUTSIDE": str(outside or ""),
        "OVER_SHARE": town["over_share"][0] or ("none" if town["rule_20"][0] == 1 else ""),
    }
    return fields, notes


def _mean_diversity(zones: Zones, cells: Features) -> np.ndarray:
    """Where no tree has a name: the mean of the confirmed cells, by their trees."""
    diversity = confirmed_diversity(cells)
    inside = cell_maps.zones(centroids(cells.shapes), zones.layer.shapes)
    trees = (np.nan_to_num(cells.numbers(schema.TREES)) * ~np.isnan(diversity))[inside.tree]
    total = np.bincount(inside.cell, trees, inside.count)
    weighted = np.bincount(inside.cell, trees * np.nan_to_num(diversity)[inside.tree], inside.count)
    return weighted / np.where(total > 0, total, np.nan)


def _completed(fields: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
    """All the fields, with NULL in those that the results do not tell."""
    unknown = np.full(count, None)
    return {
        name: fields.get(name, unknown).astype(object if kind is str else float)
        for name, (kind, _) in FIELDS.items()
    }
