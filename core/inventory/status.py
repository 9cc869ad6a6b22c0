"""What an inventory's words say of a row: whether a tree lives there.

Each vocabulary has a line or two for English, then German, Dutch and Nordic, then Romance words.
"""

from __future__ import annotations

import re

from .words import Vocabulary, plain, without_cultivar

VACANT = "vacant site"
UNSUITABLE = "unsuitable site"
STUMP = "stump"
REMOVED = "removed"
DEAD = "dead"
NOT_TREE = "not a tree"
UNPLACED = "no position"
REASONS = (UNSUITABLE, STUMP, REMOVED, DEAD, NOT_TREE, VACANT, UNPLACED)  # in order of precedence
EMPTY_SITES = (VACANT, UNSUITABLE)

_ECHO = re.compile(r"^(.{1,40}) \1$")  # "Site (site)", as common and botanical name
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
        "stumps?(?! removed), stumped, stmp",
        "*stubben, *stumpf, wurzelstock, stobbe, *stronk, stubbe, kanto",
        "souches?, tocon, tocones, soca, ceppo, ceppaia, cepo, toco, pniak, karpa, parez",
    ),
    VACANT: Vocabulary(
        f"vacant, vacancy, (plantable|potential|possible|empty|proposed) ?{_SITE},"
        "available (site|spot), (tree|re)?planting ?(site|space|spot|location)s?, "
        "(new|vacant) tree (site|location),"
        "(potential|possible) planting, suitable (site|location), (needs?|awaiting) (re)?planting,"
        f"(empty|open) (tree|planting) {_SITE}, no tree, (proposed|planned|future) (tree|planting),"
        "to be (re)?planted",
        "(leer|fehl)(stelle|platz|stand*), pflanzlucke, (leere?r?|freie?r?) (baum|pflanz|stand)*,"
        "(baumscheibe|standort) (leer|frei), kein baum, wird gepflanzt, unbepflanzt,"
        "nicht bepflanzt,"
        "(pflanzung|nachpflanzung) (geplant|vorgesehen), geen boom, (lege|open) (plant|boom)*,"
        "te planten, tom (plats|plads|grop)",
        "(emplacement|fosse|place|site) (libre|vide|disponible|vacante), a (re)?planter, "
        "sans arbre, pas d arbre,"
        "marras?, vacante, (alcorque|posicion|plantera|cazuela) (vaci[oa]|libre),"
        "sin arbol, escocell buit, sense arbre, posto (libero|vuoto|vacante), fallanza,"
        "da piantare, caldeira vazia, sem arvore",
    ),
    REMOVED: Vocabulary(
        "removed, felled, cut down, destroyed, former tree, (tree missing|missing tree),"
        "removal completed?, no longer (exists|present|there), (entered|added|created) in error",
        "gefa(e)?llt, entfernt, gerodet, nicht mehr vorhanden, gekapt, geveld, gerooid, verwijderd,"
        "fa(e)?ldet, kaadettu, poistettu",
        "abattue?s?, essouche, dessouche, arrachee?, supprimee?, eliminee?,"
        "talad[oa], apead[oa], eliminad[oa],"
        "retirad[oa], extraid[oa], abbattut[oa], rimoss[oa], abatid[oa], removid[oa], wyciet[ey]",
    ),
    DEAD: Vocabulary(
        "dead, snag",
        "abgestorben*, toter baum, baum tot, totbaum, dood, dode, afgestorven, dod, kuollut",
        "morte?s?, muert[oa], mort[oa], arbol seco, martw[ey]",
    ),
}
# Words that mean this only as a row's whole name or status: a crown too may be "libre".
_ALONE = {
    STUMP: Vocabulary("shaft, butt, stp"),
    VACANT: Vocabulary(
        "empty, proposed, planned, plantable, leer, geplant, leeg, gepland, vide, libre, vaci[oa],"
        "buit, vuoto, vazi[oa], (en )?projet, prevu, future, site, vac, vs[smlp]?"
    ),
    REMOVED: Vocabulary(
        "retired, gone, lost, missing, deleted?, abandoned, out of service, decommissioned, rem,"
        "rmvd?, fehlt, gelo(e)?scht, disparu, manquant, baja"
    ),
    DEAD: Vocabulary("died, tot, sec[oa], secc[oa]"),
    NOT_TREE: Vocabulary(
        "bench, planter, boulder, sign, (lamp )?post, pole, vegetation, wooded area"
    ),
}
# Words that may as well describe a tree's site, and need the evidence of the rows
_DOUBTFUL = {
    VACANT: Vocabulary("open, planting, replant, available, potential, absent, v, ps, frei, vrij"),
    UNSUITABLE: Vocabulary("(utility )?conflic*, obstructed, blocked, paved"),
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


def reason_of(text: str, names_a_tree: bool = False, of_the_row: bool = True) -> str | None:
    """Why a row with this name or status holds no living tree, or None.

    A text that is not `of_the_row` may speak of anything, so only unmistakable words count.

    >>> [reason_of(t) for t in ("Vacant site (large)", "gefällt", "Dead wood", "To be removed")]
    ['vacant site', 'removed', None, None]
    >>> reason_of("Hedge"), reason_of("Hedge maple", names_a_tree=True)
    ('not a tree', None)
    """
    words = plain(without_cultivar(text)) or plain(text)
    words = " ".join(_QUALIFIED.without(_ECHO.sub(r"\1", words)))
    for reason, vocabulary in _WORDS.items():
        if vocabulary.search(words):
            return reason
    if of_the_row and (alone := _whole(_ALONE, words)):
        return alone
    may_be_a_tree = names_a_tree or _TREE.search(words)  # "tree or shrub", "hedgerow tree"
    return NOT_TREE if _OTHER_THINGS.search(words) and not may_be_a_tree else None


def doubtful_reason(text: str) -> str | None:
    """What a status means if its rows show no sign of a tree.

    >>> doubtful_reason("Open"), doubtful_reason("Open space")
    ('vacant site', None)
    """
    return _whole(_DOUBTFUL, plain(text))


def _whole(vocabularies: dict[str, Vocabulary], words: str) -> str | None:
    return next((reason for reason, known in vocabularies.items() if known.fullmatch(words)), None)
