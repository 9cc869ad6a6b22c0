"""Which of an inventory's fields holds what, judged by their names and their values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np

from .nomenclature import parse
from .parks import setting_of
from .sizes import DIAMETER, GIRTH, sizes_of
from .status import DEAD, STUMP, VACANT, reason_of
from .taxa import Taxa
from .words import Vocabulary, heading

MOST_KINDS = 60  # values in a field of statuses or settings; free text has more
MOST_CLASSES = 15  # of trunk sizes

_SPECIES = Vocabulary(
    "speci*, spec, spp?, espe?ces?, especies?, art, soort, epithet*, gatunek, druh"
)
_NAME = Vocabulary(
    _SPECIES.entries,
    "*species*, genus*, tax[ao]n*, *botani*, bot, scientif*, sci, latin*, common*, spc, tree ?name,"
    "gattung*, baumart*, lat(e|ij)in*, *soort*, tra[de]*art, *laji, suku",
    "genre*, essence*, libelle ?fr*, genero, genere, *cientifi*, nom(bre|e)? (com|vul|pop|fr)*",
)
_STATUS = Vocabulary(
    "*status*, stat, state, life ?cycle*, *structure, (site|plant|asset) ?type, toestand, etat*,"
    "statut*, estado*, estat, stato, situacao, stan"
)
_CONDITION = Vocabulary(
    "*condit*, cond*, kond*, health, vitali*, vigou?r*, *zustand*, kunto, age, maturity, stage"
)
_KIND = Vocabulary(
    "*type*, *typ, tip[ou]*, kind, class*, [ck]ategor*, site, side, loca*, setting, denotation,"
    "domanialite, *gruppe, standort*, ubicacion, emplacement"
)
_PLANT_KIND = Vocabulary(
    "(plant|asset|tree|feature|object|baum|boom|objekt)? ?(type?|status|kind), type ?of ?tree,"
    "tip(o|us)( element*)?"
)
_DISTRICT = Vocabulary(
    "neighbo*, nbhd, ward, district, borough, suburb, precinct, community, city, town, *bezirk,"
    "*teil, ort, wijk, buurt, quartier, arrond*, commune, barri*"
)
_PLACE = Vocabulary(
    _DISTRICT.entries,
    "*street*, str, st, road, addr*, *strasse*, *straat*, adres*, rue, voie, calle, carrer, via,"
    "park ?name, site ?name",
)
_PARK_NAME = Vocabulary(
    "(in |is )?park( ?(name|nm|naam|tree))?, (nom|nombre|nome)( du| del)? (parc|parque|parco)"
)
_NOT_THIS_TREE = Vocabulary(
    "recomm*, replac*, propos*, suggest*, prev*, former, old, orig*, work*, maint*, task, action,"
    "notes?, comments?, remar*, bemerk*, opmerk*, observ*, photo*, url, owner*, caretaker, guess*,"
    "pests?, wires?, sidewalk, guards?, stakes?, soil, roots?, branch*, land ?use,"
    "crown, defects?, cultivars?, variet*"
)
_OTHER_SIZE = Vocabulary(
    "audit, crown*, canopy, spread, stump, pit, root*, error, err, sigma, height of,"
    "dbh ?(ht|height),"
    "kron*, kr, kroon*, couronne*, houppier, copa, capcada, chioma, koron*, date, year, units?"
)
_CLASS = Vocabulary(
    "*class*, *klass*, clase, *code, cd, id, cat, [ck]ategor*, range, band, ^trunk$"
)
_REMOVAL_DATE = Vocabulary(
    "(remov(al|ed?)|retired?|fell(ed|ing)?) ?(da*|dt|year|yr), (date|year) ?(remov|retir|fell)*,"
    "(fa(e)?ll|entnahme|rodungs)(datum|jahr), kap(jaar|datum), (date|annee) ?(d )?abatt*"
)
_IDS = (  # the first that matches is the likeliest
    Vocabulary(
        "(tree|baum|boom|arbre|arbol|inventory|site|asset) ?(id?|no|nr|num*),"
        "(id|num*|cod*) ?(arbre|arbol|base|tree)"
    ),
    Vocabulary(
        "^(id|ref|nr|no|codi|codigo|numero|identifi*|co ?m id|osm id|(unit|struct|facility) ?id)$"
    ),
    Vocabulary("^(object ?id|global ?id|gml ?id|fid)$"),
)


class Table(Protocol):
    """An inventory's columns as text, with "" for NULL."""

    @property
    def sample(self) -> Mapping[str, Sequence[str]]:
        """The first rows of every field, which cost little to read."""

    def load(self, fields: Iterable[str]) -> None:
        """Read fields in one pass, ahead of their use."""

    def columns(self, fields: Iterable[str]) -> dict[str, Taxa]:
        """Whole fields."""


def telling_fields(table: Table) -> list[str]:
    """All the fields that may say what a row is, or where it stands."""
    finders = name_fields, status_fields, flag_fields, setting_fields, park_name_fields
    return [field for find in finders for field in find(table)]


def name_fields(table: Table) -> list[str]:
    """The fields that may hold trees' names."""
    return [
        field
        for field, values in _about_the_tree(table).items()
        if is_headed_as_names(field)
        or _often(values, _names_a_tree if _is_headed_as_status(field) else _names_a_tree_or_site)
    ]


def is_headed_as_names(field: str) -> bool:
    return _NAME.search(heading(field))


def is_kind_of_plant(field: str) -> bool:
    """Whether "Shrub" or "Hedge" in this field is the row itself, and not what it stands in."""
    return _PLANT_KIND.fullmatch(heading(field))


