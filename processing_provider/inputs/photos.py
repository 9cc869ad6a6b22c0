"""The inputs that photo tools share, and how they become trees with one vector each."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...core import schema
from ...core.diversity.vectors import unit
from ...core.errors import UserError
from ...core.photos.paths import PATH_FIELD
from ...core.pretrained.model_folders import (
    DEFAULT_ENCODER,
    DEFAULT_RECIPE,
    ENCODERS,
    encoder_folder,
)
from .. import parameters as p
from ..job import Job
from ..layers.pictures import stored_path
from ..layers.read import Features
from ..layers.write import Column
from ..plugin_info import tr
from ..runtime import calls
from .photo_files import further_photos, geotagged, report_skipped, tree_photos

ID_FIELD = "embed_id"
AUTOMATIC = "automatic"


@dataclass(frozen=True)
class PhotoTrees:
    """The trees that have a vector: row `i` of `vectors` belongs to `features`' row `rows[i]`."""

    features: Features
    rows: np.ndarray
    vectors: np.ndarray  # float32, of unit length
    encoder: str
    recipe: str | None  # only the default encoder's vectors have one
    columns: list[Column] = field(default_factory=list)  # to add to a copy of these trees
    digests: list[str] = field(default_factory=list)  # of the photos' contents
    skipped: list[tuple[str, str]] = field(default_factory=list)  # each photo and the reason

    def columns_in(self, layer_file: Path | None) -> list[Column]:
        """`columns` for an output. Photos within its folder are linked from there."""

        def link(path: str) -> str:
            is_within = layer_file and layer_file.parent in Path(path).parents
            return stored_path(path, layer_file) if is_within else path

        def links(paths: str | None) -> str | None:
            return paths and "|".join(map(link, paths.split("|")))

        return [
            c._replace(values=np.array(list(map(links, c.values)), object)) for c in self.columns
        ]


def photo_parameters() -> list[Any]:
    """INPUT, PHOTO_FIELD, FOLDER, ENCODER and MODEL_FOLDER."""
    encoders: Any = p.text(
        "ENCODER",
        tr("Encoder"),
        AUTOMATIC,
        help=tr(
            "The model that turns a photo into numbers. automatic is bioclip for the paper's "
            "method, its tuning and suggested names, and else dinov2-tree, the only one with a "
            "measured scale. A script may also give a model's folder."
        ),
    )
    encoders.setMetadata({"widget_wrapper": {"value_hints": [AUTOMATIC, *ENCODERS]}})
    return [
        p.layer(
            "INPUT",
            tr("Trees"),
            p.POINTS,
            help=tr("One point for each tree. Leave it empty to use a folder of photos instead."),
            optional=True,
        ),
        p.field(
            "PHOTO_FIELD",
            tr("Photo field"),
            "INPUT",
            help=tr(
                "Each tree's photo, as a full path or relative to the layer or the project. A "
                "field with a name such as “photo” is found without asking."
            ),
            optional=True,
        ),
        p.folder(
            "FOLDER",
            tr("Folder of photos"),
            help=tr(
                "Without a tree layer, each geotagged photo in this folder and its subfolders is a "
                "tree. With one, the photo field's paths start here."
            ),
            optional=True,
        ),
        encoders,
        p.folder(
            "MODEL_FOLDER",
            tr("Your own encoder"),
            help=tr("A folder with an open_clip or transformers model, to use as the encoder."),
            optional=True,
            advanced=True,
        ),
    ]


def vector_parameters() -> list[Any]:
    """The photo parameters, and EMBEDDINGS and ID_FIELD in place of photos."""
    return [
        *photo_parameters(),
        p.file(
            "EMBEDDINGS",
            tr("Embeddings, instead of photos"),
            "NumPy archives (*.npz)",
            help=tr(
                "The file from “Embed tree photos”, or one whose img_embs are in the layer's order."
            ),
            optional=True,
        ),
        p.field(
            "ID_FIELD",
            tr("ID field"),
            "INPUT",
            help=tr(
                "The field that holds the embeddings file's ids. The layer from “Embed tree "
                "photos” needs none."
            ),
            optional=True,
        ),
    ]


