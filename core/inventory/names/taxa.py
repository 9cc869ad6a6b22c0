"""The taxa of many trees at each rank, from their names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...progress import SILENT, Progress
from ..words import Speller, words_of
from .genera import GENERA, northern_genera
from .nomenclature import Name, may_be_a_cultivar, parse, parse_unlisted, whole_name

__all__ = [
    "RANKS",
    "Identified",
    "Taxa",
    "at_rank",
    "family_of",
    "genus_of",
    "listed",
    "names_in",
    "species_of",
    "whole_name",
    "with_epithet",
]

RANKS = ("genus", "species", "name")
MOST_LISTED = 12  # names in one line of the log
LATIN_SHARE = 0.8  # of the names; with so many botanical, other Latin words are genera too
LONG_EPITHET = 7  # letters; shorter ones are one slip from other real ones
NORTHERN_SHARE = 0.9  # of the trees, in a town whose oaks and ashes are all true ones
LEAST_GENERA = 5  # to tell that from
OTHER_MEANINGS = {  # of common names in warm countries; their words are in alphabetical order
    ("ash", "mountain"): "Eucalyptus",
    ("lime",): "Citrus",
    ("lime", "tree"): "Citrus",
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

    def take(self, rows: np.ndarray) -> Taxa:
        """The taxa of these trees, without the names that none of them has."""
        code = self.code[rows]
        used = np.bincount(code + 1, minlength=len(self.names) + 1)[1:] > 0
        return Taxa(np.append(np.cumsum(used) - 1, -1)[code], self.names[used])

    def counts(self) -> np.ndarray:
        """The number of trees with each name."""
        return np.bincount(self.code + 1, minlength=len(self.names) + 1)[1:]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """Which trees have a name that passes the test."""
        return np.array([*(bool(test(name)) for name in self.names), False])[self.code]

    def joined(self, other: Taxa, join: Callable[[str, str], str]) -> Taxa:
        """One name from each tree's two, of which either may be ""."""
        size = len(other.names) + 1
        keys = (self.code.astype(np.int64) + 1) * size + other.code + 1
        pairs, code = np.unique(keys, return_inverse=True)
        first, second = np.append([""], self.names), np.append([""], other.names)
        names = Taxa.of(np.array([*map(join, first[pairs // size], second[pairs % size])], object))
        return Taxa(names.code[code], names.names)


def genus_of(text: str) -> str:
    """The genus of a botanical or common name, or "".

    >>> [genus_of(name) for name in (" ACER  rubrum 'October Glory'", "Spitz-Ahorn", "ACPL")]
    ['Acer', 'Acer', '']
    """
    return parse(text).genus


def species_of(text: str) -> str:
    """The genus and the epithet, or "" if the name stops at the genus.

    >>> [species_of(name) for name in ("Platanus x acerifolia", "Malus sp.", "Tilia, Linde")]
    ['Platanus acerifolia', '', '']
    """
    return parse(text).species


def family_of(text: str) -> str:
    """The family of the genus that a text names, or "".

    >>> family_of("Norway maple")
    'Sapindaceae'
    """
    genus = genus_of(text)
    return GENERA[genus].family if genus else ""


@dataclass(frozen=True)
class Identified:
    """Trees at each rank. If most names are codes, each is a species, and there are no genera."""

    species: Taxa
    genus: Taxa
    family: Taxa
    not_understood: Taxa
    are_codes: bool

    @classmethod
    def of(cls, spellings: Taxa) -> Identified:
        names = names_in(spellings)
        puzzling = spellings.renamed(lambda text: "" if names[text].genus else whole_name(text))
        if 2 * puzzling.counts().sum() > _named(spellings, names):
            nothing = spellings.renamed(lambda _: "")
            return cls(spellings.renamed(whole_name), nothing, nothing, puzzling, are_codes=True)
        genus = spellings.renamed(lambda text: names[text].genus)
        species = _without_slips(spellings.renamed(lambda text: names[text].species))
        return cls(species, genus, genus.renamed(family_of), puzzling, are_codes=False)

    def take(self, rows: np.ndarray) -> Identified:
        ranks = (self.species, self.genus, self.family, self.not_understood)
        species, genus, family, not_understood = (taxa.take(rows) for taxa in ranks)
        return Identified(species, genus, family, not_understood, self.are_codes)

    def report(self, progress: Progress) -> None:
        """Say what was not understood, and which genera are not in the table."""
        if self.are_codes:
            text = "The names give no genus, so each counts as one taxon: {}."
            progress.warn(text.format(listed(self.not_understood)))
        elif len(self.not_understood.names):
            text = "These names were not understood, and their trees count as unidentified: {}."
            progress.warn(text.format(listed(self.not_understood)))
        rare = self.genus.renamed(lambda name: "" if name in GENERA else name)
        if len(rare.names):
            progress.info(f"Taken as genera by their form, of unknown family: {listed(rare)}.")

    def at_rank(self, rank: str) -> Taxa:
        """Genera or species. At the rank of species, a bare genus counts as one species."""
        if rank == "genus" and not self.are_codes:
            return self.genus
        return self.species.joined(self.genus, lambda species, genus: species or genus).renamed(str)


def at_rank(spellings: Taxa, rank: str, progress: Progress = SILENT) -> Taxa:
    """Taxa at one of `RANKS`."""
    if rank == "name":
        return spellings.renamed(whole_name)
    identified = Identified.of(spellings)
    identified.report(progress)
    return identified.at_rank(rank)


def with_epithet(name: str, epithet: str) -> str:
    """A name completed from a field of species, which may repeat the genus.

    >>> with_epithet("ACER", "rubrum"), with_epithet("Acer", "Acer rubrum")
    ('ACER rubrum', 'Acer rubrum')
    """
    if not whole_name(epithet):
        return name
    epithet = re.sub(r"^\s*[A-Z]\.\s*", "", epithet)  # "U. procera"
    repeats_genus = words_of(epithet)[:1] == words_of(name)[:1] and len(words_of(epithet)) > 1
    if repeats_genus or (not whole_name(name) and parse(epithet).species):
        return epithet
    return f"{name} {epithet}" if whole_name(name) else name


def listed(taxa: Taxa) -> str:
    """The commonest names, each with its number of trees."""
    counts = taxa.counts()
    order = np.argsort(-counts, kind="stable")
    names = [f"{taxa.names[at][:60]} ({counts[at]:,})" for at in order[:MOST_LISTED]]
    more = f" and {len(order) - MOST_LISTED:,} more" if len(order) > MOST_LISTED else ""
    return ", ".join(names) + more


def names_in(spellings: Taxa) -> dict[str, Name]:
    """What each text says, in the light of the other names in its inventory."""
    names = _parsed(spellings)
    named, botanical = _named(spellings, names), spellings.where(lambda t: names[t].botanical).sum()
    if 2 * botanical >= named:
        present = {name.genus for name in names.values()} - {""}
        latin = botanical >= LATIN_SHARE * named
        names = {
            text: name if name.genus or name.doubtful else parse_unlisted(text, present, latin)
            for text, name in names.items()
        }
    return _without_cultivars(names)


def _named(spellings: Taxa, names: dict[str, Name]) -> int:
    return spellings.where(lambda text: names[text].genus or whole_name(text)).sum()


def _without_cultivars(names: dict[str, Name]) -> dict[str, Name]:
    """Where epithets are written small, "Ulmus New Horizon" has none."""
    binomials = {text: name for text, name in names.items() if name.botanical and name.species}
    small = [name.species for text, name in binomials.items() if name.species.split()[1] in text]
    if 2 * len(small) <= len(binomials):
        return names
    return names | {
        text: name._replace(species="")
        for text, name in binomials.items()
        if may_be_a_cultivar(text, name) and name.species not in small
    }


def _parsed(spellings: Taxa) -> dict[str, Name]:
    """The rest of the inventory decides on a name that may be borrowed, or has two meanings."""
    names = {text: parse(text) for text in spellings.names}
    sure = spellings.renamed(lambda text: "" if names[text].doubtful else names[text].genus)
    northern = sure.where(northern_genera().__contains__).sum()
    if len(sure.names) < LEAST_GENERA or northern < NORTHERN_SHARE * sure.counts().sum():
        names = {t: name._replace(genus="") if name.doubtful else name for t, name in names.items()}
    rival = {text: OTHER_MEANINGS.get(tuple(sorted(words_of(text)))) for text in names}
    trees: Counter[str] = Counter()
    for text, count in zip(spellings.names, spellings.counts()):
        trees[names[text].genus] += 0 if rival[text] else count
    return {
        text: Name() if (other := rival[text]) and trees[other] > trees[name.genus] else name
        for text, name in names.items()
    }


def _without_slips(species: Taxa) -> Taxa:
    """A long epithet one slip from a commoner one of its genus is that one, misspelt.

    Macrocarpa and microcarpa, which are both real, stay apart.
    """
    counts = dict(zip(species.names, species.counts()))
    speller = Speller(name for name in counts if len(name.partition(" ")[2]) >= LONG_EPITHET)

    def usual(name: str) -> str:
        genus, is_macro = name.partition(" ")[0] + " ", "macr" in name
        alike = sorted(
            other
            for other in speller.near(name)
            if other.startswith(genus) and ("macr" in other) == is_macro
        )
        return max([name, *alike], key=counts.__getitem__)

    return species.renamed(usual)
