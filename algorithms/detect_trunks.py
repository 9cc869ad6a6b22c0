"""Trunk boxes in pictures, and frames pre-labelled for CVAT."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.errors import UserError
from ..processing_provider import parameters as p
from ..processing_provider.inputs.photo_files import report_skipped
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.tool import Group, Tool


class DetectTrunks(Tool):
    ID = "detecttrunks"
    TITLE = tr("Detect trunks")
    GROUP = Group.COUNT
    PAGE = "detector"
    TAGS = tr("trunk,detector,picture,photo,box,label,CVAT,YOLO,frames")
    NEEDS_RUNTIME = True
    HELP = tr(
        """Finds the tree trunks in a folder of ground-level pictures.

        The table has a row for each trunk: the picture's name within the folder, the box in pixels
        from the top left of the upright picture, and the detector's confidence.

        To adapt the detector to your city, give a video instead of a folder, and ask for the
        frames and the labels. Import both into CVAT, correct the boxes there, and give the export
        to “Train detector”."""
    )

    def declare(self) -> list[Any]:
        return [
            p.folder(
                "FOLDER",
                tr("Pictures"),
                help=tr("JPEG, PNG, WebP, TIFF or HEIC files, in subfolders too."),
                optional=True,
            ),
            p.file(
                "VIDEO",
                tr("Or a video"),
                help=tr("Frames are taken from it and saved as pictures."),
                optional=True,
            ),
            p.integer(
                "FRAME_COUNT",
                tr("Frames to take"),
                50,
                1,
                2000,
                help=tr("They are spread evenly over the video."),
            ),
            p.detector(),
            p.number(
                "MIN_CONFIDENCE",
                tr("Least confidence"),
                None,
                0.05,
                1,
                help=tr("Lower it to miss fewer trunks. By default, the detector's own threshold."),
                advanced=True,
            ),
            p.layer_output("OUTPUT", tr("Trunks"), p.TABLE),
            p.folder_output("FRAMES", tr("Frames of the video"), on_request=True),
            p.file_output(
                "LABELS", tr("Labels for CVAT"), "CVAT for images (*.xml)", on_request=True
            ),
            p.number_output("PICTURE_COUNT", tr("Pictures")),
            p.number_output("TRUNK_COUNT", tr("Trunks found")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        if bool(job["FOLDER"]) == bool(job["VIDEO"]):
            raise UserError(tr("Choose either a folder of pictures or a video."))
        folder = job["FOLDER"] or job.destination("FRAMES")
        if folder is None:
            raise UserError(tr("Choose a folder for “Frames of the video” (FRAMES)."))
        found, skipped = calls.find_trunks(
            folder=folder,
            video=job["VIDEO"],
            frames=job["FRAME_COUNT"],
            detector=job["DETECTOR"],
            min_confidence=job["MIN_CONFIDENCE"],
            labels=job.draft("LABELS"),
            progress=job.progress,
        )
        report_skipped(job, list(skipped.items()), any_left=bool(found))
        photos = np.repeat(np.array(list(found), object), [len(boxes) for boxes in found.values()])
        x0, y0, x1, y1, confidence = np.vstack(list(found.values())).T
        columns = [
            Column("photo", tr("Picture"), photos),
            Column("x0", tr("Left (px)"), x0.round(1)),
            Column("y0", tr("Top (px)"), y0.round(1)),
            Column("x1", tr("Right (px)"), x1.round(1)),
            Column("y1", tr("Bottom (px)"), y1.round(1)),
            Column("confidence", tr("Confidence"), confidence.round(3)),
        ]
        job.write("OUTPUT", columns)
        return {"PICTURE_COUNT": len(found), "TRUNK_COUNT": len(photos)}
