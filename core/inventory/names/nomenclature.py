"""The genus and species in a name as people type it: botanical, misspelt or common."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from ..status.reasons import reason_of
from ..words import Vocabulary, plain, without_cultivar, words_of
from .genera import GENERA, common_name, is_likely_slip, listed_phrase, respelt, respelt_common_name

_NO_NAME = Vocabulary(
    "n ?a, nan, none, null, other, others, tb[acd], trees?, tree s, spp?, x+, 0, mixed, various,"
    "(other|private|new|young|mixed|misc*) (trees?|species), private, conifer*, deciduous, palm,"
    "broadlea*, hardwood, softwood, (jung|laub|nadel|obst)?baum, sonstige*, divers*, overig*, boom,"
    "autres?, arbre, feuillu, resineux, otr[oa]s?, vari[oa]s, arbol, albero, altro, arvore,"
    "palmeras?, palma, frondosas?, latifogli[ae], ningun[oa], nessun[oa], baumgruppe, group"
)
_UNIDENTIFIED = Vocabulary(
    "unk, unkn*, unidentif*, undetermined, unspecified, unassigned, to (be )?(determine|define)*,"
    "not (known|identified|listed|specified|recorded|city|applicable|available|assessed), no data,"
    "no code, unclassified, undefined, see notes",
    "unbekannt, unbestimmt, nicht (bekannt|bestimmt), keine angabe, onbekend, okand,ukendt, ukjent",
    "inconnue?, indetermin*, non (specifie|renseigne|identifi|determin|defini)*, a determiner,"
    "desconocid[oa], desconegut, (sin|por|no) (identifica|determina)*, sconosciut[oa],"
    "desconhecid*, nao (identifica|determina)*, niet (bekend|bepaald)",
)
_BREAK = re.compile(
    r"<[^<>]*>|[,;:/()\[\]]+|\s[-\u2013]\s"
)  # between a name and a remark or translation
_HYBRID = {"x", "cf", "aff"}
_NO_EPITHET = {
    *("spp", "ssp", "spec", "species", "var", "hybrid", "hybride", "hybrids", "cultivar", "cvs"),
    *("unknown", "other", "tree", "subsp", "del", "des", "sorte", "indet", "type"),
    *("missing", "undefined", "unidentified", "unspecified"),
}
_HALF_EPITHETS = {
    "agnus",
    "clava",
    "crista",
    "crus",
    "ficus",
    "novae",
    "nux",
    "rosa",
    "spina",
    "uva",
}
_OPEN_SPECIES = {"sp", "spp", "spec", "species"}
_LATIN_EPITHET = re.compile(r"[a-z]{2,}(a|us|um|is|i|ns|ense|ale|are|es|or|ur|on|ae|er|x)")
_LATIN_GENUS = re.compile(r"[a-z]{2,}(a|[^o]us|[^a]um|[iy]s|on|ops|x|e|os|as|es|er)")
_LIKELY_A_GENUS = re.compile(  # but not with the endings of Romance words, as "plantada" has
    r"(?!.*(ad|[^o]id|iv|eir|[^h]er|ace|os|ur|ond|uol|ill)a$|.*((medi|et)um|oma|oon)$)"
    r"[a-z]{4,}(a|[^o]us|[^a]um|[iy]s|[^it]on|ops|[aeiy]x|[io]des|ites|(ch|th|ph|yn|yl)[a-z]?e)"
)
_PLAINLY_A_GENUS = re.compile(
    r"[a-z]{3,}([^c]ia|aea|ella|dendron|xyl(on|um)|carp(a|us)|anth(us|es|era)|erm(a|um)|opsis"
    r"|phyll(a|um)|pterys|stachys|phora|stemon|panax|ptera)"
)


class Name(NamedTuple):
    """What a text says. The species of a common name is that name, such as "Red oak"."""

    genus: str = ""
    species: str = ""
    botanical: bool = False
    doubtful: bool = False  # it is a tree's name, whose genus is unknown or only likely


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
    in_order = [word for words in reversed(parts) for word in words]
    common = common_name(in_order)
    if not common and whole_name(text):
        if genus := _misspelt_genus(first):
            return _binomial(genus, first)
        common = None if _has_epithet(first) else respelt_common_name(in_order)
    if not common:
        return Name()
    specific = not common.generic and (common.genus or (len(in_order) > 1 and whole_name(text)))
    species = _tidied(without_cultivar(text).strip(" ,:")) if specific else ""
    return Name(common.genus, species, doubtful=common.guessed or not common.genus)


def _misspelt_genus(words: list[str]) -> str:
    genus = respelt(words[0]) if len(words) == 1 or _has_epithet(words) else ""
    is_no_genus = _has_epithet(words) and not _LATIN_GENUS.fullmatch(words[0])
    return genus if genus and (is_no_genus or is_likely_slip(words[0], genus)) else ""


def whole_name(text: str) -> str:
    """A name with its case and spaces tidied; "" for blanks and for words such as "unknown"."""
    words = plain(text)
    if not words or _NO_NAME.fullmatch(words) or _UNIDENTIFIED.search(words):
        return ""
    return "" if reason_of(text, names_a_tree=True) else _tidied(text)


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).capitalize()


def _parts(text: str) -> list[list[str]]:
    parts = map(words_of, _BREAK.split(without_cultivar(text)))
    return list(filter(None, ([w for w in words if w not in _HYBRID] for words in parts)))


def _binomial(genus: str, words: list[str]) -> Name:
    epithet = "".join(words[1 : 3 if words[1:2] == ["pseudo"] else 2])
    if len(epithet) < 3 or not epithet.isalpha() or epithet in _NO_EPITHET:
        return Name(genus, botanical=True)
    if epithet in _HALF_EPITHETS:
        epithet = "-".join(words[1:3])
    return Name(genus, f"{genus} {re.sub('^x(?=[^aeiouy])', '', epithet)}", botanical=True)


def may_be_a_cultivar(text: str, name: Name) -> bool:
    """Whether a seeming epithet has a capital and no Latin ending.

    >>> [may_be_a_cultivar(t, parse(t)) for t in ("Ulmus New Horizon", "Acer Rubrum", "Pinus mugo")]
    [True, False, False]
    """
    epithet = name.species.partition(" ")[2]
    return epithet.capitalize() in text and not _LATIN_EPITHET.fullmatch(epithet)


def _has_epithet(words: list[str]) -> bool:
    return len(words) > 1 and (
        words[1] in _OPEN_SPECIES or bool(_LATIN_EPITHET.fullmatch(words[1]))
    )


def parse_unlisted(text: str, present: Container[str], all_latin: bool) -> Name:
    """Among botanical names, one of Latin form has a true genus although the table lacks it.

    One letter from a genus that is `present` in the same inventory, it is that genus. A bare word
    needs a plainer form unless the other names are `all_latin`.
    """
    words = next(iter(_parts(text)), [])
    if not words or not whole_name(text) or not whole_name(words[0]) or common_name(words[:1]):
        return Name()
    if len(words) > 1 and not _has_epithet(words):
        return Name()
    if (genus := respelt(words[0])) in present:
        return _binomial(genus, words)
    form = _LATIN_GENUS if len(words) > 1 else _PLAINLY_A_GENUS
    is_latin = form.fullmatch(words[0]) or (all_latin and _LIKELY_A_GENUS.fullmatch(words[0]))
    return _binomial(words[0].capitalize(), words) if is_latin else Name()
