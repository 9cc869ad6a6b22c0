"""Trunk diameters from numbers or classes, in any usual unit, or from girths."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from ..errors import UserError
from .names.taxa import Taxa
from .words import Vocabulary, heading

CM_IN = {"cm": 1.0, "in": 2.54, "mm": 0.1, "m": 100.0}
UNITS = {**CM_IN, **{f"girth {unit}": cm / math.pi for unit, cm in CM_IN.items()}}
THICKEST_CM = 1200.0  # the thickest trunk known; more is a code for "unknown", or a slip
OPEN_CLASS = 1.1  # a tree of "31+" is taken to be so many times the limit
TELLING_SAMPLE = 200  # so many trunks include some that are thick
UNKNOWN = (999, 999.9, 9999)  # as sizes
WIDEST_CROWN = 25  # metres, of all but one tree in a hundred

GIRTH = Vocabulary(
    "girth, circ, circ[ou][mn]*, cbh, gbh, cap, *umf, *umfa*, *umfg, stu, *omtrek, *omkre*,"
    "*omfang, perimet*, pap, obwod*, obvod*, *ymparys*, *kerulet*, обхват*, *幹周*, *胸围*, *胸圍*,"
    "obseg, opseg, keliling, *幹回*, *둘레*"
)
DIAMETER = Vocabulary(
    "*dbh*, diam*, dia, *diameter*, *durchm*, dsh, *caliper, bhd, stammdm, dap, dhp, srednica*,"
    "*lapimitta, prumer*, *atmero*, диаметр*, *胸径*, *胸徑*, *胸高直*, 흉고*,"
    "^(actual )?trunk( size)?$, (st|stamm?) (dm|d), piersnica, pr[ie]+mer, promjer, kokoluokka"
)
_UNIT_WORDS = {
    "cm": Vocabulary("cm, centimet*, *encm"),
    "mm": Vocabulary("mm, millimet*"),
    "in": Vocabulary("inch*, in$, (dbh|diameter)in"),
    "m": Vocabulary("m, met(er|re|ro)s?"),
}
_UNIT_NAMES = {"cm": "centimetres", "in": "inches", "mm": "millimetres", "m": "metres"}
_BREAST_HEIGHT = re.compile(r"\b(1( ?[0-5]\d?)? ?m(et\w+)?|1[0-5]\d ?cm)\b")  # is not the unit
_US_BORDERS = (  # latitude by longitude, roughly: the southern, then the northern
    {-150: 17, -117.2: 32.55, -114.8: 32.6, -111: 31.4, -106.5: 31.75, -97.2: 25.9, -82: 24},
    {-123.2: 48.3, -123.1: 49, -95: 49, -83.2: 46, -83.1: 41.9, -79: 42.5, -78.9: 43.3}
    | {-76.3: 44, -74.7: 45, -67.5: 45, -66.9: 24},
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?|\.\d+")
_STEMS = re.compile(r"[\d.]+(\s*([+;/&]|, )\s*[\d.]+)+|[\d.]+(,\s*[\d.]+){2,}")
_HYPHENATED = re.compile(r"\d{1,3}(\.\d+)?( ?- ?\d{1,3}(\.\d+)?)+")
_NO_RANGE = re.compile(r"\d\s*[x×*]\s*\d|@|\bat\b", re.I)  # "3 x 20", "12 @ 3 ft"
_BELOW = re.compile(r"^\s*(<|≤|under|less|up to|bis|unter|tot|moins|inf|menos|hasta)", re.I)
_ABOVE = re.compile(r"[>≥+]|over|more|above|plus|über|\bab\b|meer|groter|sup|más", re.I)
_INCH_MARK = re.compile('["”″]')
_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b", re.I)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"


class UnknownUnit(UserError):
    """Neither a field's name nor its values say in which unit it is."""


def size_of(text: str) -> float:
    """A number, the middle of a class, or the one stem with the area of several. Else NaN.

    >>> [size_of(text) for text in ("31,5", "07-12", "20 tot 30 cm", "<10", "3+4", "7-Dec", "---")]
    [31.5, 9.5, 25.0, 5.0, 5.0, 9.5, nan]
    """
    text = unicodedata.normalize("NFKC", text)
    with suppress(ValueError):
        return float(text)
    # Spreadsheets turn the class 7-12 into a date.
    text = _MONTH.sub(lambda month: str(_MONTHS.split().index(month[0].lower()) + 1), text.strip())
    if _STEMS.fullmatch(text) and text.count("/") != 2:
        return math.hypot(*map(float, re.findall(r"\d+\.?\d*|\.\d+", text)))
    numbers = [float(number.replace(",", ".")) for number in _NUMBER.findall(text)]
    if len(numbers) == 2 and not _NO_RANGE.search(text):
        return sum(numbers) / 2
    if len(numbers) != 1 or text.startswith("-"):
        return math.nan
    return numbers[0] * (0.5 if _BELOW.match(text) else OPEN_CLASS if _ABOVE.search(text) else 1)


def sizes_of(texts: Taxa) -> np.ndarray:
    """Each row's size in the field's own unit. Zero is an inventory's way to say "not measured"."""
    names = texts.names.tolist()
    if _hyphens_part_stems(texts):
        names = [text.replace("-", "+") if _HYPHENATED.fullmatch(text) else text for text in names]
    sizes = np.array([*map(size_of, names), np.nan])
    is_size = (sizes > 0) & (sizes < np.inf) & ~np.isin(sizes, UNKNOWN)
    return np.where(is_size, sizes, np.nan)[texts.code]


