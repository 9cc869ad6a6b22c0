"""Street imagery to tree points and classed segments."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ..core import schema
from ..core.cameras.lenses import LENSES
from ..core.counts.result import Candidates, Survey
from ..core.geometry.shapes import Shapes
from ..core.streets.density_index import StreetIndex, Streets
from ..processing_provider import parameters as p
from ..processing_provider.inputs.reviewed import reviewed_parameter, with_earlier_review
from ..processing_provider.inputs.streets import index_columns, read_streets
from ..processing_provider.inputs.tracks import track_files
from ..processing_provider.job import Job
from ..processing_provider.layers.appearance import Style
from ..processing_provider.layers.crs import WGS84
from ..processing_provider.layers.pictures import picture_folder, stored_path
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.styles import counted, index
from ..processing_provider.tool import Group, Tool

ALIASES = {
    schema.NUMBER: tr("Number in the annotated video"),
    schema.TREE_ID: tr("Tree id"),
    schema.SIDE: tr("Side of the route"),
    schema.OFFSET_M: tr("Distance from the route (m)"),
    schema.ERROR_M: tr("Uncertainty of the position (m)"),
    schema.CONFIDENCE: tr("Confidence (0 to 1)"),
    schema.DBH_CM: tr("Trunk diameter (cm)"),
    schema.DBH_ERROR_CM: tr("Uncertainty of the diameter (cm)"),
    "dbh_note": tr("Why it has no diameter"),
    schema.DATE: tr("Last seen"),
    schema.VIDEO: tr("Video or photo"),
    schema.TIME_S: tr("Time in the video (s)"),
    schema.PHOTO: tr("Picture"),
    schema.VIEWS: tr("Other pictures"),
    schema.CREDIT: tr("Picture's credit"),
    schema.CATEGORY: tr("Category of the street"),
    schema.COUNTER: tr("Counting method and detector"),
    schema.REASON: tr("Why it was left out"),
    schema.REVIEW: tr("Review"),
    schema.SPECIES: tr("Species"),
    schema.CONDITION: tr("Condition"),
    schema.NOTE: tr("Note"),
}


class CountTrees(Tool):
    ID = "counttrees"
    TITLE = tr("Count trees in videos and photos")
    GROUP = Group.COUNT
    PAGE = "recording"
    TAGS = tr(
        "count,video,photos,panorama,360,dashcam,drive,gopro,gpx,gps,trunk,diameter,survey,inventory"
    )
    NEEDS_RUNTIME = True
    HELP = tr("""
        Counts and maps the street trees in videos, photo sequences and 360° panoramas, and classes
        the route from Very Low to Very Good.

        Give the videos, a folder of photos taken up to 10 m apart, or both. Cameras may face
        ahead, behind or to one side. Positions are read from the files where a GoPro, a dashcam or
        a phone wrote them; otherwise add the GPS track. A street that was passed twice counts
        once, and road that the camera could not see stays unsurveyed.

        Each tree gets its date, its trunk diameter where that can be measured, and its best
        picture. Turn on map tips to see the pictures. What was too far, too faint or a shrub is
        kept as left out, with the reason.

        Finding the trunks is the slow step, and its results are kept. A cancelled run resumes,
        and a run with other streets, segment length or street distance is quick.
    """)

    def declare(self) -> list[Any]:
        return [
            p.files(
                "VIDEOS",
                tr("Videos"),
                help=tr("The cameras' original files, flat or 360°, up to 8K."),
                optional=True,
            ),
            p.folder(
                "FOLDER",
                tr("Folder of photos or panoramas"),
                help=tr("Taken along streets. Subfolders are read too."),
                optional=True,
            ),
            p.files(
                "GPS",
                tr("GPS tracks (GPX, FIT, TCX, NMEA, KML)"),
                help=tr("For imagery without positions of its own. They are matched by time."),
                optional=True,
            ),
            p.layer(
                "TRACK",
                tr("GPS track as a point layer"),
                p.POINTS,
                help=tr("In place of a track file, or beside them. Each point needs its time."),
                optional=True,
                advanced=True,
            ),
            p.field(
                "TRACK_TIME",
                tr("Time of the track's points"),
                "TRACK",
                help=tr("By default the field of dates and times, or one named “time”."),
                optional=True,
                advanced=True,
            ),
            p.choice(
                "CAMERA",
                tr("Camera direction"),
                ["auto", "left", "right", "forward", "rear"],
                help=tr("“auto” finds it for each camera from the pictures."),
            ),
            p.choice(
                "LENS",
                tr("Lens"),
                ["auto", *LENSES],
                help=tr("“auto” reads it from the files, or estimates it from the pictures."),
            ),
            p.number(
                "FIELD_OF_VIEW",
                tr("Field of view (degrees)"),
                None,
                10,
                200,
                help=tr(
                    "Across the picture's longer side, not its diagonal. If you know it, it "
                    "improves the trees' distances from the route and their diameters."
                ),
            ),
            p.layer(
                "STREETS",
                tr("Street centre lines"),
                p.LINES,
                help=tr("If given, the segments follow these streets instead of the GPS track."),
                optional=True,
            ),
            p.number(
                "SEGMENT_LENGTH",
                tr("Segment length (m)"),
                schema.SEGMENT_LENGTH_M,
                10,
                help=tr("Each unbroken stretch is cut into equal parts of about this length."),
            ),
            p.number(
                "STREET_DISTANCE",
                tr("Greatest distance of a street tree (m)"),
                schema.STREET_DISTANCE_M,
                1,
                100,
                help=tr("Trees further from the route, in gardens and parks, are left out."),
            ),
            p.number(
                "TIME_OFFSET",
                tr("Time offset (s)"),
                None,
                -2e9,
                2e9,
                help=tr(
                    "Seconds to add to the video's time to get the track's. For a video "
                    "without a time: from the start of the track to the start of the video. "
                    "By default it is found from time zones and the picture's motion."
                ),
                advanced=True,
            ),
            p.choice(
                "METHOD",
                tr("Method"),
                ["tracking", "paper"],
                help=tr(
                    "“tracking” follows each trunk and places it on the map. “paper” counts trunks "
                    "that cross the middle of a side camera's picture, at the vehicle's position; "
                    "it is slower, and counts a tree again when the vehicle stops beside it."
                ),
                advanced=True,
            ),
            reviewed_parameter(),
            p.detector(),
            p.scheduler(),
            p.layer_output("TREES", tr("Counted trees"), p.POINTS, carries_review=True),
            p.layer_output("SEGMENTS", tr("Surveyed segments"), p.LINES),
            p.layer_output("LEFT_OUT", tr("Left out"), p.POINTS, optional=True),
            p.folder_output(
                "PHOTOS",
                tr("Tree pictures (if skipped: beside the trees)"),
                help=tr(
                    "By default a folder beside the trees' file. Those of a temporary layer are "
                    "kept in the cache until it is cleared."
                ),
                on_request=True,
            ),
            p.file_output("ANNOTATED", tr("Annotated video"), "MP4 files (*.mp4)", on_request=True),
            p.number_output("TREE_COUNT", tr("Trees counted")),
            p.number_output("LEFT_OUT_COUNT", tr("Candidates left out")),
            p.number_output("SKIPPED_PHOTOS", tr("Photos that were not used")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        streets, photos = job["STREETS"], job.destination("PHOTOS")
        photos = photos or picture_folder(job.destination("TREES"))
        survey = calls.count_trees(
            videos=job["VIDEOS"],
            gps=[*job["GPS"], *track_files(job)],
            folder=job["FOLDER"],
            camera=job["CAMERA"],
            method=job["METHOD"],
            detector=job["DETECTOR"],
            lens=job["LENS"],
            field_of_view=job["FIELD_OF_VIEW"],
            time_offset_s=job["TIME_OFFSET"],
            streets=None if streets is None else _in_degrees(job, streets),
            segment_length=job["SEGMENT_LENGTH"],
            street_distance=job["STREET_DISTANCE"],
            photos=photos,
            annotated=job.draft("ANNOTATED"),
            scheduler=job["SCHEDULER"],
            progress=job.progress,
        )
        job.record("CAMERA", sorted(set(survey.facings)))
        job.record("COUNTER", survey.counter)
        if credits := set(filter(None, survey.fields[schema.CREDIT])):
            job.record("CREDIT", "; ".join(sorted(credits)))
        survey = with_earlier_review(job, survey, photos)
        rejected = np.count_nonzero(survey.fields[schema.REVIEW] == schema.REJECTED)
        _write_points(job, "TREES", survey, counted.trees)
        _write_points(job, "LEFT_OUT", survey.left_out, counted.left_out)
        _write_segments(job, survey.segments, streets)
        return {
            "TREE_COUNT": len(survey) - int(rejected),
            "LEFT_OUT_COUNT": len(survey.left_out),
            "SKIPPED_PHOTOS": len(survey.skipped),
            "PHOTOS": str(photos),
        }


def _write_points(job: Job, name: str, rows: Survey | Candidates, style: Style) -> None:
    """With links that survive a move of the layer's folder, and name no folder above it."""
    fields, file = dict(rows.fields), job.destination(name)

    def linked(paths: str | None) -> str | None:
        return paths and "|".join(stored_path(path, file) for path in paths.split("|"))

    for field in {schema.PHOTO, schema.VIEWS} & set(fields):
        fields[field] = np.array(list(map(linked, fields[field])), object)
    fields[schema.VIDEO] = np.array([v and Path(v).name for v in fields[schema.VIDEO]], object)
    columns = [Column(field, ALIASES.get(field, ""), values) for field, values in fields.items()]
    job.write(name, columns, Shapes.of_points(rows.lonlat), crs=WGS84, style=style)


def _in_degrees(job: Job, streets: Features) -> Streets:
    read = read_streets(streets)
    return replace(read, lines=replace(read.lines, xy=job.ground.to_lonlat(read.lines.xy)))


def _write_segments(job: Job, segments: StreetIndex, streets: Features | None) -> None:
    """Of a street layer, only the streets that the drive touched."""
    rows = np.isin(segments.street, segments.street[segments.fields["sides"] > 0])
    columns = [column._replace(values=column.values[rows]) for column in index_columns(segments)]
    lines = Shapes.of_parts(1, list(compress(segments.lines.parts(), rows)))
    street = segments.street[rows]
    job.write(
        "SEGMENTS", columns, lines, crs=WGS84, copy=streets, rows=street, style=index.segments
    )
