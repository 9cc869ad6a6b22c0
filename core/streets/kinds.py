"""What a line's attributes say: whether it is a street to class, a bridge, or without a name."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..inventory.words import Vocabulary, heading, plain

# Fields that say what kind of line it is: OpenStreetMap's, Geofabrik's, Overture's, TIGER's, others
_KIND_FIELDS = Vocabulary(
    "highway, fclass, (sub|road|rd|street|func*|feature|fc)? ?(class|type)( desc*)?, mtfcc,"
    "(road )?(function|classification), kind, feature code desc, nature"
)
_NOT_STREETS = Vocabulary(
    "footway, footpath, sidewalk, crossing, crosswalk, path, trail, walkway, steps,"
    "stairs, corridor,"
    "elevator, platform, bridleway, cycleway, cycle (path|track), bike ?(path|way|trail), busway,"
    "bus guideway, track( grade\\d)?, driveway, parking( aisle| lot)?, drive through, raceway,"
    "motorway( link)?, freeway, expressway( ramp)?, interstate, ramp, tunnel, construction,"
    "proposed, planned, abandoned, razed, (major |minor )?rail(way|road)?, tram, ferry( route)?,"
    "river, creek( tributary)?, hydro line, (major|minor) shoreline, rest area, services, escape,"
    "via ferrata, emergency (access|bay), s(1100|1500|1630|1710|1720|1740|1750|1780|1820|1830)",
    "sentier, escalier, piste cyclable, type autoroutier, bretelle, autobahn, fussweg, radweg",
)
# Without a name these are a yard's access, or a square's outline.
_STREETS_IF_NAMED = Vocabulary("service, pedestrian, alley, laneway, s1730")
_SUFFIXES = Vocabulary("ave?, avenue, dr, ct, court, cres, crescent, blvd, pl, place")
_PLACEHOLDERS = Vocabulary(
    "(un ?named|unknown|no name|nameless|private|public)"
    "( (road|rd|street|st|way|drive|dr|lane|alley))?,"
    "name unknown, n ?a, none, null, nan, unk, tbd, 0, x+, alley, driveway, ramp, road,"
    "street, lane,"
    "(service|access|slip) (road|rd|lane), connector, parking lot, path",
    "ohne namen?, unbenannt*( strasse| weg)?, namenlos*, unbekannt, privat(weg|strasse), weg,"
    "zufahrt, naamloos, zonder naam, onbekend, namnlos*, nimeton",
    "((voie|rue) )?(sans nom|non denommee?|privee), inconnue?, (calle )?sin (nombre|denominacion),"
    "s n, sense nom, (via |strada )?senza nome, (rua )?sem (nome|denominacao), bez nazwy",
)
_BRIDGE_NAME = re.compile(
    r".* (bridge|viaduct|overpass|flyover)|.{3,}(brucke|bruecke|brug|silta|sbron|broen)"
    r"|(pont|puente|ponte|viaduc|viaducto|viadotto|passerelle) (?!.*\b(st|street|rd|road|ave)$).*"
)
_TUNNEL_NAME = re.compile(r".+tunnel|.* underpass|tunn?el (de|du|des|del) .*")
_NO = {"", "no", "n", "f", "false", "0"}


def is_kind_field(field: str) -> bool:
    return _KIND_FIELDS.fullmatch(heading(field))


def are_suffixes(values: Iterable[str]) -> bool:
    """Whether a "type" is the last word of the name, so that "Trail" may be a street like any.

    >>> are_suffixes(["AVE", "CT", "TRAIL"]), are_suffixes(["Street", "Avenue", "Trail"])
    (True, False)
    """
    return sum(_SUFFIXES.fullmatch(plain(value)) for value in values) > 1


def is_no_street(kind: str) -> bool:
    """Whether a line of this kind has no roadside to class.

    >>> [is_no_street(kind) for kind in ("footway", "motorway_link", "residential", "S1400")]
    [True, True, False, False]
    """
    return _NOT_STREETS.fullmatch(plain(kind))


def needs_a_name(kind: str) -> bool:
    """Whether lines of this kind are streets only where they have a name."""
    return _STREETS_IF_NAMED.fullmatch(plain(kind))


def is_set(flag: str) -> bool:
    """Whether a tag such as `bridge` or `tunnel` applies.

    >>> [is_set(flag) for flag in ("yes", "viaduct", "T", "F", "no", "")]
    [True, True, True, False, False, False]
    """
    return plain(flag) not in _NO


def is_placeholder(name: str) -> bool:
    """Whether a name only says that there is none.

    >>> [is_placeholder(name) for name in ("Unnamed Road", "-", "sans nom", "Private Lane Rd", "")]
    [True, True, True, False, False]
    """
    words = plain(name)
    return _PLACEHOLDERS.fullmatch(words) or (not words and bool(name.strip()))


def names_a_bridge(name: str) -> bool:
    """Whether a street's name is that of a bridge.

    >>> [names_a_bridge(name) for name in ("Eliot Bridge", "Cambridge", "Bridge St", "Pont Neuf")]
    [True, False, False, True]
    """
    return bool(_BRIDGE_NAME.fullmatch(plain(name)))


def names_a_tunnel(name: str) -> bool:
    return bool(_TUNNEL_NAME.fullmatch(plain(name)))
