"""What a map keeps of each tree's photo, so that naming can go on from the layer alone."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from ..errors import UserError
from .vectors import checksums

FORMAT = "1"
AXES = 96  # half as many name trees as well on the real surveys
LEVELS = 127


class Scale(Enum):
    """What the similarity of two photos says about their genera."""

    CALIBRATED = "calibrated"  # the default encoder, on whole trees in leaf
    UNTESTED = "untested"  # the same, on pictures cut from street imagery
    ALIKE = "alike"  # the photos differ no more than those of one genus can
    BARE = "bare"  # leafless trees or trunks, whose genera the encoder cannot tell apart
    RELATIVE = "relative"  # another encoder or subject: only the survey's own contrasts are known


@dataclass(frozen=True)
class Appearances:
    scale: Scale
    scores: np.ndarray  # int8 (tree, axis); divided by LEVELS, their dot products are cosines
    groupings: np.ndarray  # (grouping, tree): the pseudo-taxa, then other plausible ones
    bare: np.ndarray  # whether each photo shows no foliage

    def __len__(self) -> int:
        return len(self.scores)

    def vectors(self, trees: np.ndarray | slice) -> np.ndarray:
        return self.scores[trees] * np.float32(1 / LEVELS)

    @cached_property
    def order(self) -> np.ndarray:
        """The trees as if shuffled, but the same whatever the order of their rows."""
        return np.argsort(checksums(self.scores.view(np.uint32)), kind="stable")

    def to_texts(self) -> np.ndarray:
        """For each tree "format:scale:groupings:" and its record in base64."""
        records = np.zeros(len(self), _record(len(self.groupings)))
        records["scores"], records["groups"], records["bare"] = (
            self.scores,
            self.groupings.T,
            self.bare,
        )
        head = f"{FORMAT}:{self.scale.value}:{len(self.groupings)}:"
        bodies = np.frombuffer(base64.b64encode(records.tobytes()), f"S{records.itemsize // 3 * 4}")
        return np.array([head + body.decode() for body in bodies.tolist()], object)

    @classmethod
    def from_texts(cls, texts: np.ndarray) -> Appearances:
        try:
            heads, bodies = zip(*(text.rsplit(":", 1) for text in texts.tolist()))
            (head,) = set(heads)
            version, scale, count = head.split(":")
            records = np.frombuffer(base64.b64decode("".join(bodies)), _record(int(count)))
            if version != FORMAT or len(records) != len(texts):
                raise ValueError(version)
            groupings = records["groups"].T.astype(int)
            return cls(Scale(scale), records["scores"].copy(), groupings, records["bare"])
        except ValueError as error:
            raise UserError(
                "The trees' field “appearance” is incomplete, or from another version or run. Run "
                "“Diversity from photos” on this layer again: it keeps the answers."
            ) from error


def quantised(vectors: np.ndarray) -> np.ndarray:
    """The leading axes of vectors no longer than 1, as `Appearances.scores`."""
    scores = np.zeros((len(vectors), AXES), np.int8)
    scores[:, : vectors.shape[1]] = np.round(vectors[:, :AXES] * LEVELS)
    return scores


def _record(groupings: int) -> np.dtype:
    """Its size is a multiple of 3, so that base64 needs no padding."""
    fields = [("scores", "i1", (AXES,)), ("groups", "<u2", (groupings,)), ("bare", "?")]
    return np.dtype([*fields, ("padding", "u1", (-(AXES + 2 * groupings + 1) % 3,))])
