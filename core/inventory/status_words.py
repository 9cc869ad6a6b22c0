"""Cities' words for a row without a living tree, and for one with.

Each vocabulary has English, then German, Dutch and Nordic, then Romance words, then others.
"""

from __future__ import annotations

from .words import Vocabulary

VACANT = "vacant site"
UNSUITABLE = "unsuitable site"
STUMP = "stump"
REMOVED = "removed"
DEAD = "dead"
NOT_TREE = "not a tree"

_SITE = "(sites?|spaces?|spots?|locations?|positions?|pits?|wells?|basins?|box|plots?|holes?)"
_SITIO = "(alcorque|posicion|plantera|cazuela|cajete|cepa|sitio|espacio|taza|hueco|poceta)"
_LIEU = "(emplacement|fosse|place|site|espace|carre)( d arbre| de plantation)?"

UNMISTAKABLE = {  # anywhere in a text; the first that matches decides
    UNSUITABLE: Vocabulary(
        "unsuitable, not suitable, (un|not |non ?)plantable, (do not|dont|don t) (re)?plant,"
        f"no (re)?plant*, (poor|bad|inadequate|obsolete|(non |in)sufficient) (planting )?{_SITE},"
        f"paved over, (asphalted|paved|concreted|tarmac+ed|capped|filled) (tree )?{_SITE},"
        "vacant( site)? (unacceptable|retired|inadequate|obstructed|no room), site retired,"
        f"retired (planting )?{_SITE}",
        "nicht bepflanzbar, standort (aufgegeben|aufgelassen|entfallt), vervallen,"
        "keine (nach|ersatz)pflanzung, niet herplanten",
        f"{_LIEU} (supprimee?|condamnee?|impropre), escocell (tapat|anul*|paviment*),"
        f"{_SITIO} (a )?(tapad[oa]|cerrad[oa]|anula*|pavimentad[oa]|cegad[oa]|no viable),"
        "no plantar, caldeira (tapada|calcetada), non piantabile",
    ),
    STUMP: Vocabulary(
        "(tree)?stumps?(?! (removed|ground)), stumped, stmp",
        "*stubben, *stumpf, wurzelstock, *strunk, *stobbe, stobben, *stronk, *stubbe, kanto",
        "souches?, non (d)?essouche, tocon, tocones, soca, ceppo, ceppaia, cepo, toco, cioata",
        "pniak, karpa, karpina, parez, panj, tusko, kelmas, celms, пень, *切株*, *切り株*, *树桩*,"
        "*樹頭*, *그루터기*",
    ),
    VACANT: Vocabulary(
        "vac(ant|nat|ent|nt), vacancy, vacant?site, unplanted, not (yet )?planted, unoccupied,"
        f"(plantable|potential|possible|empty|proposed|future) ?{_SITE}, available (site|spot),"
        "(tree|re)?planting ?(site|space|spot|location|opportunity)s?, plant (site|space),"
        "(new|vacant) tree (site|location), suitable (site|location), no tree, tree needed,"
        "(potential|possible|scheduled|pending) (re)?planting, (needs?|awaiting) (re)?planting,"
        f"(empty|open|available|potential) (tree|planting) ?{_SITE}, to be (re)?planted,"
        "(proposed|planned|future) (tree|(re)?planting), planting (proposed|planned|scheduled)",
        "(leer|fehl)(stelle|platz|stand*), (pflanz|baum)lucke,"
        "(leere?r?|freie?r?) (baum|pflanz|stand)*,"
        "(baumscheibe|standort|pflanzstelle) (leer|frei), (kein|ohne) baum, wird gepflanzt,"
        "unbepflanzt, nicht bepflanzt, *pflanzung (geplant|vorgesehen), geplante *pflanzung,"
        "(geen|zonder) boom, (lege|open|vrije) (plant|boom|stand)*, te (her)?planten, in te boeten,"
        "boom (niet aanwezig|ontbreekt), tomt? (plats|plads|grop|plantehul|tradgrop), inget trad,"
        "tyhja (paikka|istutus*), ei puuta",
        f"{_LIEU} (libre|vide|disponible|vacante?), a (re)?planter, sans arbre,"
        "(pas|absence) d arbre,"
        "plantation (prevue|a venir|programmee), marras?, vacante,"
        f"{_SITIO} (vaci[oa]|libre|viable|"
        "disponible), sin (arbol|ejemplar|plantar), (por|a|para) plantar, no hay arbol,"
        "escocell buit,"
        "sense arbre, (posto|buca|tornello|formella|sede)( pianta)? (liber[oa]|vuot[oa]|vacante),"
        "fallanza, da piantare, (caldeira|cova|berco) (vazi[oa]|livre), sem arvore",
        "(wolne|puste) miejsce, brak drzewa, volne misto, ures fahely, посадочное место, *空桝*,"
        "*空き桝*, *空穴*, *缺株*, *결주*",
    ),
    REMOVED: Vocabulary(
        "removed, felled, cut down, destroyed, former tree, tree (missing|gone|not found),"
        "missing tree, removal (completed?|done|no stump), no longer (exists?|present|there),"
        "(entered|added|created) in error, stump ground, grindings, abandoned tree, uprooted,"
        "does not exist",
        "gefa(e)?llt, entfernt, gerodet, entnommen, nicht mehr vorhanden, gekapt, geveld, gerooid,"
        "verwijderd, fa(e)?ldet, fjernet, borttage[nt], avverkad, nedtaget, kaadettu, poistettu",
        "ab+at+ue?s?, d?essouche, arrachee?, supprimee?, eliminee?, talad[oa], apead[oa], talat,"
        "eliminad[oa], eliminat, retirad[oa], extraid[oa], derribad[oa], dado de baja,"
        "abbattut[oa],"
        "rimoss[oa], eliminat[oa], abatid[oa], removid[oa], suprimid[oa], defrisat",
        "wyciet[aey], usuniet[aey], (po|vy)?kacen[oy]?, kivagott, kivagva, posjeceno, kesildi,"
        "*рублено, спилено, удалено, *伐採済*, *撤去済*, *已移除*, *已砍伐*",
    ),
    DEAD: Vocabulary(
        "dead, snag, monolith*",
        "abgestorben*, toter baum, baum tot, totbaum, dood, dode, afgestorven, dodt?, udgaet,"
        "kuollut",
        "morte?s?, muert[oa], mort[oa], (arbol|ejemplar) seco, seco en pie, secco in piedi",
        "martw[aey], obumarl[ey], uschniet[aey], odumrel[ey], kiszaradt, сухостой*, *枯死*, 고사*",
    ),
}
ALONE = {  # only as the whole of a name, status or condition: a crown too may be "libre"
    STUMP: Vocabulary("shaft, butt, stp, stub, stod"),
    VACANT: Vocabulary(
        "empty, proposed, planned, plantable, future, site( only)?,"
        "vac( ?[sml]| ?site| small| med*| large)?,"
        "vs[smlp]?,"
        "leer, geplant, leeg, gepland, planerad, planlagt, vide, libre, (en )?projet, prevu,"
        "vaci[oa], buit, vuoto, vazi[oa]"
    ),
    REMOVED: Vocabulary(
        "retired, gone, lost, missing, deleted?, abandoned, out of service, decommissioned, rem,"
        "rmvd?, fallen( tree)?, stolen, not (found|present|there), non ?existent, fehlt,"
        "gelo(e)?scht,"
        "nicht vorhanden, umgesturzt, niet aanwezig, afwezig, omgewaaid, saknas, disparu, manquant,"
        "inexistant, inexistente, no existe, ausente, faltante, desaparecido, assente, mancante"
    ),
    DEAD: Vocabulary("died, deceased, tot, sec[oa], secc[oa], suchy, uscat"),
    NOT_TREE: Vocabulary(
        "bench, planter, boulder, sign, (lamp )?post, pole, wooded area, brush( pile)?,weeds?"
    ),
}
OF_A_RECORD = {  # only as the whole of a status: vigour too may be "baja"
    REMOVED: Vocabulary(
        "inactive( tree)?, not active, archived?, obsolete, expired, disposed, cancell?ed, void,"
        "(bad data )?delete, inaktiv, archiviert, historisch, inactief, inactif, archive,"
        "(de )?baja, baixa, inactivo, inativo, abate"
    ),
    NOT_TREE: Vocabulary("duplicated?( tree| record)?, doublon, duplicado, dublette"),
}
DOUBTFUL = {  # these may as well describe a tree, and need the evidence of the rows
    VACANT: Vocabulary(
        "open, plant(ing)?, replant, available, potential, absent, pending, scheduled, ordered,"
        "reserved, requested, v, ps?, tbd( \\w+)?, frei, vrij, inboet, (nach|ersatz)pflanzung,"
        "disponible, reposicion"
    ),
    UNSUITABLE: Vocabulary("(utility )?conflic*, obstructed, blocked, paved"),
}
OF_A_SITE = Vocabulary(  # a value with one of these speaks of a place, if its rows show no tree
    f"{_SITE.replace('|box', '')}, cutouts?, gaps?, (re)?plant(ing|able)?, replacement, proposed,"
    "planned, potential, opportunity, refused, unused",
    "*standort*, *scheibe, *grube, *stelle, *platz, *lucke, *pflanzung, *plaats, *plek, *locatie,"
    "*spiegel, *plantvak, *plats, *plads, *grop, *paikka",
    f"{_LIEU}, plantation, {_SITIO}, plantacion, escocell, posto, buca, aiuola, caldeira, cova",
    "miejsce, misto, stanoviste, место",
)
REFUSED = Vocabulary(  # and with one of these too, of a place not to plant
    "no, not, non, rejected, refused, declined, cancell?ed, lost, closed, bad, poor, nicht, keine?,"
    "niet, geen, pas"
)
OTHER_PLANTS = Vocabulary(
    "vines?, creepers?, ground ?cover, vegetation, (foot|base|soft)ball, soccer, playing field,"
    "shrubs?, hedges?, hedgerow, bush, bushes, landscaping, (not a|non) tree, flower ?bed, grass",
    "*strauch, straucher, *hecke, struik, heester, haag, buske?, pensas",
    "arbustes?, haie, arbustos?, arbust, seto, siepe, cespuglio",
    "krzewy?, cserje, кустарник",
)
QUALIFIED = Vocabulary(  # these speak of part of a tree, its future or its site: passed over
    "(to|will|should|must|may) be (removed|felled|cut down), (stakes?|guards?|grates?|limbs?|"
    "branch*|ivy|bags?|ties?) removed, (not|part*ly|nearly|almost|half|mostly|top|no|some) (dead|"
    "removed|felled|vacant), dead ?(wood|branch*|limbs?|top|fronds?|stems?|leader|end|(or )?dying),"
    "(dying|poor|declining) (or )?dead, stumps? (sprout*|re*th), (from|on) stump, not planted by,"
    "(remove|removal|fell) (tree )?(and|then|with|grind)( grind| remove)? stumps?,"
    "vacant (lot|land|property|building|parcel), no tree (guard|grate|pit|well|lawn|protect*|work)",
    "(wird|soll|nicht) (gefa(e)?llt|entfernt), (fast|teil*) abgestorben*,"
    "abgestorben* (a(e)?st|kro)*, dood hout, dode tak*, (bijna|niet) (dood|gekapt),"
    "(wordt|te worden) (gekapt|verwijderd), dod ved",
    "(bois|branches?|presque|non) morte?s?, (rejets? de|sur) souches?, (ramas?|casi) muert[oa]s?,"
    "(rebrotes?|brotes?) de tocon, quasi mort[oa]",
)
TREE = Vocabulary("(?<!not a )(?<!non )trees?, *baum, *boom, arbres?, arbol, alber[oi]")
LIVING = Vocabulary(  # a tree is there, though it may have been neither measured nor named
    TREE.entries,
    "a?live, living, exist*, present, standing, (re)?planted, replaced, new*, young, sapling,"
    "added,"
    "occupied, full, palm, good, fair, poor, healthy, private, public, kept, found, confirmed,"
    "(not|un) ?(yet )?(seen|survey*|inspect*|assess*|verif*|measur*|invent*|check*|compared|"
    "access*)",
    "vorhanden, bestand, lebend, neu*, jung*, gepflanzt, aanwezig, bestaand, nieuw*, levande",
    "en place, vivant, plante, jeune, nouve*, viv[oa], plantad[oa], nuev[oa], joven, presente",
)
IN_PLACE = Vocabulary("(a[ck]ti(ve?|f|ef|vo)|exist(s|ing)|alive|in service|planted)( tree)?")
IN_USE = Vocabulary(  # these may be left over from before a tree was felled
    "active( tree)?, act, a, current, c, open, valid, in service, a[ck]ti(v|f|ef|vo), good, fair,"
    "poor, healthy, private, public"
)
