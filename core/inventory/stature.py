"""Whether a listed tree is grown, or may be as slight as a whip, by what else its record says."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date

import numpy as np

from . import headings
from .names.taxa import Taxa
from .sizes import size_of
from .status import dates
from .words import Vocabulary, heading, plain

SLIGHT, UNKNOWN, GROWN = -1, 0, 1
GROWN_CM = 12.0  # a thinner trunk is too thin for stereo
# A tree is slight under the first of each pair, and grown from the second.
YEARS, HEIGHT_M, CROWN_M = (4, 20), (3.0, 8.0), (1.5, 6.0)
TALLEST_M = 60.0  # a field with many greater values holds altitudes, or another unit
FOOT_M = 0.3048

_UNITS = {
    1.0: Vocabulary("m, met(er|re|ro)s?"),
    0.01: Vocabulary("cm"),
    FOOT_M: Vocabulary("ft, feet, foot"),
}
# These match whole headings, as those of wires, of the ground or of the full-grown species do not.
_FILLER = Vocabulary(
    *(unit.entries for unit in _UNITS.values()),
    "tree, total*, exact, actual, est, estimated, class*, range, in, en, de, del, du, di, la, of,"
    "years?, yrs, jahre?n?",
)
_HEIGHT = Vocabulary(
    "(tree|tot|exact|actual)?(height|hgt|ht), (baum|gesamt)?h(o|oe)he, (boom)?hoogte(klasse)?,"
    "hauteur(totale?|enm)?, altura, alcada, altezza, hojde?, hoyde, korkeus, wysokosc, vyska, 樹高"
)
_CROWN = Vocabulary(
    "(crown|canopy) ?(spread|width|diam*), (diameter )?crown, spread, kronen?(durch|breite|dm)*,"
    "kroon(diam|breedte)*, diam* (couronne|houppier|copa|chioma)"
)
_AGE = Vocabulary(
    "age( ?(class|group))?, (stand|baum)?alter, alters(klasse|stufe|phase), leeftijd*, edad, eta,"
    "idade, maturity, (life|growth) ?stage, stade ?(de)? ?(dev*)?,"
    "(entwicklungs|lebens|levens|groei)(ph|f)ase"
)
_YOUNG = Vocabulary(
    "^(y|np)$, young, new*, juvenile, sapling, whip, immature, jung*, jugend*, neupflanz*, jeunes?,"
    "jong*, jeugd*, *aanplant*, joven, jovem, giovane"
)
_MATURE = Vocabulary(
    "^(m|om)$, (over ?)?mature, veteran, ancient, old, adult[eo]?, alt, altbaum, alterungs*,"
    "reife*, vieux, senescente?, (vol|half)wassen, maduro, maturo"
)
_NOT_YET = Vocabulary("semi, early, jeunes?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")

Signs = tuple[np.ndarray, np.ndarray]  # which rows are slight, and which are grown


def by_diameter(dbh_cm: np.ndarray, otherwise: np.ndarray | int = UNKNOWN) -> np.ndarray:
    """A trunk's diameter settles it.

    >>> by_diameter(np.array([5, np.nan, 30])).tolist() == [SLIGHT, UNKNOWN, GROWN]
    True
    """
    return np.select([dbh_cm < GROWN_CM, dbh_cm >= GROWN_CM], [SLIGHT, GROWN], otherwise)


def by_record(
    fields: Iterable[str],
    column: Callable[[str], Taxa],
    rows: int,
    day: date,
    usual: Collection[str],
) -> np.ndarray:
    """By planting date, age, height and crown. Any sign of youth wins: a site may be replanted.

    Ages are as on this `day`. The `usual` units are those of `sizes.usual_units`.
    """
    slight, grown = np.zeros((2, rows), bool)
    for signs in _signs(fields, column, rows, day, usual):
        slight, grown = slight | signs[0], grown | signs[1]
    return np.select([slight, grown], [SLIGHT, GROWN], UNKNOWN)


def _signs(
    fields: Iterable[str],
    column: Callable[[str], Taxa],
    rows: int,
    day: date,
    usual: Collection[str],
) -> Iterator[Signs]:
    for field in fields:
        words = heading(field)
        subject = " ".join(_FILLER.without(words))
        if headings.PLANTING_DATE.search(words) and not headings.PLANNED.search(words):
            planted = dates.latest([column(field)], rows) // 10_000
            years = np.where(planted > 0, day.year - planted, np.nan)
            yield years < YEARS[0], years >= YEARS[1]
        elif _HEIGHT.fullmatch(subject):
            yield _by_length(words, column(field), HEIGHT_M, usual)
        elif _CROWN.fullmatch(subject):
            yield _by_length(words, column(field), CROWN_M, usual)
        elif _AGE.fullmatch(subject):
            least, middle = _amounts(words, texts := column(field))
            young = texts.where(lambda text: _YOUNG.search(plain(text)))
            mature = texts.where(
                lambda t: _MATURE.search(plain(t)) and not _NOT_YET.search(plain(t))
            )
            yield young | (middle < YEARS[0]), mature | ((least >= YEARS[1]) & (least < 1000))


def _by_length(
    words: str, texts: Taxa, limits_m: tuple[float, float], usual: Collection[str]
) -> Signs:
    """Where it may be in feet or in metres, a length must say the same in both."""
    told = f"{words} {plain(_NUMBER.sub(' ', ' '.join(texts.names[:100])))}"
    units = [metres for metres, names in _UNITS.items() if names.search(told)]
    units = units or [FOOT_M if unit == "in" else 1.0 for unit in usual or ("cm", "in")]
    least, middle = _amounts(words, texts)
    if (middle * min(units) > TALLEST_M).sum() > 0.05 * np.isfinite(middle).sum():
        least = middle = np.full(len(least), np.nan)
    return middle * max(units) < limits_m[0], least * min(units) >= limits_m[1]


def _amounts(words: str, texts: Taxa) -> np.ndarray:
    """The least that each value can mean, and its middle. The number of a class means nothing."""

    def amounts(text: str) -> tuple[float, float]:
        middle, first = size_of(text), _NUMBER.search(text)
        if not first or not middle > 0 or (headings.CLASS.search(words) and text.isdecimal()):
            return np.nan, np.nan
        least = size_of(first[0])
        return least if least <= middle else 0, middle

    return np.array([*map(amounts, texts.names), (np.nan, np.nan)])[texts.code].T
