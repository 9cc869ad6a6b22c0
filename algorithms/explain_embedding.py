"""Grad-CAM overlays and contact sheets."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..core.errors import UserError
from ..core.photos.paths import list_pictures
from ..core.report import page
from ..processing_provider import parameters as p
from ..processing_provider.inputs import photo_files
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.tool import Group, Tool


class ExplainEmbedding(Tool):
    ID = "explainembedding"
    TITLE = tr("Explain embeddings")
    GROUP = Group.CHECK
    TAGS = tr("Grad-CAM,heatmap,contact sheet,photo,encoder,taxon,check")
    PAGE = "photos"
    NEEDS_RUNTIME = True
    HELP = tr(
        """Shows whether the encoder looks at the trees, and which photos share a pseudo-taxon.

        Each overlay has what the encoder sees on the left. On the right, red and yellow mark what
        shaped the embedding: the default encoder's weights, or another's Grad-CAM. If those are
        houses, cars or sky, the diversity map is grouping scenes and not trees: use closer photos,
        or another encoder.

        Given the trees from the diversity tool, it also makes a contact sheet of each
        pseudo-taxon, so that you can judge whether its trees are of one kind."""
    )

    def declare(self) -> list[Any]:
        return [
            *photo_inputs.photo_parameters(),
            p.field(
                "TAXON_FIELD",
                tr("Taxon field"),
                "INPUT",
                help=tr("Makes a contact sheet for each value. By default the field “taxon”."),
                optional=True,
            ),
            p.integer(
                "MAX_PHOTOS",
                tr("Grad-CAM pictures"),
                24,
                0,
                500,
                help=tr("How many photos to explain, evenly chosen. With 0, no encoder is needed."),
            ),
            p.folder_output("OUTPUT", tr("Pictures")),
            p.report_output(optional=True),
            p.number_output("OVERLAY_COUNT", tr("Grad-CAM pictures")),
            p.number_output("SHEET_COUNT", tr("Contact sheets")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        photos, taxa = _photos_and_taxa(job)
        if not (taxa or job["MAX_PHOTOS"]):
            raise UserError(tr("Choose a taxon field, or ask for at least one Grad-CAM picture."))
        overlays, sheets, skipped = calls.explain(
            photos=photos,
            taxa=taxa,
            encoder=photo_inputs.chosen_encoder(job),
            count=job["MAX_PHOTOS"],
            folder=job.required_destination("OUTPUT"),
            progress=job.progress,
        )
        photo_files.report_skipped(job, list(skipped.items()), any_left=bool(overlays or sheets))
        if draft := job.draft("REPORT"):
            page.write_page(draft, self.TITLE, *_sections(overlays, sheets))
        return {"OVERLAY_COUNT": len(overlays), "SHEET_COUNT": len(sheets)}


def _photos_and_taxa(job: Job) -> tuple[list[str], list[str]]:
    trees = job["INPUT"]
    if trees is None:
        paths = list_pictures(photo_files.required_folder(job))
        return [str(path) for path in paths], []
    photos = photo_files.tree_photos(job, trees)[1]
    field = job["TAXON_FIELD"] or trees.find("taxon")
    has_photo = photos != ""
    return photos[has_photo].tolist(), trees.texts(field)[has_photo].tolist() if field else []


def _sections(overlays: dict[str, Path], sheets: dict[str, Path]) -> list[page.Html]:
    def figure(path: Path, caption: str) -> page.Html:
        return page.figure(page.picture(path.read_bytes(), caption, "jpeg"), caption)

    looks = page.section(
        tr("Where the encoder looks"),
        tr("Left: what the encoder sees. Right: red and yellow parts shaped the embedding most."),
        page.side_by_side(*(figure(path, Path(photo).name) for photo, path in overlays.items())),
    )
    taxa = page.section(tr("Taxa, commonest first"), *map(figure, sheets.values(), sheets))
    return [section for section, pictures in ((looks, overlays), (taxa, sheets)) if pictures]
