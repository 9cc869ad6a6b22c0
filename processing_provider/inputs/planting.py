"""What a planting plan reads: the streets, their needs, and what stands beside them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import schema
from ...core.errors import UserError
from ...core.geometry.polygons import containing
from ...core.inventory.status import reasons
from ...core.planting.clearance import Distances, Ground, Obstacle
from ...core.planting.network import Network
from ...core.streets.roadsides import Roadsides
from ...core.streets.segments import NOT_A_STREET, REPEAT, STRAY
from .. import parameters as p
from ..job import Job
from ..layers.provenance import Provenance
from ..layers.raster_values import sample
from ..layers.read import Features
from ..plugin_info import tr
from .inventory import Inventory
from .streets import NAME_FIELDS, bridges, street_names
from .zones import Zones

DISTANCES = ("SPACING", "JUNCTION_DISTANCE", "OBSTACLE_DISTANCE", "EDGE_DISTANCE")
MOTORWAYS = ("motorway", "motorway_link", "trunk", "trunk_link")


def need_parameters() -> list[Any]:
    order = tr("Higher values come first. Only their order matters.")
    return [
        p.field("NEED_FIELD", tr("Need of the streets"), "INPUT", help=order, optional=True),
        p.field("ZONE_NEED_FIELD", tr("Need of the zones"), "ZONES", help=order, optional=True),
        p.raster("NEED_RASTER", tr("Need as a raster, such as heat"), help=order, optional=True),
        p.layer(
            "DIVERSITY",
            tr("Diversity cells"),
            p.POLYGONS,
            help=tr("From either diversity tool. The least diverse come first."),
            optional=True,
        ),
    ]


def distance_parameters() -> list[Any]:
    usual = Distances()
    edges = tr("Such as driveways and mains. An obstacle's own field “clearance” (m) comes first.")
    return [
        p.number(name, label, metres, least, 100, help=text, advanced=True)
        for name, label, metres, least, text in (
            ("SPACING", tr("Least distance between trees (m)"), usual.spacing, 2, ""),
            (
                "JUNCTION_DISTANCE",
                tr("Least distance from a junction (m)"),
                usual.junction,
                0,
                tr("From the kerb of the crossing street."),
            ),
            (
                "OBSTACLE_DISTANCE",
                tr("Least distance from a point obstacle (m)"),
                usual.point,
                0,
                tr("Such as street lights, poles and hydrants."),
            ),
            ("EDGE_DISTANCE", tr("Least distance from other obstacles (m)"), usual.edge, 0, edges),
        )
    ]


def name_field_of(streets: Features) -> str | None:
    """The field of names that the density index went by."""
    made = Provenance.of(streets.layer)
    chosen = [made.settings["NAME_FIELD"]] if made and "NAME_FIELD" in made.settings else []
    return streets.find(*chosen, *NAME_FIELDS)


def names_of(streets: Features) -> np.ndarray:
    """Each line's name, or ""."""
    names = street_names(streets, name_field_of(streets))
    return np.full(len(streets), "", object) if names is None else names


def reasons_of(streets: Features) -> np.ndarray:
    """Why each line has no category, where the layer says."""
    has_reasons = streets.find(schema.REASON)
    return streets.texts(schema.REASON) if has_reasons else np.full(len(streets), "", object)


def read_network(streets: Features) -> Network:
    if not all(map(streets.find, (schema.TREES, schema.LENGTH_M, schema.SIDES))):
        raise UserError(
            tr(
                "“{0}” lacks the fields trees, length_m and sides. Run “Tree density by "
                "street” first."
            ).format(streets.name)
        )
    reason, count = reasons_of(streets), len(streets)
    is_path = reason == NOT_A_STREET
    if is_path.any() and (kind := streets.find("highway", "fclass")):
        is_path &= ~np.isin(streets.texts(kind), MOTORWAYS)
    return Network(
        streets.shapes,
        names_of(streets),
        trees=streets.numbers(schema.TREES),
        length_m=streets.numbers(schema.LENGTH_M),
        sides=streets.numbers(schema.SIDES),
        seen=streets.texts(schema.SEEN) if streets.find(schema.SEEN) else np.full(count, "both"),
        pool=_pools(streets),
        is_road=~is_path & ~np.isin(reason, (REPEAT, STRAY)),
        is_path=is_path,
        is_bridge=bridges(streets),
    )


