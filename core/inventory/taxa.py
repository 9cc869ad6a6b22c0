"""Taxa from names as people type them: botanical, misspelt or common."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..progress import SILENT, Progress
from .genera import GENERA, common_name, listed_phrase, respelt
from .status import reason_of
from .words import Vocabulary, plain, without_cultivar, words_of

RANKS = ("genus", "species", "name")
MOST_LISTED = 12  # names in one line of the log

_NO_NAME = Vocabulary(
    "n ?a, nan, none, null, other, others, tb[acd], trees?, tree s, spp?, x+, 0, mixed, various,"
    "(other|private|new|young|mixed|misc*) (trees?|species), private, conifer*, deciduous, palm,"
    "broadlea*, hardwood, softwood, (jung|laub|nadel|obst)?baum, sonstige*, divers*, overig*, boom,"
    "autres?, arbre, feuillu, resineux, otr[oa]s?, vari[oa]s, arbol, albero, altro, arvore"
)
_UNIDENTIFIED = Vocabulary(
    "unk, unkn*, unidentif*, undetermined, unspecified, unassigned, to (be )?(determine|define)*,"
    "not (known|identified|listed|specified|recorded|city|applicable|available|assessed), no data",
    "unbekannt, unbestimmt, nicht (bekannt|bestimmt), keine angabe, onbekend, okand,ukendt, ukjent",
    "inconnue?, indetermin*, non (specifie|renseigne|identifi|determin|defini)*, a determiner,"
    "desconocid[oa], desconegut, (sin|por|no) (identifica|determina)*, sconosciut[oa],"
    "desconhecid*",
)
_BREAK = re.compile(
    r"<[^<>]*>|[,;:/()\[\]]+|\s[-\u2013]\s"
)  # between a name and a remark or translation
_HYBRID = {"x", "cf", "aff"}
_NO_EPITHET = {
    *("spp", "ssp", "spec", "species", "var", "hybrid", "hybride", "hybrids", "cultivar", "cvs"),
    *("unknown", "other", "tree", "subsp", "del", "des", "sorte", "indet"),
}
_OPEN_SPECIES = {"sp", "spp", "spec", "species"}
_LATIN_EPITHET = re.compile(r"[a-z]{2,}(a|us|um|is|i|ns|ense|ale|are|es|or|ur|on|ae|er|x)")
_LATIN_GENUS = re.compile(r"[a-z]{2,}(a|[^o]us|[^a]um|[iy]s|on|ops|x|e|os|as|es|er)")
_PLAINLY_A_GENUS = re.compile(
    r"[a-z]{3,}([^c]ia|aea|ella|dendron|xyl(on|um)|carp(a|us)|anth(us|es|era)|erm(a|um)|opsis"
    r"|phyll(a|um)|pterys|stachys|phora|stemon|panax|ptera)"
)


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


class Name(NamedTuple):
    """What a text says. The species of a common name is that name, such as "Red oak"."""

    genus: str = ""
    species: str = ""
    botanical: bool = False


@lru_cache(maxsize=1 << 15)
def parse(text: str) -> Name:
    """The genus of the table that a text names, and its species if it gives one."""
    parts = _parts(text)
    botanical = [
        _binomial(words[0].capitalize(), words)
        for words in parts
        if words[0].capitalize() in GENERA and not listed_phrase(words)
    ]
    if botanical:
        return max(botanical, key=lambda name: bool(name.species))
    if not parts:
        return Name()
    first = parts[0]
    # Catalogues put the noun first, as in "Oak, Red".
    if common := common_name([word for words in reversed(parts) for word in words]):
        specific = common.genus and not common.generic
        return Name(common.genus, _tidied(without_cultivar(text).strip(" ,:")) if specific else "")
    if (len(first) == 1 or _has_epithet(first)) and whole_name(text) and respelt(first[0]):
        return _binomial(respelt(first[0]), first)
    return Name()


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


def whole_name(text: str) -> str:
    """A name with its case and spaces tidied; "" for blanks and for words such as "unknown"."""
    words = plain(text)
    if not words or _NO_NAME.fullmatch(words) or _UNIDENTIFIED.search(words):
        return ""
    return "" if reason_of(text, names_a_tree=True) else _tidied(text)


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
        names = {text: parse(text) for text in spellings.names}
        named = spellings.where(lambda text: names[text].genus or whole_name(text)).sum()
        if 2 * spellings.where(lambda text: names[text].botanical).sum() >= named:
            names = {text: name if name.genus else _unlisted(text) for text, name in names.items()}
        puzzling = spellings.renamed(lambda text: "" if names[text].genus else whole_name(text))
        if 2 * puzzling.counts().sum() > named:
            nothing = spellings.renamed(lambda _: "")
            return cls(spellings.renamed(whole_name), nothing, nothing, puzzling, are_codes=True)
        genus = spellings.renamed(lambda text: names[text].genus)
        species = spellings.renamed(lambda text: names[text].species)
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


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).capitalize()


def _parts(text: str) -> list[list[str]]:
    parts = map(words_of, _BREAK.split(without_cultivar(text)))
    return list(filter(None, ([w for w in words if w not in _HYBRID] for words in parts)))


def _binomial(genus: str, words: list[str]) -> Name:
    epithet = "".join(words[1:2])
    if len(epithet) < 3 or not epithet.isalpha() or epithet in _NO_EPITHET:
        return Name(genus, botanical=True)
    return Name(genus, f"{genus} {re.sub('^x(?=[^aeiouy])', '', epithet)}", botanical=True)


def _has_epithet(words: list[str]) -> bool:
    return len(words) > 1 and (
        words[1] in _OPEN_SPECIES or bool(_LATIN_EPITHET.fullmatch(words[1]))
    )


def _unlisted(text: str) -> Name:
    """Among botanical names, one of Latin form has a true genus although the table lacks it."""
    words = next(iter(_parts(text)), [])
    if not words or not whole_name(text) or not whole_name(words[0]) or common_name(words[:1]):
        return Name()
    form = _LATIN_GENUS if _has_epithet(words) else _PLAINLY_A_GENUS
    is_latin = form.fullmatch(words[0]) and (len(words) == 1 or _has_epithet(words))
    return _binomial(words[0].capitalize(), words) if is_latin else Name()
