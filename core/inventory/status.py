"""What an inventory's words say of a row: whether a tree lives there, and whether in a park.

Each vocabulary has a line or two for English, then German, Dutch and Nordic, then Romance words.
"""

from __future__ import annotations

from .words import Vocabulary, plain, without_cultivar

VACANT = "vacant site"
UNSUITABLE = "unsuitable site"
STUMP = "stump"
REMOVED = "removed"
DEAD = "dead"
NOT_TREE = "not a tree"
UNPLACED = "no position"
REASONS = (UNSUITABLE, STUMP, REMOVED, DEAD, NOT_TREE, VACANT, UNPLACED)  # in order of precedence

_SITE = "(sites?|spaces?|spots?|locations?|pits?|wells?|basins?|box|plots?)"
_WORDS = {  # the first that matches decides
    UNSUITABLE: Vocabulary(
        f"unsuitable, not suitable, unplantable, not plantable, do not (re)?plant, no (re)?plant*,"
        f"(poor|bad|inadequate|obsolete|(non |in)sufficient) (planting )?{_SITE}, paved over,"
        f"(asphalted|paved|concreted|tarmac+ed|capped) (tree )?{_SITE}",
        "nicht bepflanzbar, standort (aufgegeben|aufgelassen|entfallt), vervallen",
        "emplacement (supprime|condamne), alcorque (tapado|cerrado|anulado|pavimentado)",
    ),
    STUMP: Vocabulary(
        "stumps?, stumped",
        "*stubben, *stumpf, wurzelstock, stobbe, *stronk, stubbe, kanto",
        "souches?, tocon, tocones, soca, ceppo, ceppaia, cepo, toco, pniak, karpa, parez",
    ),
    VACANT: Vocabulary(
        f"vacant, vacancy, (plantable|potential|empty|proposed) {_SITE}, available (site|spot),"
        "planting (site|space|spot|location)s?,"
        f"(empty|open) (tree|planting) {_SITE}, no tree, (proposed|planned|future) (tree|planting),"
        "to be (re)?planted",
        "leerstelle, fehlstelle, pflanzlucke, (leere?r?|freie?r?) (baum|pflanz|stand)*,"
        "(baumscheibe|standort) (leer|frei), kein baum, wird gepflanzt, unbepflanzt,"
        "nicht bepflanzt,"
        "(pflanzung|nachpflanzung) (geplant|vorgesehen), geen boom, (lege|open) (plant|boom)*,"
        "te planten, tom (plats|plads|grop)",
        "(emplacement|fosse|place) (libre|vide|disponible|vacante), a (re)?planter, sans arbre,"
        "pas d arbre, marras?, vacante, (alcorque|posicion|plantera|cazuela) (vaci[oa]|libre),"
        "sin arbol, escocell buit, sense arbre, posto (libero|vuoto|vacante), fallanza,"
        "da piantare, caldeira vazia, sem arvore",
    ),
    REMOVED: Vocabulary(
        "removed, felled, cut down, destroyed, former tree, (tree missing|missing tree),"
        "removal completed?, no longer (exists|present|there)",
        "gefa(e)?llt, entfernt, gerodet, nicht mehr vorhanden, gekapt, geveld, gerooid, verwijderd,"
        "fa(e)?ldet, kaadettu, poistettu",
        "abattue?s?, essouche, dessouche, arrache, supprime, talad[oa], apead[oa], eliminad[oa],"
        "retirad[oa], extraid[oa], abbattut[oa], rimoss[oa], abatid[oa], removid[oa], wyciet[ey]",
    ),
    DEAD: Vocabulary(
        "dead, snag",
        "abgestorben*, toter baum, baum tot, totbaum, dood, dode, afgestorven, dod, kuollut",
        "morte?s?, muert[oa], mort[oa], arbol seco, martw[ey]",
    ),
}
# Words that mean this only when they stand alone
_ALONE = {
    VACANT: Vocabulary(
        "empty, proposed, planned, plantable, leer, geplant, leeg, gepland, vide, libre, vaci[oa],"
        "buit, vuoto, vazi[oa]"
    ),
    REMOVED: Vocabulary("retired, gone, lost, fehlt, disparu, baja"),
    DEAD: Vocabulary("died, tot, sec[oa], secc[oa]"),
}
_OTHER_THINGS = Vocabulary(
    "shrubs?, hedges?, hedgerow, bush, bushes, landscaping, not a tree, flower ?bed, grass",
    "*strauch, straucher, *hecke, struik, heester, haag, buske?",
    "arbustes?, haie, arbustos?, arbust, seto, siepe, cespuglio",
)
# These speak of part of a tree, of its future or of its surroundings, and are passed over.
_QUALIFIED = Vocabulary(
    "(to|will|should|must|may) be (removed|felled|cut down), (stakes?|guards?|grates?|limbs?|"
    "branch*) removed, (not|part*ly|nearly|almost|half|mostly|top) (dead|removed|felled|vacant),"
    "dead ?(wood|branch*|limbs?|top|fronds?|stems?|leader|end|(or )?dying),"
    "stumps? (sprout*|re*th),"
    "vacant (lot|land|property|building|parcel)",
    "(wird|soll|nicht) (gefa(e)?llt|entfernt), (fast|teil*) abgestorben*,"
    "abgestorben* (a(e)?st|kro)*,"
    "dood hout, dode tak*, (bijna|niet) (dood|gekapt), (wordt|te worden) (gekapt|verwijderd)",
    "(bois|branches?|presque|non) morte?s?, (rejets? de|sur) souches?, (ramas?|casi) muert[oa],"
    "quasi mort[oa]",
)
_TREE = Vocabulary("(?<!not a )trees?, *baum, *boom, arbres?, arbol, alber[oi]")
_STREET = Vocabulary(
    "streets?, st, roads?, rd, roadside, roadway, highways?, avenue, ave, boulevard, blvd, parkway,"
    "lane, ln, way, drive, dr, court, ct, place, pl, terrace, crescent, circle, tree ?lawn,"
    "sidewalk, footway, verge, median, curb, kerb, front, row, right of way,"
    "(planting|nature) strip",
    "*strasse*, *allee*, straat*, laan*, gatu*, gate*, gade*, vej*, katu*",
    "alignements?, voirie, rue, hors parc, calle, viario?, carrer, acera, vereda, alineacion,"
    "strada*, filare, rua, arruamento",
)
_PARK = Vocabulary(
    "parks?, parkland, gardens?, cemetery, cemeteries, churchyard, campus, schools?, golf,"
    "playground, reserve, reservation, woodland, woods, forest, open space, arboretum",
    "park(baum|anlage|boom|trad|trae)*, *anlage, anlagen*, friedhof*, spielplatz*, schule*,"
    "*garten, wald, plantsoen, begraafplaats, bos, puisto*",
    "parcs?, jardins?, cimetieres?, ecoles?, espaces? verts?, bois, parques?, jardines, jardim,"
    "zonas? verdes?, arbre zona, cementerio, parco, giardin[oi], area verde",
)


def reason_of(text: str, names_a_tree: bool = False) -> str | None:
    """Why a row with this name or status holds no living tree, or None.

    >>> [reason_of(t) for t in ("Vacant site (large)", "gefällt", "Dead wood", "To be removed")]
    ['vacant site', 'removed', None, None]
    >>> reason_of("Hedge"), reason_of("Hedge maple", names_a_tree=True)
    ('not a tree', None)
    """
    words = " ".join(_QUALIFIED.without(plain(without_cultivar(text))))
    for reason, vocabulary in _WORDS.items():
        if vocabulary.search(words) or (reason in _ALONE and _ALONE[reason].fullmatch(words)):
            return reason
    may_be_a_tree = names_a_tree or _TREE.search(words)  # "tree or shrub", "hedgerow tree"
    return NOT_TREE if _OTHER_THINGS.search(words) and not may_be_a_tree else None


def setting_of(text: str) -> str | None:
    """Where a text puts a tree: "street", "park" (any grounds away from the street) or None.

    >>> [setting_of(text) for text in ("Park Tree", "Park Ave", "Straßenbaum", "Parking lot")]
    ['park', 'street', 'street', None]
    """
    words = plain(text)
    return "street" if _STREET.search(words) else "park" if _PARK.search(words) else None