def status_fields(table: Table) -> list[str]:
    """The fields that may say that a row is no living tree."""
    return [
        field
        for field, values in _about_the_tree(table).items()
        if _is_words(values)
        and len(set(values)) <= MOST_KINDS
        and (_is_headed_as_status(field) or _lists_the_dead(field, values))
    ]


def is_status(field: str) -> bool:
    """Whether a field says what the row is, rather than how it fares or where it stands."""
    return _STATUS.search(heading(field)) or is_kind_of_plant(field)


def is_condition(field: str) -> bool:
    return _CONDITION.search(heading(field))


def flag_fields(table: Table) -> dict[str, str]:
    """The fields that are named for a reason, such as "dead" or "date_removed", with the reason."""
    reasons = {field: reason_of(_as_done(heading(field)), True) for field in table.sample}
    return {field: reason for field, reason in reasons.items() if reason}


def setting_fields(table: Table) -> list[str]:
    """The fields that may tell park trees from street trees."""
    return [
        field
        for field, values in table.sample.items()
        if len(set(values)) <= MOST_KINDS
        and not _NOT_THIS_TREE.search(heading(field))
        and not _DISTRICT.search(heading(field))
        and _often(values, setting_of, 0.2)
    ]


def park_name_fields(table: Table) -> list[str]:
    """The fields that are filled in only for park trees."""
    return [field for field in table.sample if _PARK_NAME.fullmatch(heading(field))]


def best_names(columns: Mapping[str, Taxa]) -> list[str]:
    """The fields in order of how much they say: botanical before common, species before genus."""

    def score(field: str) -> tuple[float, float]:
        names = map(parse, columns[field].names)
        worth = [bool(n.genus) * (1 + 2 * n.botanical + bool(n.species) / 2) for n in names]
        is_word = [any(map(str.isalpha, text)) for text in columns[field].names]
        return np.dot(worth, columns[field].counts()), np.dot(is_word, columns[field].counts())

    return sorted(columns, key=score, reverse=True)


def epithet_field(columns: Mapping[str, Taxa], name_field: str) -> str | None:
    """The field that completes a field of bare genera, as "platanoides" does."""
    genera = columns[name_field]
    if genera.where(lambda text: parse(text).species).sum() > len(genera.code) / 10:
        return None
    for field, texts in columns.items():
        if field != name_field and _SPECIES.search(heading(field)):
            are_names = texts.where(lambda text: parse(text).genus or any(map(str.isdigit, text)))
            if 0 < texts.where(str.strip).sum() >= 2 * are_names.sum():
                return field
    return None


def size_field(table: Table) -> str | None:
    """The field of trunk diameters or girths that has the most values."""
    fields = [
        field
        for field, values in table.sample.items()
        if (DIAMETER.search(heading(field)) or GIRTH.search(heading(field)))
        and not _OTHER_SIZE.search(heading(field))
        and not _are_codes(field, values)
    ]
    known = {field: np.isfinite(sizes_of(t)).sum() for field, t in table.columns(fields).items()}
    return max(filter(known.__getitem__, fields), key=known.__getitem__, default=None)


def id_field(table: Table) -> str | None:
    """The likeliest field of trees' ids, among those whose values seldom repeat."""
    for pattern in _IDS:
        for field, values in table.sample.items():
            if pattern.search(heading(field)) and len(set(values)) > 0.8 * len(values):
                return field
    return None


def _about_the_tree(table: Table) -> dict[str, Sequence[str]]:
    return {
        field: values
        for field, values in table.sample.items()
        if not _NOT_THIS_TREE.search(heading(field))
        and (not _PLACE.search(heading(field)) or _KIND.search(heading(field)))
    }


def _is_words(values: Sequence[str]) -> bool:
    """Whether a field holds words or, so far, nothing."""
    return not any(values) or any(letter.isalpha() for text in set(values) for letter in text)


def _is_headed_as_status(field: str) -> bool:
    return any(kind.search(heading(field)) for kind in (_STATUS, _CONDITION, _KIND))


def _names_a_tree(text: str) -> bool:
    return bool(parse(text).genus) and setting_of(text) is None


def _names_a_tree_or_site(text: str) -> bool:
    return _names_a_tree(text) or reason_of(text, of_the_row=False) in (VACANT, STUMP)


def _lists_the_dead(field: str, values: Sequence[str]) -> bool:
    """Whether a field that holds no names has "Dead" or "Stump" among its values."""
    words = (text for text in set(values) if text.isalpha())
    return any(reason_of(word, of_the_row=False) in (DEAD, STUMP) for word in words) and not (
        is_headed_as_names(field) or _often(values, _names_a_tree)
    )


def _are_codes(field: str, values: Sequence[str]) -> bool:
    """Whether seeming sizes are the numbers of classes, or postcodes (CAP is both, in Italy)."""
    texts = set(values) - {""}
    if not texts or not all(map(str.isdecimal, texts)):
        return False
    are_ranks = _CLASS.search(heading(field)) and max(map(int, texts)) <= MOST_CLASSES
    return are_ranks or min(map(len, texts)) >= 5


def _often(values: Sequence[str], test: Callable[[str], object], share: float = 0.3) -> bool:
    """Whether more than a share of some filled values, spread over the sample, pass the test."""
    filled = [text for text in values if text.strip()]
    some = filled[:: len(filled) // 40 + 1]
    passing = {text for text in set(some) if len(text) < 200 and test(text)}
    return sum(text in passing for text in some) > share * len(some)


def _as_done(words: str) -> str:
    """A heading such as "removal date" in the words of a status."""
    return "removed" if _REMOVAL_DATE.search(words) else words
