"""A trunk detector from the user's labelled pictures."""

from __future__ import annotations

from typing import Any

from ..core.report import page
from ..processing_provider import parameters as p
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.tool import Group, Tool

_SCORES = {
    "f1": tr("F1"),
    "precision": tr("Precision: the share of boxes that are trunks"),
    "recall": tr("Recall: the share of trunks that were found"),
    "ap50": tr("AP50: average precision of boxes that overlap by half"),
    "false_alarms": tr("Pictures without trunks in which one was found"),
    "treeless": tr("Pictures without trunks"),
}


class TrainDetector(Tool):
    ID = "traindetector"
    TITLE = tr("Train detector")
    GROUP = Group.CHECK
    PAGE = "detector"
    TAGS = tr("trunk,detector,train,adapt,label,CVAT,COCO,YOLO")
    NEEDS_RUNTIME = True
    HELP = tr(
        """Makes a trunk detector for your city from pictures that you have labelled.

        Draw a box on every trunk, from the ground to where it branches or the leaves begin. Leave
        out shrubs and poles. Cover doubtful or distant trunks with a box of the class “ignore”.
        Include some pictures without trees. “Detect trunks” can draw the first boxes for you.

        The method “adapt” adjusts the built-in detector. It needs a few dozen pictures and a few
        minutes. The method “yolo” trains an ultralytics YOLO, which needs about a thousand
        pictures and a graphics card.

        The report compares the old and the new detector on pictures left out of the training."""
    )

    def declare(self) -> list[Any]:
        return [
            p.folder(
                "FOLDER",
                tr("Labelled pictures"),
                help=tr("The pictures, and their labels unless you choose those below."),
            ),
            p.file(
                "LABELS",
                tr("Labels"),
                tr("Labels (*.zip *.xml *.json *.yaml *.txt)"),
                help=tr("An export as CVAT for images, COCO or YOLO, zipped or not."),
                optional=True,
            ),
            p.choice(
                "METHOD",
                tr("Method"),
                ["adapt", "yolo"],
                help=tr("Adapt the built-in detector, or train an ultralytics YOLO."),
            ),
            p.file(
                "DETECTOR",
                tr("Detector to start from"),
                help=tr(
                    "For “adapt”, an earlier result in place of the built-in detector. For “yolo”, "
                    "a pretrained .pt file, without which a YOLO11n starts from nothing."
                ),
                optional=True,
            ),
            p.integer(
                "EPOCHS",
                tr("YOLO epochs"),
                100,
                1,
                10_000,
                help=tr("How often the YOLO sees each picture."),
                advanced=True,
            ),
            p.file_output("OUTPUT", tr("Detector"), "ONNX (*.onnx);;YOLO checkpoint (*.pt)"),
            p.report_output(optional=True),
            p.number_output("F1_BEFORE", tr("Held-out F1 before")),
            p.number_output("F1_AFTER", tr("Held-out F1 after")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        result = calls.train_detector(
            folder=job["FOLDER"],
            output=job.required_draft("OUTPUT"),
            labels=job["LABELS"],
            method=job["METHOD"],
            start=job["DETECTOR"],
            epochs=job["EPOCHS"],
            progress=job.progress,
        )
        before, after = result["before"]["f1"], result["after"]["f1"]
        verdict = tr("Held-out F1 went from {0:.2f} to {1:.2f}.").format(before, after)
        if after > before:
            job.progress.info(verdict)
        else:
            verdict += " " + tr("Keep the old detector, or label more pictures.")
            job.progress.warn(verdict)
        if draft := job.draft("REPORT"):
            page.write_page(draft, self.TITLE, *_report(result, verdict))
        return {"F1_BEFORE": before, "F1_AFTER": after}


def _report(result: dict[str, Any], verdict: str) -> list[str]:
    sizes = {
        tr("Labelled pictures"): result["pictures"],
        tr("Trunks"): result["trunks"],
        tr("Pictures scored"): result["tested"],
    }
    rows = [(name, result["before"][key], result["after"][key]) for key, name in _SCORES.items()]
    how = tr(
        "Each picture was scored by a detector that was trained without it, at the size used for "
        "video. A box is right if its overlap (IoU) with a trunk is at least 0.3. With under a "
        "hundred trunks, differences of a few hundredths are chance."
    )
    scores = page.table([tr("Measure"), tr("Before"), tr("After")], rows)
    return [page.headlines(sizes), page.section(tr("Held-out accuracy"), verdict, scores, how)]
