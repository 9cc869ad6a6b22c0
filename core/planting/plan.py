"""From classed streets and a budget to the trees to plant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..geometry.polygons import containing
from ..geometry.shapes import Shapes, ranges
from ..progress import SILENT, Progress
from ..streets.roadsides import Roadsides
from ..zones.streets import Overlay
from .budget import fair_order
from .clearance import Ground
from .network import Network
from .priority import ranks, shortfall, trees_needed, weight
from .sites import Sites, find_sites

UNFUNDED = "beyond the budget"


@dataclass(frozen=True)
class Aims:
    per_km: float  # the density to reach
    budget: int | None = None  # trees
    zones: Shapes | None = None  # they share the budget, and nothing is planted outside them
    needs: Sequence[np.ndarray] = ()  # each has a value for every place of the `Roadsides`


@dataclass(frozen=True)
class Plan:
    """The first five have a row for each line, with NaN where it was not surveyed."""

    needed: np.ndarray
    room: np.ndarray  # how many of the needed trees fit; all NaN if that is not known
    priority: np.ndarray  # of its whole street
    rank: np.ndarray  # of its whole street
    plant: np.ndarray
    sites: Sites | None = None  # the funded ones, by rank and then along the street
    zone: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # of each site
    # For each vacant site, why it is not in the plan, or None.
    passed_over: np.ndarray = field(default_factory=lambda: np.empty(0, object))


def make_plan(
    network: Network,
    roadsides: Roadsides,
    aims: Aims,
    ground: Ground | None = None,
    progress: Progress = SILENT,
) -> Plan:
    """Rank whole streets, share the budget among the zones, and spend each share from the top.

    With the `ground`, trees go only where they fit, and a zone's vacant sites come first, then
    the gaps in its rows. New rows come last: a roadside with no recorded tree often has no room,
    or another owner.
    """
    needed = trees_needed(network.trees, network.roadside_m, network.pool, aims.per_km)
    metres = roadsides.spread(network.roadside_m)
    weights = np.prod(
        [np.ones(len(metres)), *(weight(need, metres) for need in aims.needs)], axis=0
    )
    priority, rank = _rank_streets(network, roadsides, weights, aims.per_km, needed)
    zone_need, within = _zone_needs(network, roadsides, aims, ground, needed, weights)
    progress(0.1)

    def per_line(line: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(needed), np.nan, np.bincount(line, minlength=len(needed)))

    def funded(zone: np.ndarray, best_first: np.ndarray) -> np.ndarray:
        best_first = best_first[zone[best_first] >= 0]
        return best_first[fair_order(zone[best_first], zone_need)[: aims.budget]]

    if ground is None:
        line, xy = _anywhere(network, needed)
        chosen = funded(_zones(aims, xy), np.argsort(rank[line], kind="stable"))
        return Plan(needed, np.full(len(needed), np.nan), priority, rank, per_line(line[chosen]))

    sites, passed_over = find_sites(
        network, ground, needed * within, aims.zones, progress.part(0.1, 0.95)
    )
    room, zone = per_line(sites.line), _zones(aims, sites.xy)
    # Within a pool, trees move to the pieces that have room for them.
    needed = room + trees_needed(
        network.trees + room, network.roadside_m, network.pool, aims.per_km
    )
    chosen = funded(zone, np.lexsort([sites.station, -sites.gap_m, rank[sites.line], sites.source]))
    chosen = chosen[np.lexsort([sites.station[chosen], rank[sites.line[chosen]]])]
    passed_over[np.setdiff1d(sites.vacant[sites.vacant >= 0], sites.vacant[chosen])] = UNFUNDED
    plant = per_line(sites.line[chosen])
    return Plan(needed, room, priority, rank, plant, sites.take(chosen), zone[chosen], passed_over)


def _rank_streets(
    network: Network, roadsides: Roadsides, weights: np.ndarray, per_km: float, needed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each line, its street's priority (the trees that it lacks, weighted) and rank."""
    street, count = network.street, int(network.street.max(initial=-1)) + 1
    sampled, metres = street[roadsides.line], roadsides.spread(network.roadside_m)
    length = np.bincount(street, network.roadside_m, count)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(sampled, values * metres, count) / length.clip(1e-9)

    lack = np.bincount(street, shortfall(network.trees, network.roadside_m, per_km), count)
    priority = (lack * mean(weights)).round(2)
    needy = np.bincount(street, needed > 0, count) > 0
    southwards = -mean(roadsides.xy @ np.array([-0.37, 1]))  # askew, as grids have many ties
    rank = ranks(priority, length, southwards, needy)
    surveyed = np.where(np.isnan(needed), np.nan, 1)
    return priority.clip(0)[street] * surveyed, rank[street] * surveyed


def _zone_needs(
    network: Network,
    roadsides: Roadsides,
    aims: Aims,
    ground: Ground | None,
    needed: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each zone's weighted need, and how much of each line's need lies within the zones.

    Where their edge follows a street, the side within must not take the trees of both.
    """
    if aims.zones is None:
        return np.ones(1), np.ones(len(needed))
    overlay = Overlay(network.shapes, aims.zones, roadsides, ground.counted if ground else None)
    share, place = overlay.need_share(network.trees, needed), overlay.inside.tree
    amounts = roadsides.spread(needed)[place]
    weighted, plain = (
        np.bincount(overlay.inside.cell, a, aims.zones.count)
        for a in (amounts * weights[place], amounts)
    )
    within = np.bincount(overlay.line, share, len(needed)).clip(max=1)
    return overlay.total(needed, share) * weighted / plain.clip(1e-9), within


def _zones(aims: Aims, xy: np.ndarray) -> np.ndarray:
    return np.zeros(len(xy), int) if aims.zones is None else containing(aims.zones, xy)


def _anywhere(network: Network, needed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line and a rough place of each needed tree, where nothing but bridges is known."""
    lines, feature = network.lines((needed > 0) & ~network.is_bridge)
    part = np.unique(feature, return_index=True)[1]
    part = part[np.argsort(lines.rank[part])]
    count = needed[feature[part]].astype(int)
    along = (ranges(np.zeros_like(count), count) + 0.5) * np.repeat(
        lines.length[part] / count, count
    )
    return np.repeat(feature[part], count), lines.at(np.repeat(part, count), along)