def read_vectors(job: Job, default_encoder: str = DEFAULT_ENCODER) -> PhotoTrees:
    """The trees of `vector_parameters`, from the embeddings file if there is one."""
    from ...core.photos.embeddings_file import read_embeddings

    if job["EMBEDDINGS"] is None:
        return embed_trees(job, default_encoder=default_encoder)
    trees = job["INPUT"]
    if trees is None:
        raise UserError(tr("Choose the tree layer that the embeddings belong to."))
    id_field = job["ID_FIELD"] or trees.find(ID_FIELD)
    ids = trees.values(id_field) if id_field else None
    count, places = _places_in_layer(trees)
    found = read_embeddings(job["EMBEDDINGS"], count, ids, job.progress.part(0, 0.2), places)
    encoder = found.encoder if found.encoder in ENCODERS else chosen_encoder(job, default_encoder)
    job.record("ENCODER", found.encoder)
    return PhotoTrees(trees, found.trees, found.vectors, encoder, found.recipe)


def embed_trees(
    job: Job,
    scheduler: str | None = None,
    until: float = 0.7,
    default_encoder: str = DEFAULT_ENCODER,
) -> PhotoTrees:
    """The trees of `photo_parameters` whose photos can be read. The bar moves as far as `until`."""
    encoder = chosen_encoder(job, default_encoder)
    encoder_folder(encoder)  # a missing model is reported before any work
    trees, skipped = (job["INPUT"], []) if job["INPUT"] else geotagged(job)
    written, photos = tree_photos(job, trees)
    views = [
        [photo, *more] if photo else [] for photo, more in zip(photos, further_photos(job, trees))
    ]
    asked = [photo for own in views for photo in own]
    vectors, digests, reasons = calls.embed_photos(
        photos=asked, encoder=encoder, scheduler=scheduler, progress=job.progress.part(0, until)
    )
    counts = np.array([sum(photo not in reasons for photo in own) for own in views])
    rows, firsts = np.flatnonzero(counts), (np.cumsum(counts) - counts)[counts > 0]
    for feature_id, photo in zip(trees.ids[counts == 0], photos[counts == 0]):
        unnamed = tr("Feature {id}").format(id=feature_id), tr("has no photo")
        skipped.append((photo, reasons[photo]) if photo else unnamed)
    report_skipped(job, skipped, any_left=len(rows) > 0)
    if several := len(vectors) > len(rows):  # a tree's vector is the mean direction of its views
        vectors, digests = unit(np.add.reduceat(vectors, firsts)), [digests[n] for n in firsts]
    # A copy of the layer may be saved anywhere, where relative paths would lead nowhere.
    paths = Column(PATH_FIELD, tr("Photo file"), photos[rows], replaces=True)
    columns = [] if (written[rows] == photos[rows]).all() else [paths]
    if several:
        joined = np.array(["|".join(views[row][1:]) or None for row in rows], object)
        columns.append(Column(schema.VIEWS, tr("More photos"), joined, replaces=True))
    recipe = DEFAULT_RECIPE if encoder == DEFAULT_ENCODER else None
    return PhotoTrees(trees, rows, vectors, encoder, recipe, columns, digests, skipped)


def chosen_encoder(job: Job, default: str = DEFAULT_ENCODER) -> str:
    """`default` is the one that the work is made for."""
    encoder = str(job["MODEL_FOLDER"] or job["ENCODER"] or AUTOMATIC).strip()
    encoder = {**{name: name for name in ENCODERS}, AUTOMATIC: default}.get(
        encoder.lower(), encoder
    )
    job.record("ENCODER", Path(encoder).name)
    return encoder


def skipped_outputs() -> list[Any]:
    return [
        p.layer_output("SKIPPED", tr("Skipped photos"), p.TABLE, on_request=True),
        p.number_output("SKIPPED_COUNT", tr("Photos skipped")),
    ]


def write_skipped(job: Job, trees: PhotoTrees) -> dict[str, int]:
    photos, reasons = np.array(trees.skipped, object).reshape(-1, 2).T
    columns = [Column("photo", tr("Photo"), photos), Column("reason", tr("Reason"), reasons)]
    job.write("SKIPPED", columns)
    return {"SKIPPED_COUNT": len(trees.skipped)}


def _places_in_layer(trees: Features) -> tuple[int, np.ndarray]:
    """The size of the whole layer, and where in it the chosen trees are."""
    everything = np.sort(trees.ids)
    if trees.layer is not None and trees.layer.featureCount() > len(trees):
        everything = np.sort(trees.layer.allFeatureIds())
    return len(everything), np.searchsorted(everything, trees.ids)
