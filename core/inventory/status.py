"""What an inventory's words say of a row: whether a tree lives there."""

from __future__ import annotations

import re
from collections.abc import Mapping

from . import status_words as known
from .status_words import DEAD, NOT_TREE, REMOVED, STUMP, UNSUITABLE, VACANT
from .words import Vocabulary, heading, plain, without_cultivar

__all__ = ["DEAD", "NOT_TREE", "REMOVED", "STUMP", "UNSUITABLE", "VACANT"]

UNPLACED = "no position"
REASONS = (UNSUITABLE, STUMP, REMOVED, DEAD, NOT_TREE, VACANT, UNPLACED)  # in order of precedence
EMPTY_SITES = (VACANT, UNSUITABLE)

_ECHO = re.compile(r"^(.{1,40}) \1$")  # "Site (site)", as common and botanical name
_RUN_TOGETHER = re.compile("[a-z][A-Z][a-z]")

# Statuses as initials: the codes of living trees, and those of the others
_LIVING_CODES = {"a", "act", "al", "c", "cur", "e", "ex", "exi", "l", "t", "ok"}
_CODES = {"r": REMOVED, "rm": REMOVED, "ret": REMOVED, "del": REMOVED, "i": REMOVED, "x": REMOVED}
_CODES |= {"d": DEAD, "s": STUMP, "st": STUMP, "stu": STUMP, "v": VACANT}
_GRADES = {"g", "f", "p"}  # good, fair and poor, after which D is dead


def reason_of(
    text: str, names_a_tree: bool = False, of_the_tree: bool = True, of_the_row: bool = False
) -> str | None:
    """Why a row with this name or status holds no living tree, or None.

    A text that is not `of_the_tree` may speak of anything, so only unmistakable words count.
    One `of_the_row` is the status of the record itself.

    >>> [reason_of(t) for t in ("Vacant site (large)", "gefällt", "Dead wood", "To be removed")]
    ['vacant site', 'removed', None, None]
    >>> reason_of("Hedge"), reason_of("Hedge maple", names_a_tree=True)
    ('not a tree', None)
    """
    as_words = heading if _RUN_TOGETHER.search(text) else plain
    words = as_words(without_cultivar(text)) or plain(text)
    words = " ".join(known.QUALIFIED.without(_ECHO.sub(r"\1", words)))
    for reason, vocabulary in known.UNMISTAKABLE.items():
        if vocabulary.search(words):
            return reason
    if of_the_tree and (alone := _whole(known.ALONE, words)):
        return alone
    if of_the_row and (record := _whole(known.OF_A_RECORD, words)):
        return record
    may_be_a_tree = names_a_tree or known.TREE.search(words)  # "tree or shrub", "hedgerow tree"
    return NOT_TREE if known.OTHER_PLANTS.search(words) and not may_be_a_tree else None


def doubtful_reason(text: str) -> str | None:
    """What a status means if its rows show no sign of a tree.

    >>> doubtful_reason("Open"), doubtful_reason("Open space")
    ('vacant site', None)
    """
    return _whole(known.DOUBTFUL, plain(text))


def reason_of_site(text: str) -> str | None:
    """What words that speak of a place mean, if their rows have neither a name nor a trunk.

    >>> [reason_of_site(t) for t in ("!Existing planting pit", "Rejected location", "Odd sort")]
    ['vacant site', 'unsuitable site', None]
    """
    if not known.OF_A_SITE.search(words := heading(text)):
        return None
    return UNSUITABLE if known.REFUSED.search(words) else VACANT


def says_living(text: str) -> bool:
    """Whether a status that gives no reason says in words that there is a tree."""
    return known.LIVING.search(plain(text)) or is_in_use(text)


def is_in_use(text: str) -> bool:
    """Whether a status, such as "Active", says less than that a tree stands there today."""
    return known.IN_USE.fullmatch(plain(text))


def meanings_of_codes(counts: Mapping[str, int], is_status: bool) -> dict[str, str | None]:
    """The codes that are known by the company they keep, as plain words: a reason, or None.

    >>> meanings_of_codes({"a": 90, "r": 9, "q": 1}, is_status=True)
    {'a': None, 'r': 'removed'}
    >>> meanings_of_codes({"r": 90, "s": 9}, is_status=True)
    {}
    """
    if "g" in counts and len(_GRADES & set(counts)) > 1:
        return {code: DEAD if code == "d" else None for code in counts}
    living = [code for code in counts if code in _LIVING_CODES]
    # Two codes of living trees, or many unknown ones, are the letters of some other scheme.
    strange = [code for code in counts if code not in _LIVING_CODES and code not in _CODES]
    others = {code: _CODES[code] for code in counts if code in _CODES}
    if not is_status or len(living) != 1 or len(strange) > len(others) or "b" in counts:
        return {}
    is_usual = 3 * counts[living[0]] >= sum(counts.values())
    return {living[0]: None, **others} if is_usual else {}


def _whole(vocabularies: dict[str, Vocabulary], words: str) -> str | None:
    return next((reason for reason, some in vocabularies.items() if some.fullmatch(words)), None)