def read_needs(job: Job, roadsides: Roadsides, zones: Zones | None) -> list[np.ndarray]:
    """Each measure of need at the roadsides, with NaN where it is not known."""
    streets, needs = job["INPUT"], {}
    street_field, zone_field = job["NEED_FIELD"], job["ZONE_NEED_FIELD"]
    if street_field and zones and not streets.find(street_field) and zones.layer.find(street_field):
        street_field, zone_field = None, street_field

    def of_areas(areas: Features, values: np.ndarray) -> np.ndarray:
        return np.append(values, np.nan)[containing(areas.shapes, roadsides.xy)]

    if street_field:
        needs[street_field] = streets.numbers(street_field)[roadsides.line]
    if zone_field and zones:
        needs[f"{zones.layer.name}: {zone_field}"] = of_areas(
            zones.layer, zones.layer.numbers(zone_field)
        )
    if raster := job["NEED_RASTER"]:
        needs[raster.name()] = sample(raster, roadsides.xy, job.ground.crs)
    for name, need in needs.items():
        if len(need) and np.isnan(need).all():
            job.progress.warn(tr("“{0}” has no value at any street, so no effect.").format(name))
    if cells := job["DIVERSITY"]:
        diversity = confirmed_diversity(cells)
        if np.isnan(diversity).all():
            job.progress.info(tr("No cell has a confirmed diversity, so the ranks ignore it."))
        return [*needs.values(), of_areas(cells, -diversity)]
    return list(needs.values())


def confirmed_diversity(cells: Features) -> np.ndarray:
    """The standardised Shannon index, with NaN where it is unknown or unconfirmed."""
    shannon = cells.numbers("shannon_std")
    if not cells.find(schema.EVIDENCE):
        return shannon
    return np.where(cells.texts(schema.EVIDENCE) == schema.UNCONFIRMED, np.nan, shannon)


def read_ground(job: Job, inventory: Inventory) -> Ground:
    """A removed tree leaves room. Stumps, dead trees and unsuitable sites take it."""
    placed = np.isfinite(inventory.xy[:, 0])
    takes_room = placed & ~np.isin(inventory.reason.astype(str), (reasons.VACANT, reasons.REMOVED))
    for layer in [*job["EXCLUDE"], *job["OBSTACLES"]]:
        if not isinstance(layer, Features):
            raise UserError(tr("“{0}” is no vector layer. Polygonize it.").format(layer.name()))
    for layer in job["EXCLUDE"]:
        if layer.dimension != schema.POLYGONS:
            text = tr("“{0}” has no areas to stay out of. Give it as an obstacle.")
            raise UserError(text.format(layer.name))
    return Ground(
        trees=inventory.xy[takes_room],
        pits=inventory.xy[placed & ~inventory.in_park],
        counted=inventory.xy[inventory.living & ~inventory.in_park],
        vacant=inventory.vacant.xy,
        obstacles=list(map(_obstacle, job["OBSTACLES"])),
        excluded=[layer.shapes for layer in job["EXCLUDE"]],
        distances=Distances(*(job[name] for name in DISTANCES)),
    )


def unused_distances(ground: Ground | None) -> tuple[str, ...]:
    """The parameters that had no effect, and so stay out of a layer's record."""
    if ground is None:
        return DISTANCES
    has_points = any(obstacle.shapes.dimension == schema.POINTS for obstacle in ground.obstacles)
    return () if has_points else ("OBSTACLE_DISTANCE",)


def _obstacle(layer: Features) -> Obstacle:
    own = layer.numbers("clearance") if layer.find("clearance") else None
    if own is not None and ((own < 0) | (own > 100)).any():
        raise UserError(tr("A “clearance” in “{0}” is not 0 to 100 m.").format(layer.name))
    return Obstacle(layer.shapes, own)


def _pools(streets: Features) -> np.ndarray:
    """Merged layers repeat pool numbers, so a pool is known by its length too."""
    alone = np.arange(len(streets))
    if not streets.are(schema.SEGMENTS) or not len(streets):
        return alone
    keys = np.column_stack([streets.numbers(schema.POOL), streets.numbers(schema.POOL_M)])
    keys = np.where(np.isnan(keys).any(axis=1, keepdims=True), -1 - alone[:, None], keys)
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()
