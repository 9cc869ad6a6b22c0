"""Naming the trees of one layer. Every change is saved at once, with the map that follows."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer

from ...core import schema
from ...core.diversity.appearances import Appearances
from ...core.diversity.cells import Cells, zones
from ...core.diversity.estimate import Estimate, estimate
from ...core.diversity.naming import regrouping
from ...core.diversity.naming.answers import Answers, tidy_answer
from ...core.diversity.naming.questions import SHEET, Question, next_question
from ...core.errors import UserError
from ...core.photos.paths import PHOTO_FIELDS, resolve_photos
from ...core.progress import SILENT
from ...processing_provider.inputs.answers import answer_fields, layer_answers
from ...processing_provider.inputs.photo_files import photo_folders
from ...processing_provider.layers.crs import Ground
from ...processing_provider.plugin_info import tr
from ...processing_provider.styles import photos as styles
from ..layer_edits import check_writable, features_of, unfiltered
from .saved_fields import SavedFields

NO_CELLS = Cells(np.empty(0, int), np.empty(0, int), 0)


class Naming:
    """Trees are known by their place in `ids`, which holds the layer's feature ids."""

    def __init__(self, trees: QgsVectorLayer) -> None:
        self.trees = trees
        self.cells: QgsVectorLayer | None = None
        self._ground = Ground(QgsProject.instance().transformContext(), SILENT)
        self._cells = NO_CELLS
        self._saved_cells: SavedFields | None = None
        self._history: list[tuple[Answers, np.ndarray]] = []
        with unfiltered(trees):
            features = features_of(trees, self._ground)
            texts = features.texts(schema.APPEARANCE)
            rows = np.flatnonzero((texts != "") & np.isfinite(features.positions[:, 0]))
            self.ids, self.xy = features.ids[rows], features.positions[rows]
            self.appearances = Appearances.from_texts(texts[rows])
            self._saved = SavedFields(features, rows, schema.APPEARANCE)
            own, known = layer_answers(features), features.texts(schema.KNOWN)
            photo = features.find(*PHOTO_FIELDS)
            self._photos = features.texts(photo)[rows] if photo else np.full(len(rows), "")
        self._folders = photo_folders(features.path, QgsProject.instance())
        recorded = np.where(own.known.code < 0, known, "")
        self.answers = Answers(own.answer[rows], recorded[rows], own.grouped[rows])
        self.skipped = np.zeros(len(rows), bool)
        self.found = self._estimate(self.answers)

    def use_cells(self, layer: QgsVectorLayer | None) -> None:
        """Keep this diversity map up to date from now on. It must have been made of these trees."""
        cells, saved = NO_CELLS, None
        if layer is not None:
            with unfiltered(layer):
                features = features_of(layer, self._ground)
                cells, counts = zones(self.xy, features.shapes), features.numbers("trees")
                saved = SavedFields(features, np.arange(len(features)), "trees")
            everything = np.bincount(cells.cell, minlength=cells.count)
            not_trees = np.bincount(cells.cell, ~self.answers.is_tree[cells.tree], cells.count)
            misfits = np.maximum(counts - everything, everything - not_trees - counts).clip(0)
            if not len(cells.tree) or not misfits.sum() <= 0.02 * len(cells.tree):
                text = tr("“{cells}” was not made of the trees of “{trees}”.")
                raise UserError(text.format(cells=layer.name(), trees=self.trees.name()))
        self.cells, self._cells, self._saved_cells = layer, cells, saved
        self.found = self._estimate(self.answers)

    def follow(self, earlier: Naming) -> None:
        """Save what follows from answers that were edited elsewhere since `earlier` read them."""
        if np.array_equal(self.ids, earlier.ids):  # a deleted answer is no recorded genus
            self.answers = replace(self.answers, recorded=earlier.answers.recorded)
        self._apply(self.answers, np.empty(0, int))

    def question(self) -> Question:
        found = self.found
        return next_question(
            self.appearances, self.xy, self.answers, found.guesses, found.taxa.code, self.skipped
        )

    def photos(self, trees: np.ndarray) -> list[Path | None]:
        paths = resolve_photos(self._photos[trees].tolist(), self._folders)
        return [Path(path) if path else None for path in paths]

    def members(self, taxon: str) -> np.ndarray:
        """The trees of a group or genus, in no order of place."""
        taxa, order = self.found.taxa, self.appearances.order
        wanted = [code for code, name in enumerate(taxa.names) if name.lower() == taxon.lower()]
        return order[np.isin(taxa.code[order], wanted)]

    def taxon_of(self, tree: int) -> str:
        return self.found.taxa.labels()[tree] or ""

    def answer(self, trees: np.ndarray, text: str) -> None:
        """Give a genus or one of `REMARKS`; "" takes an answer back."""
        self._change(regrouping.answered(self.answers, trees, tidy_answer(text)), trees)

    def merge(self, trees: np.ndarray, taxon: str) -> None:
        """Make one group of `taxon` and the groups of `trees`."""
        groups = [self.members(self.taxon_of(tree)) for tree in trees]
        together = np.concatenate([*groups, self._existing(taxon)])
        if len(np.unique(self.answers.known.code[together][self._is_known(together)])) > 1:
            raise UserError(tr("These groups hold different genera. Change their answers instead."))
        self._change(regrouping.put_together(self.answers, together), trees)

    def move(self, trees: np.ndarray, taxon: str) -> None:
        """Put trees into another group. Into a genus, that is an answer."""
        others = self._existing(taxon)
        if self._is_known(others).any():
            self.answer(trees, self.taxon_of(others[0]))
        else:
            unnamed = regrouping.answered(self.answers, trees, "")
            self._change(regrouping.put_together(unnamed, np.append(others, trees)), trees)

    def split(self, stay: np.ndarray, leave: np.ndarray) -> None:
        """Divide the group of `stay`, of which `leave` are examples of the other part."""
        shown = np.append(stay, leave)
        group = np.union1d(self.members(self.taxon_of(stay[0])), shown)
        unnamed = regrouping.answered(self.answers, leave, "")
        self._change(regrouping.split(unnamed, self.appearances, group, stay, leave), shown)

    def undo(self) -> np.ndarray:
        """Take back the last change, and return the trees that it was about."""
        if not self._history:
            raise UserError(tr("There is nothing to undo."))
        answers, trees = self._history[-1]
        self._apply(answers, trees)
        self._history.pop()
        return trees

    def _existing(self, taxon: str) -> np.ndarray:
        if not len(trees := self.members(taxon.strip().rstrip("?"))):
            raise UserError(tr("First type the other group's name, such as Taxon 2."))
        return trees

    def _is_known(self, trees: np.ndarray) -> np.ndarray:
        return self.answers.known.code[trees] >= 0

    def _change(self, answers: Answers, trees: np.ndarray) -> None:
        before = self.answers
        self._apply(answers, trees)
        self._history.append((before, trees))

    def _apply(self, answers: Answers, about: np.ndarray) -> None:
        for layer in (self.trees, self.cells):
            if layer is not None:
                check_writable(layer)
        self._saved.check_unchanged(about[:SHEET])
        found = self._estimate(answers)
        self._saved.save(found.trees | answer_fields(answers))
        self.answers, self.found = answers, found
        styles.follow_taxa(self.trees, found.trees[schema.TAXON])
        if self._saved_cells:
            self._saved_cells.check_unchanged(np.arange(min(self._cells.count, SHEET)))
            self._saved_cells.save(found.cells)

    def _estimate(self, answers: Answers) -> Estimate:
        return estimate(self.appearances, self.xy, self._cells, answers)
