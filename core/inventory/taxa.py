"""Taxa from names as people type them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..progress import SILENT, Progress

RANKS = ("genus", "species", "name")
_BLANK = re.compile(
    r"\W*$|\W*(n/?a|nan|none|null|other|tbd|trees?|tree\(s\)|spp?)\W*$"
    r"|\W*(unk|unknown|unidentified|undetermined|vacant|stump|(potential|planting) site)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"""(\s['"\u2018“(]|\b['\u2018]\b|::).*"""
)  # a cultivar, a remark or a common name
_WORD = re.compile(r"[^\W_]+")
_HYBRID = {"x", "cf", "aff"}
_NO_EPITHET = {"sp", "spp", "ssp", "species", "cv", "var", "hybrid", "cultivar", "unknown", "other"}
_ENGLISH = {
    "ash",
    "beech",
    "birch",
    "cherry",
    "elm",
    "linden",
    "maple",
    "oak",
    "pear",
    "pine",
    "plane",
}


@dataclass(frozen=True)
class Taxa:
    """Each tree's taxon as an index into `names`, or -1 where it has none."""

    code: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, texts: np.ndarray) -> Taxa:
        """Each spelling as a taxon of its own."""
        column = texts.tolist()
        index = {text: number for number, text in enumerate(sorted(set(column)))}
        code = np.fromiter(map(index.__getitem__, column), int, len(column))
        return cls(code, np.array(list(index), object))

    def renamed(self, rename: Callable[[str], str]) -> Taxa:
        """Taxa that get the same name become one, and "" is none. Names come out in order."""
        new = Taxa.of(np.array(["", *map(rename, self.names)], object))
        return Taxa(np.append(new.code[1:] - 1, -1)[self.code], new.names[1:])

    def labels(self) -> np.ndarray:
        """Each tree's name, or None."""
        return np.append(self.names, [None])[self.code]


def whole_name(text: str) -> str:
    """A name with its case and spaces tidied; "" for blanks and for words such as "unknown"."""
    name = " ".join(unicodedata.normalize("NFKC", text).split())
    return "" if _BLANK.match(name) else name.capitalize()


def genus_of(text: str) -> str:
    """The first word of a botanical name. A code such as "Type 4" stays whole.

    >>> [genus_of(name) for name in (" ACER  rubrum 'October Glory'", "× Chitalpa", "n/a")]
    ['Acer', 'Chitalpa', '']
    """
    words = _words(text)
    return whole_name(text if any(map(str.isdigit, words[:2])) else "".join(words[:1]))


def species_of(text: str) -> str:
    """The genus and the epithet, or "" if the name stops at the genus.

    >>> [species_of(name) for name in ("Platanus x acerifolia", "Malus sp.", "Malus 'Snowdrift'")]
    ['Platanus acerifolia', '', '']
    """
    words = _words(text)
    return whole_name(" ".join(words[:2])) if words[1:] and words[1] not in _NO_EPITHET else ""


def at_rank(spellings: Taxa, rank: str, progress: Progress = SILENT) -> Taxa:
    """Taxa at one of `RANKS`. At the rank of species, a bare genus counts as one species."""
    if rank != "name" and are_common_names(spellings):
        progress.warn("The names are common names, which give no genus: each counts as one taxon.")
        rank = "name"
    if rank == "species":
        return spellings.renamed(lambda text: species_of(text) or genus_of(text))
    return spellings.renamed(genus_of if rank == "genus" else whole_name)


def are_common_names(spellings: Taxa) -> bool:
    """Whether first words would make a genus "Red" of "Red maple" and "Red oak"."""
    english = sum(not _ENGLISH.isdisjoint(_words(text)[1:2]) for text in spellings.names)
    return english > len(spellings.names) / 10


def _words(text: str) -> list[str]:
    name = _ASIDE.sub("", whole_name(text)).lower()
    words = _WORD.findall(name)
    return [word for word in words if word not in _HYBRID] or words
