"""A review in progress: what is being looked at, and what each command does to it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsPointXY, QgsVectorLayer

from ...core.errors import UserError
from ...processing_provider.plugin_info import tr
from . import field_visit
from .corrections import CountReview
from .drive import Drive
from .form import DOUBLES, LEFT_OUT, TREES
from .review import Review


class Session:
    """The current tree is the one selected in its layer; or else a left-out candidate is."""

    def __init__(self, review: Review, centre: Callable[[], None]) -> None:
        self.review, self._centre = review, centre
        self.count = review if isinstance(review, CountReview) else None
        self.queue = TREES
        self.drive: Drive | None = None
        self._looked_at: tuple[int | None, int | None] = (None, None)

    def start(self) -> None:
        """Damaged frames raise an error, and leave a review without them."""
        try:
            self.drive = Drive(self.review, self.review.frames) if self.review.frames else None
        except UserError:
            self.review.frames = None
            raise
        finally:
            self.go_to(self.review.next_waiting() if self.tree is None else self.tree)

    @property
    def tree(self) -> int | None:
        tree = _selected(self.review.trees)
        return tree if tree is not None and self.review.trees.getFeature(tree).isValid() else None

    @property
    def candidate(self) -> int | None:
        return _selected(self.count.companion) if self.count and self.tree is None else None

    @property
    def subject(self) -> tuple[QgsVectorLayer | None, int | None]:
        """The layer and the feature that are being looked at."""
        if self.candidate is not None:
            return self.review.companion, self.candidate
        return self.review.trees, self.tree

    @property
    def double(self) -> int | None:
        return self.count.doubles().get(self.tree) if self.count and self.tree is not None else None

    def commands(self) -> set[str]:
        """Those that can be given now."""
        possible = {
            ("previous", "next", "select", "add", "field"): True,
            ("accept", "reject", "move", "enter"): self.tree is not None,
            ("undo",): self.review.can_undo,
            ("merge",): self.double is not None,
            ("take",): self.candidate is not None,
            ("accept_all",): self.count is not None,
            ("back", "onward"): self.drive is not None,
        }
        return {name for names, can in possible.items() if can for name in names}

    def follow_selection(self) -> None:
        """Turn to the frame of a tree or candidate that has just become the current one."""
        layer, feature = self.subject
        is_other = self._looked_at != (self.tree, self.candidate)
        if self.drive and layer is not None and feature is not None and is_other:
            self.drive.look_at(layer, feature)
        self._looked_at = self.tree, self.candidate

    def go_to(self, feature: int | None, is_candidate: bool = False, stay: bool = False) -> None:
        """With `stay`, the frame remains the same."""
        tree, candidate = (None, feature) if is_candidate else (feature, None)
        frame = self.drive.frame if self.drive else None
        if self.count and self.count.companion is not None:
            self.count.companion.selectByIds([] if candidate is None else [candidate])
        self.review.trees.selectByIds([] if tree is None else [tree])
        self.follow_selection()
        if stay and self.drive:
            self.drive.stay(frame)
        self._centre()

    def use_queue(self, queue: str) -> None:
        self.queue = queue
        self._go_on(None)

    def step(self, step: int) -> None:
        if order := self._order():
            current = self.candidate if self.queue == LEFT_OUT else self.tree
            place = order.index(current) + step if current in order else min(step, 0)
            self.go_to(order[place % len(order)], self.queue == LEFT_OUT)

    def judge(self, stands: bool) -> None:
        if (tree := self.tree) is not None:
            (self.review.accept if stands else self.review.reject)(tree)
            self._go_on(tree)

    def merge(self) -> None:
        if self.count and (tree := self.tree) is not None:
            self.count.merge(tree)
            self._go_on(tree)

    def take_in(self) -> None:
        if self.count and (candidate := self.candidate) is not None:
            order = self.count.left_out()
            tree = self.count.take_in(candidate)
            later = order[order.index(candidate) + 1 :] if candidate in order else []
            if self.queue == LEFT_OUT and later:
                self.go_to(later[0], is_candidate=True)
            else:
                self.go_to(tree, stay=True)

    def accept_from(self, confidence: float) -> str:
        accepted = self.count.accept_from(confidence) if self.count else 0
        self._go_on(None)
        return tr("Trees accepted: {0}.").format(accepted)

    def add(self, point: QgsPointXY) -> None:
        self.go_to(self.review.add(point))

    def move(self, point: QgsPointXY) -> None:
        if self.tree is not None:
            self.review.move(self.tree, point)

    def read_field_visit(self, folder: Path) -> str:
        message = field_visit.read_back(self.review, folder)
        self._go_on(None)
        return message

    def _order(self) -> list[int]:
        if self.count and self.queue == LEFT_OUT:
            return self.count.left_out()
        if self.count and self.queue == DOUBLES:
            doubles = self.count.doubles()
            return [
                tree
                for tree, other in doubles.items()
                if tree < other or doubles.get(other) != tree
            ]
        return list(self.review.verdicts())

    def _go_on(self, after: int | None) -> None:
        if self.count and self.queue != TREES:
            order = self._order()
            later = [feature for feature in order if after is not None and feature > after]
            self.go_to(next(iter(later or order), None), self.queue == LEFT_OUT)
        else:
            self.go_to(self.review.next_waiting(after))


def _selected(layer: QgsVectorLayer | None) -> int | None:
    selected = [] if layer is None else layer.selectedFeatureIds()
    return selected[0] if len(selected) == 1 else None
