"""The table of tree genera, and finding one from a misspelt or a common name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..words import Speller, Vocabulary, words_of

HEAD_FIRST = {"French", "Spanish and Catalan", "Italian", "Portuguese", "Polish and Czech"}
COMPOUNDING = {"German", "Dutch", "Nordic"}  # "Spitzahorn" ends in the name of its genus
LONGEST_NAME = 4  # words
SHORTEST_ENDING = 4  # letters of a compound that name the genus
SHORTEST_MISSPELT = 5  # letters; shorter words are one slip away from too much
LONG_WORD = 11  # letters
LONG_NAME = 8  # letters of a common name that is still known with a slip
_TREE = ("tree", "baum", "boom", "s", "n")  # endings, plurals included, that add nothing
_SOUNDS = str.maketrans("kyjz", "ciis", "h")
_SILENT = re.compile(r"(.)(?=\1)|a(?=e)|(on|um|us|os)$")
# Settlers named the trees of the tropics and the south after those of home.
_NORTHERN = {
    *("Abies", "Acer", "Alnus", "Betula", "Carya", "Castanea", "Cladrastis", "Cornus", "Corylus"),
    *("Fagus", "Fraxinus", "Juglans", "Larix", "Malus", "Morus", "Olea", "Picea", "Pinus"),
    *("Populus", "Prunus", "Pyrus", "Quercus", "Salix", "Syringa", "Taxus", "Tilia", "Ulmus"),
}
_SOUTHERN = Vocabulary(
    "australia*, queensland, tasmania*, illawarra, moreton, norfolk, zealand, caledonian?, fiji*,"
    "africa*, cape, natal, transvaal, rhodesian, guinea, madagascar, brazil*, chile*, guiana,"
    "amazon*, jamaica*, barbados, west indian?, java*, malabar, malay*, philippine, manila, ceylon,"
    "burm(a|ese), bengal, tropical"
)
_OF_ANY_TREE = Vocabulary(
    "trees?, spp?, species, other, unknown, hybrid, cultivars?, cv, var, variety, common, dwarf,"
    "weeping, column*, fastigia*, upright, pyramid*, globe, variegated, ornamental,"
    "fruit(ing|less), seedless, edible, small, medium, large, del?, d[oa], la, comu[nm]"
)
_UNLIKE = ("false", "mock", "bastard", "poison")


class Genus(NamedTuple):
    name: str
    family: str
    conifer: bool
    palm: bool


class CommonName(NamedTuple):
    genus: str  # "" if the name does not settle it
    generic: bool  # the text names only the genus, as "oak" does and "red oak" does not
    guessed: bool = False  # from a noun that others borrow, as "tulip oak" does


def _entries(file: str) -> Iterator[tuple[str, str, str]]:
    """The section, key and value of each entry. An indented line carries on the one before."""
    text, section = Path(__file__).with_name(file).read_text("utf-8"), ""
    for line in text.replace("\n  ", " ").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            key, _, value = line.partition(":")
            yield section, key, value


GENERA = dict(
    sorted(
        (name, Genus(name, family, section == "conifers", section == "palms"))
        for section, family, names in _entries("genera.txt")
        for name in names.split()
    )
)


def respelt(word: str) -> str:
    """The one genus that a plain word misses by a slip of the keys, or "".

    >>> respelt("qeurcus"), respelt("clerodendron"), respelt("liquidamber"), respelt("acpl")
    ('Quercus', 'Clerodendrum', 'Liquidambar', '')
    """
    if len(word) < SHORTEST_MISSPELT:
        return ""
    near = {name.capitalize() for name in _genus_speller().near(word)}
    if not near and len(word) >= LONG_WORD:  # "Clerodendron" has two slips
        alike = [name for name in GENERA if name[:3].lower() == word[:3]]
        alike = [name for name in alike if abs(len(name) - len(word)) <= 1]
        near = set(get_close_matches(word.capitalize(), alike, cutoff=0.83))
    return near.pop() if len(near) == 1 else ""


def is_likely_slip(word: str, genus: str) -> bool:
    """Whether a word is sooner this genus misspelt than another that the table lacks.

    It is if the genus is planted widely enough to have a common name, or if the two sound alike.

    >>> is_likely_slip("acocanthera", "Acokanthera"), is_likely_slip("mutisia", "Matisia")
    (True, False)
    """
    sounds = {_SILENT.sub("", text.translate(_SOUNDS)) for text in (word, genus.lower())}
    return genus in _familiar() or len(sounds) == 1 or sorted(word) == sorted(genus.lower())


@cache
def _familiar() -> set[str]:
    return {genus for genus, _ in _common_names().values()}


@cache
def _genus_speller() -> Speller:
    return Speller(name.lower() for name in GENERA)


@cache
def _common_name_speller() -> Speller:
    return Speller(name for name in _common_names() if len(name) >= LONG_NAME)


@cache
def _common_names() -> dict[str, tuple[str, str]]:
    """The genus and the language of each name, written without spaces."""
    names: dict[str, tuple[str, str]] = {}
    for language, genus, texts in _entries("common_names.txt"):
        for text in texts.split(","):
            entry = (genus.strip("?"), language)
            for spelling in text, text.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue"):
                names.setdefault("".join(words_of(spelling)), entry)
    return names


def english_name(genus: str) -> str:
    """The English word for a whole genus, or "" if there is none.

    >>> english_name("Acer"), english_name("Magnolia")
    ('maple', '')
    """
    return _english_names().get(genus, "")


@cache
def _english_names() -> dict[str, str]:
    firsts = ((genus, texts.split(",")[0]) for _, genus, texts in _entries("common_names.txt"))
    return {genus: text.strip(" *") for genus, text in firsts if "*" in text}


def listed_phrase(words: list[str]) -> bool:
    """Whether words that begin with a genus are a common name: "acacia del japon", "mimosa"."""
    if len(words) == 1:
        return words[0] in _common_names() and not _common_names()[words[0]][0]
    sizes = range(2, min(len(words), LONGEST_NAME) + 1)
    return any("".join(words[:size]) in _common_names() for size in sizes)


def common_name(words: list[str]) -> CommonName | None:
    """The genus that plain words name. The longest listed name wins, and then the head noun.

    >>> [common_name(text.split()).genus for text in ("mountain ash", "erable plane", "hainbuche")]
    ['Sorbus', 'Acer', 'Carpinus']
    """
    names = _common_names()
    for size in range(min(len(words), LONGEST_NAME), 1, -1):
        runs = [words[at : at + size] for at in range(len(words) - size, -1, -1)]
        if size == len(words):  # catalogues put the noun first: "Locust Honey"
            runs.append(words[1:] + words[:1])
        for run in runs:
            if found := names.get("".join(run)):
                return CommonName(found[0], generic=False)
    if words and (found := names.get(words[0])) and found[1] in HEAD_FIRST:
        return CommonName(found[0], len(words) == 1, _may_be_borrowed(words[0], words))
    alone = len([word for word in words if word != "tree"]) == 1
    # A "false olive" is no olive, and a "willow-leaved gimlet" no willow.
    nouns = [
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""])
        if before not in _UNLIKE and after not in ("leaved", "leafed")
    ]
    for noun in reversed(nouns):
        if head := _head(noun):
            if head.genus in _NORTHERN and _SOUTHERN.search(" ".join(words)):
                return CommonName("", generic=False)
            return CommonName(head.genus, alone and head.generic, _may_be_borrowed(noun, words))
    return None


def _may_be_borrowed(noun: str, words: list[str]) -> bool:
    """Whether other trees borrow this noun, and the word beside it does not settle the name.

    >>> [_may_be_borrowed("oak", t.split()) for t in ("red tulip oak", "oak northern red", "oak")]
    [True, False, False]
    """
    true_kinds = _true_kinds().get(noun)
    if true_kinds is None:
        return False
    words = _OF_ANY_TREE.without(" ".join(words))
    at = len(words) - 1 - words[::-1].index(noun)
    before, after = words[:at], words[at + 1 :]
    beside = {"".join(before[-1:]), "".join(before[-2:])} if before else {*after, "".join(after)}
    return len(words) > 1 and not beside & true_kinds


@cache
def _true_kinds() -> dict[str, set[str]]:
    return {
        noun: {"".join(words_of(kind)) for kind in kinds.split(",")}
        for _, nouns, kinds in _entries("borrowed_nouns.txt")
        for noun in words_of(nouns)
    }


@cache
def northern_genera() -> set[str]:
    """Those that are at home where German, Dutch or a Nordic language is spoken, or planted."""
    return {genus for language, genus, _ in _entries("common_names.txt") if language in COMPOUNDING}


def respelt_common_name(words: list[str]) -> CommonName | None:
    """The genus of a long common name with a slip in it.

    >>> [respelt_common_name(t.split()).genus for t in ("red horsechestunt", "indian hawthorne")]
    ['Aesculus', 'Rhaphiolepis']
    """
    mended = (
        common_name([*words[:at], name, *words[at + 1 :]])
        for at, word in enumerate(words)
        for name in sorted(_common_name_speller().near(word))
    )
    found = {name.genus: name for name in mended if name}
    return found.popitem()[1] if len(found) == 1 else None


def _head(word: str) -> CommonName | None:
    """The genus of one word: a name, a genus itself, or a compound that ends in a name."""
    names = _common_names()
    stems = [word, *(word[: -len(end)] for end in _TREE if word.endswith(end) and len(word) > 4)]
    for stem in stems:
        if stem in names:
            return CommonName(names[stem][0], generic=True)
    if word.capitalize() in GENERA:
        return CommonName(word.capitalize(), generic=True)
    for stem in stems[:2]:
        for at in range(2, len(stem) - SHORTEST_ENDING + 1):
            if (found := names.get(stem[at:])) and found[1] in COMPOUNDING:
                return CommonName(found[0], generic=False)
    return None