def may_be_no_trunks(sizes: np.ndarray) -> bool:
    """Whether numbers are as like those of classes, or crowns in metres."""
    median, large = np.percentile(sizes, [50, 99])
    return bool(median >= 2 and large <= WIDEST_CROWN)


def unit_of(field: str, texts: Taxa, usual: Collection[str]) -> str:
    """One of `UNITS`: as the field's name or values state it, or else the only plausible one.

    The `usual` units are those of `usual_units`.
    """
    girth = "girth " if GIRTH.search(heading(field)) else ""
    sizes = sizes_of(texts)
    sizes = sizes[np.isfinite(sizes)]
    stated = _stated(_BREAST_HEIGHT.sub("", heading(field))) or _stated_in(texts)
    if not len(sizes):
        return girth + (stated or "cm")
    if stated:
        units = [stated] if np.median(sizes) * UNITS[girth + stated] < THICKEST_CM / 4 else []
    elif _are_inch_classes(texts):
        units = ["in"]
    else:
        units = _plausible_units(sizes, UNITS[girth + "cm"], usual)
    if len(units) == 1:
        return girth + units[0]
    doubt = f"could be {' or '.join(map(_UNIT_NAMES.__getitem__, units))}"
    raise UnknownUnit(
        f"The sizes in the field “{field}” {doubt if units else 'may not be those of trunks'}: "
        f"half are under {np.median(sizes):g}. Choose their unit (DBH_UNIT), or another field "
        "(DBH_FIELD)."
    )


def _plausible_units(sizes: np.ndarray, to_diameter: float, usual: Collection[str]) -> list[str]:
    median, stout, thick = np.percentile(sizes, [50, 90, 99]) * to_diameter
    telling = len(sizes) >= TELLING_SAMPLE
    if median < 1 and (sizes % 1).any():
        return ["m"]
    if stout > 250:
        return ["mm"]
    if median > (90 if telling else 120):  # veterans, or saplings
        return ["cm", "mm"]
    if "in" not in usual:
        if median < 2 and (sizes % 1).any():
            return ["cm", "m"]
        return [] if telling and may_be_no_trunks(sizes) else ["cm"]
    if "cm" in usual:
        return (
            ["cm"] if median >= 28 or (telling and median >= 18 and thick >= 70) else ["cm", "in"]
        )
    # A list of heritage trees in inches has a town's median in centimetres, but no thin trunks.
    thin = np.percentile(sizes, 10) * to_diameter
    if median >= 60 or (telling and median >= 18 and thick >= 70 and thin < median / 2):
        return ["cm"]
    return ["in"] if telling and median <= 16 and 20 <= thick <= 52 else ["cm", "in"]


def diameters_cm(texts: Taxa, unit: str) -> np.ndarray:
    """Each row's diameter, or NaN. A value that states its own unit, as "12 in" does, keeps it."""
    girth, _, length = unit.rpartition(" ")
    factors = [UNITS[f"{girth} {_own_unit(text) or length}".strip()] for text in texts.names]
    diameters = sizes_of(texts) * np.array([*factors, np.nan])[texts.code]
    return np.where(diameters <= THICKEST_CM, diameters, np.nan)


def usual_units(longitude: float, latitude: float) -> tuple[str, ...]:
    """Inches in the United States, either in the countries around it, and else centimetres.

    >>> usual_units(-77.6, 43.2), usual_units(-79.0, 43.9), usual_units(2.3, 48.9)
    (('in',), ('cm', 'in'), ('cm',))
    """
    if longitude > -52 or latitude < 17:
        return ("cm",)
    south, north = (np.interp(longitude, [*line], [*line.values()]) for line in _US_BORDERS)
    return ("in",) if south < latitude < north else ("cm", "in")


def _stated(words: str) -> str | None:
    return next((unit for unit, names in _UNIT_WORDS.items() if names.search(words)), None)


def _own_unit(text: str) -> str | None:
    if text[-1:].isdigit() or not _NUMBER.search(text):
        return None
    return _stated(heading(_INCH_MARK.sub(" in", _NUMBER.sub(" ", text))))


def _stated_in(texts: Taxa) -> str | None:
    """The unit that most values carry."""
    units = texts.renamed(lambda text: _own_unit(text) or "")
    if 2 * units.counts().sum() < np.isfinite(sizes_of(texts)).sum() or not len(units.names):
        return None
    return units.names[units.counts().argmax()]


def _are_inch_classes(texts: Taxa) -> bool:
    """Classes that end at 3, 6, 12, 18 and so on are those of American inventories."""
    classes = (_NUMBER.findall(text) for text in texts.names[:1000] if "-" in text or "to" in text)
    tops = {ends[1].lstrip("0") for ends in classes if len(ends) == 2}
    return len(tops & {"6", "12", "18", "24", "36", "42"}) >= max(2, len(tops) / 2)


def _hyphens_part_stems(texts: Taxa) -> bool:
    """Among plain numbers, "63-35-40" or "37-35" is no class, and then neither is "34-98"."""
    lists = ([*map(float, text.split("-"))] for text in texts.names if _HYPHENATED.fullmatch(text))
    no_class = [len(ends) > 2 or ends[0] >= ends[1] for ends in lists]
    if 3 * sum(no_class) <= len(no_class):
        return False
    return 2 * texts.where(_NUMBER.fullmatch).sum() >= texts.where(_HYPHENATED.fullmatch).sum()
