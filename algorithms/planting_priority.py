"""Index lines to ranked streets, and with the trees to the sites to plant."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import schema
from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..core.planting.budget import affordable
from ..core.planting.network import Network
from ..core.planting.plan import Aims, Plan, make_plan
from ..core.planting.priority import TARGETS, least_density
from ..core.planting.sites import SOURCES, Sites
from ..core.streets.roadsides import Roadsides
from ..core.zones.names import by_name
from ..processing_provider import parameters as p
from ..processing_provider.inputs import planting as inputs
from ..processing_provider.inputs.inventory import Inventory, inventory_parameters, read_inventory
from ..processing_provider.inputs.species import choose_kinds, read_kinds, species_parameters
from ..processing_provider.inputs.streets import class_limits, whole
from ..processing_provider.inputs.zones import Zones, read_zones, zone_parameters
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import planting as styles
from ..processing_provider.tool import Group, Tool

if TYPE_CHECKING:
    from ..core.planting.palette import Kind


class PlantingPriority(Tool):
    ID = "plantingpriority"
    PAGE = "planting"
    TITLE = tr("Planting priority")
    GROUP = Group.DECIDE
    TAGS = tr("plant,priority,budget,rank,need,heat,equity,street,sites,vacant,gap,species,cost")
    HELP = tr("""
        Ranks whole streets by the trees that they lack, shares a budget among zones by their need,
        and finds a site and a genus for each new tree.

        Sites are the inventory's vacant sites first, then the widest gaps in the rows, then bare
        roadsides, all clear of trees, junctions, bridges and obstacles.
        Sites found from gaps need a look on the ground.
        Genera are chosen to bring each zone towards the 10-20-30 rule.

        A need, such as heat or population, multiplies a street's priority and its zone's share: by
        2 where it is highest, and by ½ where it is lowest. Diversity cells do the same, in favour
        of the least diverse. Streets that were not surveyed get no trees.

        Without the trees there are no sites, and the tool does not know where there is room.
    """)

    def declare(self) -> list[Any]:
        target: Any = p.choice(
            "TARGET",
            tr("Category to reach"),
            TARGETS,
            help=tr("From 20, 30, 40 or 50 trees per km of roadside, or the index's own limits."),
        )
        target.setDefaultValue("Good")
        return [
            p.layer(
                "INPUT",
                tr("Streets with the density index"),
                p.LINES,
                help=tr("From “Tree density by street”, or the segments of a drive."),
            ),
            p.layer(
                "TREES",
                tr("Trees"),
                p.POINTS,
                p.TABLE,
                help=tr("The inventory with its vacant sites, or the trees of a drive."),
                optional=True,
            ),
            target,
            p.integer(
                "BUDGET", tr("Budget (trees)"), None, 0, help=tr("If empty, all that are needed.")
            ),
            p.number("FUNDS", tr("Budget (money)"), None, 0, help=tr("It needs a tree's cost.")),
            p.number("COST", tr("Cost of one tree"), None, 0, help=tr("With planting and care.")),
            p.text("CURRENCY", tr("Currency"), help=tr("Such as $ or EUR."), optional=True),
            *zone_parameters(
                tr("They share the budget by need. Nothing is planted outside them."),
                "ZONE_NAME_FIELD",
            ),
            p.layers(
                "EXCLUDE",
                tr("Areas to stay out of"),
                p.POLYGONS,
                help=tr("Such as water, bridges and buildings."),
                optional=True,
            ),
            p.layers(
                "OBSTACLES",
                tr("Obstacles"),
                p.TABLE,
                help=tr("Points, lines or areas, such as hydrants, lights, driveways and mains."),
                optional=True,
            ),
            *species_parameters(),
            *inputs.need_parameters(),
            *inputs.distance_parameters(),
            *inventory_parameters("TREES", names=True, sizes=True),
            p.layer_output("OUTPUT", tr("Planting priority"), p.LINES),
            p.layer_output("SITES", tr("Planting sites"), p.POINTS),
            p.layer_output(
                "LEFT_OUT", tr("Vacant sites not in the plan"), p.POINTS, on_request=True
            ),
            p.number_output("TREES_NEEDED", tr("Trees needed")),
            p.number_output("TREES_PLANTED", tr("Trees to plant")),
            p.number_output("NO_ROOM", tr("Needed trees for which no room was found")),
            p.number_output("TOTAL_COST", tr("Cost of the plan")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        _check(job)
        streets, lists = job["INPUT"], (read_kinds(job, "SPECIES"), read_kinds(job, "AVOID"))
        network = inputs.read_network(streets)
        zones = read_zones(job, job["ZONES"], job["ZONE_NAME_FIELD"]) if job["ZONES"] else None
        inventory = read_inventory(job, "TREES") if job["TREES"] else None
        roadsides = Roadsides.of(network.shapes)
        aims = Aims(
            least_density(job["TARGET"], class_limits(streets)),
            affordable(job["BUDGET"], job["FUNDS"], job["COST"]),
            zones.layer.shapes if zones else None,
            inputs.read_needs(job, roadsides, zones),
        )
        ground = None if inventory is None else inputs.read_ground(job, inventory)
        for unused in inputs.unused_distances(ground):
            job.record(unused, None)
        plan = make_plan(network, roadsides, aims, ground, job.progress.part(0.1, 0.9))

        columns = [
            Column(schema.TREES_NEEDED, tr("Trees needed"), whole(plan.needed)),
            Column(schema.ROOM, tr("Needed trees that fit"), whole(plan.room)),
            Column(
                "priority", tr("Priority (weighted trees that the street lacks)"), plan.priority
            ),
            Column(schema.RANK, tr("Rank of the street"), whole(plan.rank)),
            Column(schema.PLANT, tr("Trees to plant"), whole(plan.plant)),
        ]
        job.write("OUTPUT", columns, copy=streets, style=styles.priorities)
        if inventory is not None and plan.sites is not None:
            sites, zone = plan.sites, plan.zone
            if zones:  # sites are numbered through the zones as an atlas has them
                order = np.argsort(np.argsort(by_name(zones.names))[zone], kind="stable")
                sites, zone = sites.take(order), zone[order]
            kinds = choose_kinds(job, lists, inventory, zones, zone, network.street[sites.line])
            _write_sites(job, replace(plan, zone=zone), sites, network, zones, inventory, kinds)
        return _summary(job, plan, aims.budget)


def _check(job: Job) -> None:
    if job["FUNDS"] is not None and not job["COST"]:
        raise UserError(tr("A budget of money needs the cost of one tree."))
    about_sites = job["EXCLUDE"] or job["OBSTACLES"] or job["SPECIES"] or job.destination("SITES")
    if about_sites and not job["TREES"]:
        raise UserError(tr("Sites are found between the trees. Give the trees too."))


def _write_sites(
    job: Job,
    plan: Plan,
    sites: Sites,
    network: Network,
    zones: Zones | None,
    inventory: Inventory,
    kinds: list[Kind | None],
) -> None:
    vacant, streets = inventory.vacant, job["INPUT"]

    def texts(values: Any) -> np.ndarray:
        return np.array([None if value in (None, "") else str(value) for value in values], object)

    ids = (
        vacant.layer.values(vacant.id_field)
        if len(vacant) and vacant.id_field
        else vacant.layer.ids
    )
    records = np.append(ids[vacant.feature].astype(object), [None])[sites.vacant]
    lon, lat = job.ground.to_lonlat(sites.xy).round(7).T
    columns = [
        Column(schema.SITE, tr("Site"), np.arange(len(sites)) + 1),
        Column(
            schema.ZONE, tr("Zone"), zones.names[plan.zone] if zones else np.full(len(sites), None)
        ),
        Column(schema.STREET, tr("Street"), texts(network.names[sites.line])),
        Column(schema.RANK, tr("Rank of the street"), whole(plan.rank[sites.line])),
        Column(schema.GENUS, tr("Genus to plant"), texts(kind and kind.genus for kind in kinds)),
        Column(
            schema.SPECIES, tr("Species to plant"), texts(kind and kind.species for kind in kinds)
        ),
        Column(schema.SOURCE, tr("Found as"), np.array(SOURCES, object)[sites.source]),
        Column("check", tr("Needs a look on the ground"), (sites.vacant < 0).astype(int)),
        Column("record", tr("The vacant site's id in the inventory"), texts(records)),
        Column(schema.COST, tr("Cost"), np.full(len(sites), job["COST"], float)),
        Column("lon", tr("Longitude"), lon),
        Column("lat", tr("Latitude"), lat),
    ]
    xy = job.ground.transform(sites.xy, job.ground.crs, streets.crs)
    job.write("SITES", columns, Shapes.of_points(xy), crs=streets.crs, style=styles.sites)
    unused = np.flatnonzero(plan.passed_over.astype(bool))
    job.write(
        "LEFT_OUT",
        [Column(schema.REASON, tr("Why it is not in the plan"), plan.passed_over[unused])],
        Shapes.of_points(vacant.xy[unused]),
        copy=inventory.layer,
        rows=vacant.feature[unused],
        style=styles.passed_over,
    )
    if len(unused):
        counts = Counter(plan.passed_over[unused]).most_common()
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts)
        job.record("LEFT_OUT", reasons)
        job.progress.info(tr("Vacant sites not in the plan: {0}.").format(reasons))
    if gaps := np.count_nonzero(sites.vacant < 0):
        job.progress.info(
            tr("Sites found from gaps need a look on the ground: {0:,}.").format(gaps)
        )


def _summary(job: Job, plan: Plan, budget: int | None) -> dict[str, Any]:
    needed, planted = int(np.nansum(plan.needed)), int(np.nansum(plan.plant))
    if budget is not None and planted < budget:
        text = tr(
            "Only {0:,} of the budget's {1:,} trees are needed and fit. Try a higher category."
        )
        job.progress.info(text.format(planted, budget))
    if job["ZONES"] and needed and budget != 0 and not planted:
        job.progress.warn(tr("No tree fits in any zone. Check that the zones cover the streets."))
    return {
        "TREES_NEEDED": needed,
        "TREES_PLANTED": planted,
        "NO_ROOM": None if plan.sites is None else needed - int(np.nansum(plan.room)),
        "TOTAL_COST": None if job["COST"] is None else planted * job["COST"],
    }
