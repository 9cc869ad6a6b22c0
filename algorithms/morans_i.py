"""Any layer with a number to Moran's I and the cluster map."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..core import schema
from ..core.geometry.shapes import Shapes
from ..core.moran.contiguity import across_antimeridian
from ..core.moran.statistics import (
    MAX_PERMUTATIONS,
    LocalMoran,
    Untestable,
    global_moran,
    local_moran,
)
from ..core.moran.weights import CONTACTS, KINDS, MAX_NEIGHBOURS, Weights, spatial_weights
from ..processing_provider import parameters as p
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import clusters as styles
from ..processing_provider.tool import Group, Tool

EQUATOR_M = 40_075_016.685578488  # the width of Web Mercator
FROM_PHOTOS = ("shannon", "simpson", "richness", "dominant")  # how the fields of cells begin


class MoransI(Tool):
    ID = "moransi"
    TITLE = tr("Moran's I and cluster map")
    GROUP = Group.DECIDE
    TAGS = tr("moran,lisa,autocorrelation,cluster,hotspot,outlier,spatial statistics")
    PAGE = "moran"
    HELP = tr("""
        Tests whether neighbouring features have similar values, and maps clusters and outliers.

        Moran's I is above 0 when neighbours are alike, near 0 when values lie at random, and below
        0 when neighbours differ. Its p-value says how often shuffled values give a pattern as
        strong.

        The map marks high values among high ones (High-High), low among low (Low-Low), and the
        outliers High-Low and Low-High. Because every feature is tested, the local p-values are
        corrected for false discovery: shuffled values should give no clusters.

        Features without a value are Undefined, and those without a neighbour are Isolated. Both
        are left out of the statistics.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Layer"),
                *(p.POLYGONS, p.LINES, p.POINTS, p.TABLE),
                help=tr("Polygons, lines or points, such as diversity cells or street segments."),
            ),
            p.field(
                "FIELD", tr("Field"), "INPUT", help=tr("Numbers, which may be stored as text.")
            ),
            p.choice(
                "WEIGHTS",
                tr("Neighbours"),
                KINDS,
                help=tr(
                    "queen: features that touch. rook: polygons that share a stretch of border. "
                    "knn: the nearest few. distance: all within a distance. Points cannot touch, "
                    "so with queen or rook they use knn."
                ),
            ),
            p.integer(
                "NEIGHBOURS",
                tr("Number of neighbours (knn)"),
                8,
                1,
                MAX_NEIGHBOURS,
                help=tr("Measured between centroids. Features tied for the last place all count."),
            ),
            p.number(
                "DISTANCE",
                tr("Distance (m)"),
                None,
                0,
                help=tr("By default the least that gives every feature a neighbour."),
            ),
            p.integer(
                "PERMUTATIONS",
                tr("Permutations"),
                999,
                0,
                MAX_PERMUTATIONS,
                help=tr(
                    "For the global p-value; with 0 it comes from the z-score. The local test "
                    "draws at least as many, and far more where a large layer needs them."
                ),
            ),
            p.integer(
                "SEED",
                tr("Random seed"),
                0,
                0,
                help=tr("The same seed gives the same p-values."),
                advanced=True,
            ),
            p.number(
                "SIGNIFICANCE",
                tr("Significance level"),
                0.05,
                0,
                1,
                help=tr("The largest p-value that counts as significant."),
                advanced=True,
            ),
            p.choice(
                "CORRECTION",
                tr("Correction for many tests"),
                ("fdr", "none"),
                help=tr("With none, about 5% of features are marked even if values are random."),
                advanced=True,
            ),
            p.switch(
                "VERTICES_ONLY",
                tr("Features touch only at shared vertices"),
                False,
                help=tr("As in PySAL and GeoDa. This misses T-junctions, overlaps and crossings."),
                advanced=True,
            ),
            p.switch(
                "ADAPT",
                tr("Adapt to separate sites, and skip what cannot be tested"),
                False,
                help=tr(
                    "For models. If most features touch no other, the nearest are neighbours. With "
                    "too few values, all are Undefined and the run goes on."
                ),
                advanced=True,
            ),
            p.layer_output("OUTPUT", tr("Clusters"), p.ANY_GEOMETRY),
            p.report_output(optional=True),
            p.number_output("MORANS_I", tr("Moran's I")),
            p.number_output("EXPECTED_I", tr("I expected by chance")),
            p.number_output("Z_SCORE", tr("z-score")),
            p.number_output("P_VALUE", tr("p-value")),
            p.number_output("FEATURE_COUNT", tr("Features that took part")),
            p.number_output("UNCONFIRMED_COUNT", tr("Unconfirmed diversity cells among them")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.report.autocorrelation import write_skipped

        layer, field = job["INPUT"], job["FIELD"]
        values, shapes = layer.numbers(field), _shapes(job, job["WEIGHTS"])
        values[np.bincount(shapes.owner, minlength=shapes.count) == 0] = np.nan
        try:
            local, results = _test(job, values, _weights(job, shapes, np.isfinite(values)))
        except Untestable as error:
            if not job["ADAPT"]:
                raise
            job.progress.warn(tr("No test was made. {0}").format(error))
            if path := job.draft("REPORT"):
                write_skipped(path, field, str(error))
            local = LocalMoran.undefined(len(values))
            results = dict.fromkeys(("MORANS_I", "EXPECTED_I", "Z_SCORE", "P_VALUE"))
            results |= {"FEATURE_COUNT": 0, "UNCONFIRMED_COUNT": 0}
        columns = [
            Column("local_i", tr("Local Moran's I"), local.i),
            Column("p_value", tr("p-value"), local.p_value),
            Column("p_raw", tr("p-value before correction"), local.p_raw),
            Column("cluster", tr("Cluster"), local.cluster),
        ]
        job.write("OUTPUT", columns, copy=layer, style=styles.clusters)
        return results


def _test(job: Job, values: np.ndarray, weights: Weights) -> tuple[LocalMoran, dict[str, Any]]:
    from ..core.report.autocorrelation import verdict, write_report

    field, level = job["FIELD"], job["SIGNIFICANCE"]
    job.progress.info(tr("Neighbours: {0}.").format(weights.rule))
    test = (values, weights, job["PERMUTATIONS"], job["SEED"])
    overall = global_moran(*test, job.progress.part(0.3, 0.7))
    local = local_moran(*test, level, job["CORRECTION"] == "fdr", job.progress.part(0.7, 1))
    unconfirmed = _unconfirmed(job, np.isfinite(local.i))
    say = job.progress.warn if unconfirmed else job.progress.info
    say(verdict(overall, field, level, unconfirmed))
    if left_out := len(values) - overall.count:
        text = tr("Features left out for lack of a value or a neighbour: {0:,}.")
        job.progress.warn(text.format(left_out))
    job.record("MORANS_I", overall.i)
    job.record("P_VALUE", overall.p_value)
    if path := job.draft("REPORT"):
        settings, colours = _settings(job, weights, overall.count), styles.cluster_colours()
        write_report(path, field, overall, local, level, colours, settings, unconfirmed)
    return local, {
        "MORANS_I": overall.i,
        "EXPECTED_I": overall.expected,
        "Z_SCORE": overall.z_score,
        "P_VALUE": overall.p_value,
        "FEATURE_COUNT": overall.count,
        "UNCONFIRMED_COUNT": unconfirmed,
    }


def _unconfirmed(job: Job, used: np.ndarray) -> int:
    layer = job["INPUT"]
    if not (layer.find(schema.EVIDENCE) and job["FIELD"].lower().startswith(FROM_PHOTOS)):
        return 0
    return int(np.sum(used & (layer.texts(schema.EVIDENCE) == schema.UNCONFIRMED)))


def _shapes(job: Job, kind: str) -> Shapes:
    """Contact is judged in the layer's own coordinates, in which its edges are straight."""
    layer = job["INPUT"]
    if layer.dimension and kind in CONTACTS:
        return across_antimeridian(layer.own_shapes, 360 if layer.crs.isGeographic() else EQUATOR_M)
    if layer.crs.isValid() or (kind == "distance" and job["DISTANCE"]):
        return layer.shapes
    job.progress.warn(tr("The layer has no CRS, so distance is judged in its own coordinates."))
    return layer.own_shapes


def _weights(job: Job, shapes: Shapes, known: np.ndarray) -> Weights:
    """The weights of the features with a value: no other may take a place among the nearest."""

    def weights_of(shapes: Shapes, kind: str, neighbours: int) -> Weights:
        by_contact = shapes.dimension and kind in CONTACTS
        job.record("WEIGHTS", kind)
        job.record("NEIGHBOURS", None if by_contact or kind == "distance" else neighbours)
        job.record("DISTANCE", job["DISTANCE"] if kind == "distance" else None)
        xy = np.where(known[shapes.vertex_owner(), None], shapes.xy, np.nan)
        return spatial_weights(
            replace(shapes, xy=xy).finite(),
            kind,
            neighbours,
            job["DISTANCE"],
            job.progress.part(0, 0.3),
            job["VERTICES_ONLY"],
        )

    weights = weights_of(shapes, job["WEIGHTS"], job["NEIGHBOURS"])
    if job["ADAPT"] and 2 * np.count_nonzero(weights.neighbours) < known.sum():
        few = int(np.clip(known.sum() // 4, 1, job["NEIGHBOURS"]))
        return weights_of(_shapes(job, "knn"), "knn", few)
    return weights


def _settings(job: Job, weights: Weights, count: int) -> dict[str, object]:
    return {
        tr("Layer"): job["INPUT"].name,
        tr("Neighbours"): weights.rule,
        tr("Mean number of neighbours"): weights.neighbours.sum() / count,
        tr("Significance level"): job["SIGNIFICANCE"],
        tr("Correction of local p-values"): job["CORRECTION"],
        tr("Random seed"): str(job["SEED"]),
    }
