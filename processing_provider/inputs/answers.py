"""The answers about trees that layers hold, and the fields in which they are kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingFeatureSource

from ...core import schema
from ...core.diversity.naming.answers import REMARKS, Answers, matched_answers, tidy_answer
from ...core.errors import UserError
from ...core.inventory.names.genera import GENERA
from ...core.inventory.names.taxa import Taxa, at_rank
from ...core.photos.paths import PHOTO_FIELDS
from ..job import Job
from ..layers.read import Features
from ..layers.write import Column
from ..plugin_info import tr
from .photos import PhotoTrees

ALIASES = {
    schema.TAXON: tr("Taxon"),
    schema.ANSWER: tr("Your answer"),
    schema.KNOWN: tr("Known genus"),
    schema.GUESS: tr("Guessed genus (unchecked)"),
    schema.GUESS_P: tr("Chance that the guess is right"),
    schema.GROUPED: tr("Your own group"),
    schema.APPEARANCE: tr("Appearance (for Name the trees)"),
}


def layer_answers(layer: Features) -> Answers:
    """The fields `answer` and `grouped`, if the layer has them."""
    answers = Answers.none(len(layer))
    if layer.find(schema.ANSWER):
        tidy = Taxa.of(layer.texts(schema.ANSWER)).renamed(tidy_answer)
        # On a survey's own layer, a field of that name may hold answers to anything.
        if layer.are(schema.NAMEABLE_TREES) or {*GENERA, *REMARKS}.intersection(tidy.names):
            answers = replace(answers, answer=_texts(tidy))
    if layer.are(schema.NAMEABLE_TREES) and layer.find(schema.GROUPED):
        answers = replace(answers, grouped=layer.texts(schema.GROUPED))
    return answers


def read_answers(job: Job, trees: PhotoTrees, xy: np.ndarray) -> Answers:
    """From INPUT, ANSWERS and the layer that TREES replaces, in that order; and GENUS_FIELD."""
    own = layer_answers(trees.features)
    answers = Answers(own.answer[trees.rows], own.recorded[trees.rows], own.grouped[trees.rows])
    replaced = _replaced_layer(job)
    for earlier in filter(None, (job["ANSWERS"], replaced)):
        given, photos = layer_answers(earlier), _photo_names(trees.features)[trees.rows]
        answers, lost = matched_answers(
            answers, xy, photos, given, earlier.positions, _photo_names(earlier)
        )
        if lost and earlier is replaced:
            text = tr(
                "The output {path} holds {count:,} answers about trees that are not in this run. "
                "Choose another file, and give that one as the earlier answers."
            )
            raise UserError(text.format(path=job.destination("TREES"), count=lost))
        if lost:
            job.progress.warn(tr("Earlier answers that match no tree: {0:,}.").format(lost))
    if job["INPUT"] and job["GENUS_FIELD"]:
        spellings = Taxa.of(trees.features.texts(job["GENUS_FIELD"])[trees.rows])
        answers = replace(answers, recorded=_texts(at_rank(spellings, "genus", job.progress)))
    return answers


def refuse_to_replace_answers(job: Job) -> None:
    replaced = _replaced_layer(job)
    if replaced and layer_answers(replaced).given.any():
        text = tr("The output {path} holds answers, which would be lost. Choose another file.")
        raise UserError(text.format(path=job.destination("TREES")))


def answer_fields(answers: Answers) -> dict[str, np.ndarray]:
    fields = {schema.ANSWER: answers.answer, schema.GROUPED: answers.grouped}
    return {name: np.where(texts == "", np.array(None), texts) for name, texts in fields.items()}


def tree_columns(fields: Mapping[str, np.ndarray], rerun: bool = False) -> list[Column]:
    """In a `rerun` on our own output they replace their namesakes."""
    return [Column(n, alias, fields[n], rerun) for n, alias in ALIASES.items() if n in fields]


def _replaced_layer(job: Job) -> Features | None:
    destination = job.output_file("TREES")
    if not (destination and destination.path.exists()):
        return None
    layer = destination.open(False)
    if not layer.isValid():
        return None
    source = QgsProcessingFeatureSource(layer, job.context)
    features = Features(source, layer, job.ground, job.progress.part(0, 0))
    return features if features.find(schema.ANSWER) and features.find(schema.APPEARANCE) else None


def _photo_names(layer: Features) -> np.ndarray:
    """The names of the photos' files, which tell apart the trees at one position."""
    field = layer.find(*PHOTO_FIELDS)
    paths = layer.texts(field).tolist() if field else [""] * len(layer)
    return np.array([path.replace("\\", "/").rpartition("/")[2].lower() for path in paths], object)


def _texts(taxa: Taxa) -> np.ndarray:
    return np.append(taxa.names, [""])[taxa.code]
