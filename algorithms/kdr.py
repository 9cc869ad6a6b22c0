"""Tree points to the Kernel Density Ranking raster."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Any

from ..core import schema
from ..core.kdr.kernels import KERNELS
from ..core.kdr.ranking import CORRIDOR, DensityMap
from ..processing_provider import parameters as p
from ..processing_provider.inputs.inventory import (
    inventory_outputs,
    inventory_parameters,
    read_inventory,
)
from ..processing_provider.job import Job
from ..processing_provider.layers.rasters import geotiff
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import ranks as styles
from ..processing_provider.tool import Group, Tool


class Kdr(Tool):
    ID = "kdr"
    TITLE = tr("Kernel density ranking")
    GROUP = Group.DENSITY
    PAGE = "density-ranking"
    TAGS = tr("kdr,kde,kernel,density,rank,heatmap,hotspot,raster,percentile")
    HELP = tr("""
        Maps where trees stand densely or sparsely, as a raster of ranks from 0 to 1.

        Vacant sites, stumps and dead or removed trees are left out.

        A rank of 0.8 means that 80% of the trees stand in places that are no denser. Ranks compare
        places within one layer. To compare towns or years, also save the density in trees per
        hectare, with the same bandwidth.

        Places with no tree in reach are NoData, and so transparent. If you give a surveyed area,
        treeless places inside it have rank 0, and everything outside it is NoData.

        Leave the bandwidth and the pixel size empty to have them chosen; the log states them. A
        raster of more than a billion pixels, not counting empty tiles, is refused.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer("INPUT", tr("Trees"), p.POINTS, p.TABLE, help=tr("Any points will do.")),
            p.number(
                "BANDWIDTH",
                tr("Bandwidth (m)"),
                None,
                0.01,
                1e6,
                help=tr(
                    "The radius of the quartic kernel, or the standard deviation of the Gaussian. "
                    "By default the kernel takes in about 30 trees."
                ),
            ),
            p.number(
                "PIXEL_SIZE",
                tr("Pixel size (m)"),
                None,
                0,
                1e6,
                help=tr("By default about a tenth of the kernel's radius."),
            ),
            p.choice(
                "KERNEL",
                tr("Kernel"),
                KERNELS,
                help=tr("With the same bandwidth, the Gaussian smooths almost 3 times as widely."),
            ),
            p.field(
                "WEIGHT_FIELD",
                tr("Weight"),
                "INPUT",
                help=tr("A point counts as this many trees. Points with NULL are left out."),
                optional=True,
            ),
            p.layer(
                "SURVEYED",
                tr("Surveyed lines or area"),
                p.LINES,
                p.POLYGONS,
                help=tr("Where trees were looked for, such as the segments of a drive."),
                optional=True,
            ),
            p.number(
                "CORRIDOR",
                tr("Surveyed distance from the lines (m)"),
                CORRIDOR,
                1,
                10_000,
                help=tr("How far to each side of a surveyed line the map is drawn."),
                advanced=True,
            ),
            *inventory_parameters(),
            p.raster_output("OUTPUT", tr("Density rank")),
            p.raster_output("DENSITY", tr("Trees per hectare"), on_request=True),
            p.number_output("BANDWIDTH_USED", tr("Bandwidth (m)")),
            p.number_output("PIXEL_SIZE_USED", tr("Pixel size (m)")),
            p.number_output("TREE_COUNT", tr("Trees")),
            *inventory_outputs(),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        rows = read_inventory(job)
        trees, field, surveyed = rows.trees, job["WEIGHT_FIELD"], job["SURVEYED"]
        plan = DensityMap(
            trees.xy,
            bandwidth=job["BANDWIDTH"],
            pixel=job["PIXEL_SIZE"],
            kernel=job["KERNEL"],
            weights=trees.layer.numbers(field)[trees.feature] if field else None,
            surveyed=surveyed and surveyed.shapes,
            corridor=job["CORRIDOR"],
            progress=job.progress.part(0, 0.05),
        )
        job.record("BANDWIDTH", plan.bandwidth)
        job.record("PIXEL_SIZE", plan.raster.pixel)
        if not surveyed or surveyed.dimension != schema.LINES:
            job.record("CORRIDOR", None)
        _write(job, plan)
        used = {"BANDWIDTH_USED": plan.bandwidth, "PIXEL_SIZE_USED": plan.raster.pixel}
        return {**used, "TREE_COUNT": len(trees), **rows.counts()}


def _write(job: Job, plan: DensityMap) -> None:
    ranks = plan.ranks(job.progress.part(0.05, 0.3))
    by_density = partial(styles.densities, breaks=ranks.densities(styles.SHARES))
    paths = {"rank": job.draft("OUTPUT", styles.ranks), "density": job.draft("DENSITY", by_density)}
    with ExitStack() as files:
        writers = {
            band: files.enter_context(geotiff(path, plan.raster, job.ground.crs, band))
            for band, path in paths.items()
            if path
        }
        for tile in plan.tiles(ranks, job.progress.part(0.3, 1)):
            for band, write in writers.items():
                write(getattr(tile, band), tile.column, tile.row)
