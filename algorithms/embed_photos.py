"""Tree photos to an embeddings file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import UserError
from ..processing_provider import parameters as p
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import photos as styles
from ..processing_provider.tool import Group, Tool


class EmbedPhotos(Tool):
    ID = "embedphotos"
    TITLE = tr("Embed tree photos")
    GROUP = Group.DIVERSITY
    TAGS = tr("photo,picture,geotagged,embedding,vector,BioCLIP,DINOv2,species")
    PAGE = "photos"
    NEEDS_RUNTIME = True
    HELP = tr(
        """Turns each tree's photo into an embedding: a list of numbers that is alike for trees
        that look alike.

        Give a tree layer with a photo field, or a folder of geotagged photos. JPEG, PNG, WebP and
        HEIC are read. A photo that is missing, broken, without coordinates or without a tree is
        skipped, counted and listed.

        Pass both outputs to the diversity tool, to try its settings without reading the photos
        again. Embeddings are cached, so a repeated or interrupted run embeds only what is new."""
    )

    def declare(self) -> list[Any]:
        return [
            *photo_inputs.photo_parameters(),
            p.field(
                "ID_FIELD",
                tr("ID field"),
                "INPUT",
                help=tr(
                    "Your own unique id for each tree, to store with its embedding. By default "
                    "the id comes from the photo's contents. Either goes in the field embed_id."
                ),
                optional=True,
                advanced=True,
            ),
            p.scheduler(),
            p.layer_output("OUTPUT", tr("Embedded trees"), p.POINTS),
            p.file_output("EMBEDDINGS", tr("Embeddings"), "NumPy archives (*.npz)"),
            p.number_output("EMBEDDED_COUNT", tr("Photos embedded")),
            *photo_inputs.skipped_outputs(),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.photos.embeddings_file import write_embeddings

        own_ids = _own_ids(job)
        trees = photo_inputs.embed_trees(job, job["SCHEDULER"], until=1)
        ids = [digest[:16] for digest in trees.digests] if own_ids is None else own_ids[trees.rows]
        if draft := job.draft("EMBEDDINGS"):
            write_embeddings(draft, ids, trees.vectors, Path(trees.encoder).name, trees.recipe)
        columns = [Column(photo_inputs.ID_FIELD, tr("Embedding id"), np.array(ids))]
        columns += trees.columns_in(job.destination("OUTPUT"))
        job.write("OUTPUT", columns, copy=trees.features, rows=trees.rows, style=styles.trees)
        return {"EMBEDDED_COUNT": len(trees.rows), **photo_inputs.write_skipped(job, trees)}


def _own_ids(job: Job) -> np.ndarray | None:
    from ..core.photos.embeddings_file import as_ids

    if not (job["INPUT"] and job["ID_FIELD"]):
        return None
    ids = as_ids(job["INPUT"].values(job["ID_FIELD"]))
    if len(set(ids) - {""}) < len(ids):
        text = tr("The field “{name}” has blank or repeated ids. Choose another field, or none.")
        raise UserError(text.format(name=job["ID_FIELD"]))
    return ids
