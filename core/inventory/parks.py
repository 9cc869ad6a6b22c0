"""What an inventory's words say of a tree's setting: beside a street, or in a park."""

from __future__ import annotations

from .words import Vocabulary, heading, plain

STREET, PARK = "street", "park"

_STREET = Vocabulary(
    "streets?, st, roads?, rd, roadside, roadway, highways?, avenue, ave, boulevard, blvd, parkway,"
    "lane, ln, way, drive, dr, court, ct, place, pl, terrace, crescent, circle, tree ?lawn,"
    "sidewalk, footway, verge, median, curb, kerb, front, row, right of way,"
    "(planting|nature) strip",
    "*strasse*, *allee*, straat*, laan*, gatu*, gate*, gade*, vej*, katu*",
    "alignements?, voirie, rue, trottoir, calle, viario?, carrer, acera, vereda, alineacion,"
    "strada*, filare, rua, arruamento",
)
_PARK = Vocabulary(
    "parks?, parkland, gardens?, cemetery, cemeteries, churchyard, campus, schools?, golf,"
    "playground, reserve, reservation, woodland, woods, forest, open space, arboretum,"
    "housing, education, sports?, recreation*, allotments?, hospital, library, greens?pace",
    "park(baum|anlage|boom|trad|trae)*, *anlage, anlagen*, friedhof*, spielplatz*, schule*,"
    "*garten, wald, plantsoen, begraafplaats, bos, puisto*",
    "parcs?, jardins?, cimetieres?, ecoles?, espaces? verts?, bois, parques?, jardines, jardim,"
    "zonas? verdes?, arbre zona, cementerio, parco, giardin[oi], area verde,"
    "dasco, djs, dfpe",  # the schools, sports grounds and nurseries of Paris
)
_NOT = "(not|non|no|off|outside|hors|kein|geen)( in| on)?( an?)? "
_NO_PARK = Vocabulary(f"{_NOT}(parks?|parc|parque)")
_NO_STREET = Vocabulary(f"{_NOT}(streets?|road|highway|row|right of way|rue|voirie|alignement)")


def setting_of(text: str) -> str | None:
    """Where a text puts a tree: `STREET`, `PARK` (any grounds away from the street) or None.

    >>> [setting_of(text) for text in ("ParkTree", "Park Ave", "Not in park", "Parking lot")]
    ['park', 'street', 'street', None]
    """
    meanings = (_NO_PARK, STREET), (_NO_STREET, PARK), (_STREET, STREET), (_PARK, PARK)
    for words in plain(text), heading(text):
        for vocabulary, setting in meanings:
            if vocabulary.search(words):
                return setting
    return None
