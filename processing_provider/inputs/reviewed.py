"""The review of an earlier count, as an input to its recount."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProcessingFeatureSource

from ...core import schema
from ...core.counts.recount import recount
from ...core.counts.result import Survey
from ...core.errors import UserError
from ...core.frames.store import rename_trees
from ...core.geometry.linear_referencing import Lines
from ...core.review.carry_over import Count, Row, carry_over, holds_review, same_imagery
from ...core.streets.coverage import Surveyed
from .. import parameters as p
from ..job import Job
from ..layers.crs import WGS84
from ..layers.read import Features
from ..layers.write import Column
from ..plugin_info import tr
from .frames import picture_files
from .tree_records import plain

ALONG_THE_ROUTE_M = 100.0  # a reviewed tree further from the recount's route is of another drive
OWN_FIELDS = (schema.REVIEW, schema.SPECIES, schema.CONDITION, schema.NOTE)


def reviewed_parameter() -> Any:
    text = tr("Its verdicts and notes are carried over. By default those in the output, if any.")
    label = tr("Reviewed trees of an earlier count")
    return p.layer("REVIEWED", label, p.POINTS, help=text, optional=True, advanced=True)


def with_earlier_review(job: Job, survey: Survey, photos: Path) -> Survey:
    """The survey with a `review` field, and with whatever was reviewed of the same drive before.

    A review that the output holds and that cannot be carried over is not overwritten.
    """
    survey = replace(survey, fields={**survey.fields, schema.REVIEW: np.full(len(survey), None)})
    in_output = _output_layer(job)
    if job["REVIEWED"] and in_output:  # an input is never the output, so this is another review
        job.output_file("TREES").check_unreviewed()  # type: ignore[union-attr]
    if (layer := job["REVIEWED"] or in_output) is None:
        return survey
    earlier = _read(job, layer.with_rejected(), survey.fields)
    reviewed = np.array([holds_review(row) for row in earlier.rows], bool)
    lines = replace(survey.segments.lines, xy=job.ground.project(survey.segments.lines.xy, WGS84))
    counted = Count(job.ground.project(survey.lonlat, WGS84), _rows(survey.fields))
    if not reviewed.any() and not same_imagery(earlier, counted):
        return survey

    on_route = Lines(lines).locate(earlier.xy, ALONG_THE_ROUTE_M).point
    is_recount = same_imagery(earlier, counted) or not len(survey)
    if not job["REVIEWED"] and not (is_recount and reviewed[on_route].sum() == reviewed.sum()):
        text = tr(
            "{0} holds corrections from a review of other imagery, which this run would "
            "overwrite. Choose another output."
        )
        raise UserError(text.format(job.destination("TREES")))
    if not is_recount:
        text = tr("“{0}” was counted from other imagery, so its review does not hold for this.")
        raise UserError(text.format(layer.name))

    earlier = Count(earlier.xy[on_route], [earlier.rows[n] for n in on_route.tolist()])
    carried, renamed = carry_over(earlier, counted)
    rename_trees(photos, renamed)
    survey = replace(survey, fields=_fields(carried.rows, survey.fields))
    if not reviewed.any():  # a crew may be out with the ids, or the user have added fields
        return survey
    text = tr("The review of {0:,} trees was carried over from “{1}”.")
    job.progress.info(text.format(reviewed[on_route].sum(), layer.name))
    survey = replace(survey, lonlat=job.ground.to_lonlat(carried.xy))
    return _recounted(survey, carried, Surveyed(lines, survey.segments.fields[schema.SEEN]), job)


def _output_layer(job: Job) -> Features | None:
    file = job.output_file("TREES")
    layer = file.open() if file and file.path.exists() else None
    if layer is None or not layer.isValid():
        return None
    source = QgsProcessingFeatureSource(layer, job.context)
    trees = Features(source, layer, job.ground, job.progress.part(1, 1))
    return trees if trees.dimension == schema.POINTS and trees.find(schema.REVIEW) else None


def _read(job: Job, trees: Features, counted: dict[str, np.ndarray]) -> Count:
    """With our own names and types, which shapefiles and CSV lose. Pictures become full paths."""
    ours = {trees.find(name): name for name in (*counted, *OWN_FIELDS)}
    others = {"fid", *map(str.lower, trees.coordinates.fields if trees.coordinates else ())}
    stored = [field for field in trees.fields.names() if field.lower() not in others]
    trees.load(stored)

    def values(field: str) -> list[Any]:
        if field in ours and counted.get(ours[field], np.array(None)).dtype.kind in "iuf":
            return Column(field, "", trees.numbers(field)).attributes()
        return [None if value == "" else plain(value) for value in trees.values(field).tolist()]

    columns = {ours.get(field, field): values(field) for field in stored}
    for name in {schema.PHOTO, schema.VIEWS} & set(columns):
        links = [(text or "").split("|") for text in columns[name]]
        flat = [link for several in links for link in several]
        files = iter(picture_files(flat, trees.path, job.context.project()))
        columns[name] = ["|".join(next(files) for _ in several) or None for several in links]
    return Count(trees.positions, [dict(zip(columns, row)) for row in zip(*columns.values())])


def _rows(fields: dict[str, np.ndarray]) -> list[Row]:
    columns = (Column(name, "", values).attributes() for name, values in fields.items())
    return [dict(zip(fields, row)) for row in zip(*columns)]


def _fields(rows: list[Row], counted: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Columns of the count's own types. A field that the user added has that of its values."""
    fields: dict[str, np.ndarray] = {}
    for name in dict.fromkeys([*counted, *(name for row in rows for name in row)]):
        values = [row.get(name) for row in rows]
        known = np.array([value for value in values if value is not None] or [""])
        kind = counted[name].dtype if name in counted else known.dtype
        if kind.kind in "biuf":
            numbers = np.array([value or 0 for value in values], kind)
            fields[name] = np.ma.masked_array(numbers, [value is None for value in values])
        else:
            fields[name] = np.array(values, object)
    return fields


def _recounted(survey: Survey, trees: Count, route: Surveyed, job: Job) -> Survey:
    verdict, lines = survey.fields[schema.REVIEW], survey.segments.fields
    standing = verdict != schema.REJECTED
    taken_in = (verdict == schema.ADDED) & ~np.ma.getmaskarray(survey.fields[schema.OFFSET_M])
    sizes = lines[schema.SIDES], lines[schema.LENGTH_M], lines[schema.POOL]
    counts, categories = recount(
        trees.xy[standing], route, *sizes, job["STREET_DISTANCE"], taken_in[standing]
    )
    category = np.full(len(verdict), None)
    category[standing] = categories
    return replace(
        survey,
        fields={**survey.fields, schema.CATEGORY: category},
        segments=replace(survey.segments, fields={**lines, **counts}),
    )
