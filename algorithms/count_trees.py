"""Drive videos to tree points and classed segments."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ..core import schema
from ..core.cameras.lenses import LENSES
from ..core.geometry.shapes import Shapes
from ..core.storage import home
from ..core.streets.density_index import StreetIndex, Streets
from ..processing_provider import parameters as p
from ..processing_provider.inputs.streets import index_columns, street_names
from ..processing_provider.job import Job
from ..processing_provider.layers.crs import WGS84
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.styles import counted, index
from ..processing_provider.tool import Group, Tool

ALIASES = {
    "number": tr("Number in the annotated video"),
    "side": tr("Side of the route"),
    "offset_m": tr("Distance from the route (m)"),
    "error_m": tr("Uncertainty of the position (m)"),
    "confidence": tr("Confidence (0 to 1)"),
    "video": tr("Video"),
    "time_s": tr("Time in the video (s)"),
    "photo": tr("Photo"),
    "category": tr("Category of the street"),
    "review": tr("Review"),
}


class CountTrees(Tool):
    ID = "counttrees"
    TITLE = tr("Count trees in drive videos")
    GROUP = Group.COUNT
    TAGS = tr("count,video,drive,gopro,gpx,gps,trunk,detect,track,survey,inventory")
    NEEDS_RUNTIME = True
    HELP = tr("""
        Counts the street trees in videos of a drive, maps them, and classes the route from Very
        Low to Very Good.

        Film to one side or straight ahead, at up to 50 km/h. A GoPro's own GPS is read from the
        video; for other cameras add a GPX track. Give all the files of one or more drives, in any
        order. A street that was driven twice counts once, and stretches without GPS stay
        unsurveyed.

        Each tree gets its best picture, so the trees can go straight into the diversity tool.
        Turn on map tips to see the pictures.

        Finding the trunks is the slow step, and its results are kept. A cancelled run resumes,
        and a run with other streets, segment length or street distance is quick.
    """)

    def declare(self) -> list[Any]:
        return [
            p.files("VIDEOS", tr("Videos"), help=tr("The camera's original files, up to 4K.")),
            p.files(
                "GPS",
                tr("GPS tracks (GPX)"),
                help=tr("Matched to the videos by time. Not needed for a GoPro with a GPS fix."),
                optional=True,
            ),
            p.choice(
                "CAMERA",
                tr("Camera direction"),
                ["auto", "left", "right", "forward"],
                help=tr("“auto” finds it for each drive from the picture's motion."),
            ),
            p.choice(
                "LENS",
                tr("Lens"),
                ["auto", *LENSES],
                help=tr(
                    "Improves the trees' distances from the route. “auto” reads a GoPro's setting, "
                    "knows a phone, and otherwise estimates the lens where the route turns."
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
                    "Seconds to add to the video's time to get the GPX track's. For a video "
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
            p.detector(),
            p.scheduler(),
            p.layer_output("TREES", tr("Counted trees"), p.POINTS),
            p.layer_output("SEGMENTS", tr("Surveyed segments"), p.LINES),
            p.folder_output(
                "PHOTOS",
                tr("Tree pictures (if skipped: beside the trees)"),
                help=tr(
                    "By default a folder beside the trees' file, or for a temporary layer the "
                    "folder “photos” among the plugin's own files."
                ),
                on_request=True,
            ),
            p.file_output("ANNOTATED", tr("Annotated video"), "MP4 files (*.mp4)", on_request=True),
            p.number_output("TREE_COUNT", tr("Trees counted")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        streets, photos = job["STREETS"], _photo_folder(job)
        survey = calls.count_trees(
            videos=job["VIDEOS"],
            gps=job["GPS"],
            camera=job["CAMERA"],
            method=job["METHOD"],
            detector=job["DETECTOR"],
            lens=job["LENS"],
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
        fields = {**survey.fields, "review": np.full(len(survey), None)}
        columns = [Column(name, ALIASES[name], values) for name, values in fields.items()]
        job.write("TREES", columns, Shapes.of_points(survey.lonlat), crs=WGS84, style=counted.trees)
        _write_segments(job, survey.segments, streets)
        return {"TREE_COUNT": len(survey), "PHOTOS": str(photos)}


def _photo_folder(job: Job) -> Path:
    """Somewhere that lasts as long as the layer that links to it."""
    trees = job.destination("TREES")
    beside = trees.with_name(f"{trees.stem}-photos") if trees else home() / "photos"
    return job.destination("PHOTOS") or beside


def _in_degrees(job: Job, streets: Features) -> Streets:
    lines = streets.shapes
    return Streets(replace(lines, xy=job.ground.to_lonlat(lines.xy)), street_names(streets))


def _write_segments(job: Job, segments: StreetIndex, streets: Features | None) -> None:
    """Of a street layer, only the streets that the drive touched."""
    rows = np.isin(segments.street, segments.street[segments.fields["sides"] > 0])
    columns = [column._replace(values=column.values[rows]) for column in index_columns(segments)]
    lines = Shapes.of_parts(1, list(compress(segments.lines.parts(), rows)))
    street = segments.street[rows]
    job.write(
        "SEGMENTS", columns, lines, crs=WGS84, copy=streets, rows=street, style=index.segments
    )
