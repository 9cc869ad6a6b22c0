"""Cities' words for a row without a living tree, and for one with.

Each vocabulary has English, then German, Dutch and Nordic, then Romance words, then others.
"""

from __future__ import annotations

from ..words import Vocabulary

VACANT = "vacant site"
UNSUITABLE = "unsuitable site"
STUMP = "stump"
REMOVED = "removed"
DEAD = "dead"
NOT_TREE = "not a tree"

_SITE = (
    "(sites?|spaces?|spots?|locations?|positions?|pits?|wells?|basins?|box|plots?|holes?|cutouts?)"
)
_SITIO = "(alcorque|posicion|plantera|cazuela|cajete|cepa|sitio|espacio|taza|hueco|poceta)"
_LIEU = "(emplacement|fosse|place|site|espace|carre)( d arbre| de plantation)?"

FELLED = Vocabulary(  # unlike "removed", these are said of nothing but a tree
    "felled, cut down, (former|missing|abandoned|removed) tree, stump (ground|removed), grindings,"
    "tree (missing|gone|not found|removed), uprooted, wind ?(thrown|blown), blown (down|over)",
    "gefa(e)?llt, gerodet, baum (entfernt|fehlt), gekapt, geveld, gerooid, fa(e)?ldet, avverka[dt],"
    "kaadettu",
    "ab+at+ue?s?, d?essouche, talad[oa], apead[oa], talat, abbattut[oa], abatid[oa], defrisat",
    "wyciet[aey], (po|vy|s)?kacen[oy]?, vyruban[ey], kivagott, kivagva, posjeceno, posekano,"
    "kesildi, *рублено, спилено, *伐採済*, *已砍伐*",
)
UNMISTAKABLE = {  # anywhere in a text; the first that matches decides
    UNSUITABLE: Vocabulary(
        "unsuitable, not suitable, (un|not |non ?)plantable, (do not|dont|don t) (re)?plant,"
        f"no (re)?plant*, (poor|bad|inadequate|obsolete|(non |in)sufficient) (planting )?{_SITE},"
        f"paved over, (asphalted|paved|concreted|tarmac+ed|capped|filled) (tree )?{_SITE},"
        "vacant( site)? (unacceptable|retired|inadequate|obstructed|no room), site retired,"
        f"retired (planting )?{_SITE}, not an? ((tree|planting|suitable|viable) )+{_SITE},"
        "not (for|to be) (re)?plant*, (cannot|can t|cant) (be )?(re)?plant*",
        "nicht bepflanzbar, standort (aufgegeben|aufgelassen|entfallt), vervallen,"
        "keine (nach|ersatz)pflanzung, niet herplanten",
        f"{_LIEU} (supprimee?|condamnee?|impropre), escocell (tapat|anul*|paviment*),"
        f"{_SITIO} (a )?(tapad[oa]|cerrad[oa]|anula*|pavimentad[oa]|cegad[oa]|no viable),"
        "no plantar, caldeira (tapada|calcetada), non piantabile",
    ),
    STUMP: Vocabulary(
        "(tree)?stump*(?! (removed|ground)), stmp, trunk (only|to be removed)",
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
        "(proposed|planned|future) (tree|(re)?planting), planting (proposed|planned|scheduled),"
        "(ready|available|approved|scheduled|suitable) (for|to) (re)?plant*, avps[sml]?, void[sml]",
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
        FELLED.entries,
        "removed, destroyed, removal (completed?|done|no stump), does not exist,"
        "no longer (exists?|present|there), (entered|added|created) in error,"
        "(illegal|unauthori[sz]ed|unpermitted) removal",
        "entfernt, entnommen, nicht mehr vorhanden, verwijderd, niet meer aanwezig, fjernet,"
        "borttage[nt], nedtage[nt], poistettu",
        "arrachee?, supprimee?, eliminee?, n existe plus, eliminad[oa], eliminat[oa]?, retirad[oa],"
        "extraid[oa], derribad[oa], dado de baja, rimoss[oa], removid[oa], suprimid[oa]",
        "usuniet[aey], odstranen[oy]?, uklonjeno, удалено, *撤去済*, *已移除*",
    ),
    DEAD: Vocabulary(
        "dead, snag, monolith*",
        "abgestorben*, toter baum, baum tot, totbaum, *torso, dood, dode, afgestorven, dodt?,"
        "udgaet, kuollut",
        "morte?s?, chandelle, muert[oa], mort[oa], (arbol|ejemplar) seco, seco en pie,"
        "secco in piedi",
        "martw[aey], obumarl[ey], uschniet[aey], odumrel[ey], kiszaradt, сухостой*, *枯死*, 고사*",
    ),
}
ALONE = {  # only as the gist of a name, status or condition: a crown too may be "libre"
    STUMP: Vocabulary("shaft, butt, stp, stub, stod"),
    VACANT: Vocabulary(
        "empty, proposed, planned, plantable, future, site( only)?,"
        "vac( ?[sml]| ?site| small| med*| large)?, vs[smlp]?,"
        "leer, geplant, (in )?planung, leeg, gepland, planerad, planlagt, vide, libre, prevue?,"
        "(en )?projet, vaci[oa], buit, vuot[oa], vazi[oa], proyectad[oa], previst[oa], planowan[ey]"
    ),
    REMOVED: Vocabulary(
        "retired, gone, lost, missing, deleted?, abandoned, out of service, decommissioned, rem,"
        "rmvd?, fallen, downed, stolen, not (found|present|there|existing), non ?existent,"
        "fehlt, gelo(e)?scht, nicht vorhanden, umgesturzt, niet aanwezig, afwezig,"
        "verdwenen, omgewaaid, saknas, disparu, manquant, inexistant, inexistente,"
        "no existe, ausente, faltante, desaparecido, caido, assente, mancante"
    ),
    DEAD: Vocabulary("died, deceased, tot, sec[oa], secc[oa], suchy, uscat"),
    NOT_TREE: Vocabulary(
        "bench, planter, boulder, sign, (lamp )?post, pole, wooded area, brush( pile)?, weeds?,"
        "debris, hydrant, bollard"
    ),
}
OF_A_RECORD = {  # only as the gist of a status: vigour too may be "baja"
    REMOVED: Vocabulary(
        "inactive, not active, deactivated, archived?, obsolete, expired, disposed, cancell?ed,"
        "void, history, outsvc, (bad data )?delete, inaktiv, archiviert, historisch, ehemalig*,"
        "fehlend, mangler, inactief, inactif, historique, (de )?baja, baixa, inac?t+iv[oa], abate"
    ),
    NOT_TREE: Vocabulary("duplicated?( tree| record)?, doublon, duplicado, dublette"),
}
DOUBTFUL = {  # these may as well describe a tree, and need the evidence of the rows
    VACANT: Vocabulary(
        "open, plant(ing)?, replant, available, potential, absent, pending, scheduled, ordered,"
        "reserved, requested, possible, approved, recommended, candidate, (in )?design, on hold,"
        "under construction, v, ps?, tbd( \\w+)?, frei, vrij, inboet, herplant,"
        "(nach|ersatz)pflanzung, disponible, a remplacer, reposicion, falta"
    ),
    REMOVED: Vocabulary(
        "fell(ing)?, remov(e|al), cut, historic(al)?, fa(e)?llung, rodung, kap, abattage,"
        "tala, apeo, abbattimento"
    ),
    UNSUITABLE: Vocabulary(
        "(utility )?conflic*, obstructed, blocked, paved, pavimentad[oa], cerrad[oa], versiegelt"
    ),
}
BESIDE_THE_GIST = Vocabulary(  # "Missing tree, large" says no more than "Missing"
    f"trees?, {_SITE}, cage, planter, grate, small, medium, large, asset, record, here, on site,"
    "\\d\\d?, zz+",
    "baum, standort, boom, arbre, arbol, ejemplar, albero, pianta, arvore",
)
CARE = Vocabulary(  # what is planned or missing may be one of these, and not the tree
    "remov(e|al), fell(ing)?, prun*, trim*, work*, inspect*, data, info*, tag, label, name, species"
)
NOT_THERE = Vocabulary(
    "(no tree|tree (is )?(missing|gone|not (found|present))|missing tree)( here| on site)?",
    "no tree present, gone, absent, not there, nothing (here|there)",
    "nicht (mehr )?vorhanden, verdwenen, disparu",
)
TO_PLANT = Vocabulary("(re)?plant( an?)?( new)?( tree)?, (nach)?pflanzen, (her)?planten, plantar")
OF_A_SITE = Vocabulary(  # a value with one of these speaks of a place, if its rows show no tree
    f"{_SITE.replace('|box', '')}, gaps?, (re)?plant(ing|able)?, replacement, proposed,"
    "planned, potential, opportunity, refused, unused",
    "*standort*, *scheibe, *grube, *stelle, *platz, *lucke, *pflanzung, *plaats, *plek, *locatie,"
    "*spiegel, *plantvak, *plats, *plads, *grop, *paikka",
    f"{_LIEU}, plantation, {_SITIO}, plantacion, escocell, posto, buca, aiuola, caldeira, cova",
    "miejsce, misto, stanoviste, место",
)
REFUSED = Vocabulary(  # and with one of these too, of a place not to plant
    "no, not, non, rejected, refused, declined, cancell?ed, lost, closed, aborted, bad, poor,"
    "nicht, keine?, niet, geen, pas"
)
OTHER_PLANTS = Vocabulary(
    "vines?, creepers?, ground ?cover, vegetation, (foot|base|soft)ball, soccer, playing field,"
    "shrubs?, hedges?, hedgerow, bush, bushes, landscaping, (not a|non) tree, flower ?bed, grass",
    "*strauch, straucher, *hecke, struik, heester, haag, buske?, pensas",
    "arbustes?, haie, arbustos?, arbust, seto, siepe, cespuglio",
    "krzewy?, cserje, кустарник",
)
QUALIFIED = Vocabulary(  # these speak of part of a tree, its future or its site: passed over
    "(?<!trunk )(to|will|should|must|may) be (removed|felled|cut down|retired),"
    "(stakes?|guards?|grates?|limbs?|branch*|ivy|bags?|ties?) removed,"
    "(not|part*ly|nearly|almost|half|mostly|top|no|some) (dead|removed|felled|vacant),"
    "dead ?(wood|branch*|limbs?|top|fronds?|stems?|leader|end|(or )?dying),"
    "(dying|poor|declining) (or )?dead, stumps? (sprout*|re*th), (from|on) stump, not planted by,"
    "(remove|removal|fell) (tree )?(and|then|with|grind)( grind| remove)? stumps?,"
    "(vacant|empty) (lot|land|property|building|parcel), open spaces?,"
    "no tree (guard|grate|pit|well|lawn|protect*|work)",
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
IN_PLACE = Vocabulary(
    "(a[ck]?t+i(ve?|f|ef|v[oa])|exist(s|ing)|a?live|living|planted)( tree)?,"
    "in ?(service|svc|place)",
    "bestand, bestaand, en place, existant, vivant, existente, viv[oa]",
)
GROWTH_FORMS = Vocabulary(  # a field of these says what kind of plant a row is
    "((small|medium|large|single|street|park|shade|fruit|ornamental|deciduous|evergreen) )*trees?,"
    "canopy, (over|under|mid) ?store?y, deciduous, evergreen, conifer*, broadlea*, palms?",
    "(laub|nadel|obst|einzel)?baum, baumschicht, (loof|naald)?boom, (lov|barr)?trad, puu",
    "arbre, feuillu, resineux, arbol, arbore[oa], frondosa, palmera, albero, arvore, drzewo, strom",
)
SOME_TREES = Vocabulary(GROWTH_FORMS.entries, "mixed, species, spp?, group, grove, hybrid, fruit")
IN_USE = Vocabulary(  # these may be left over from before a tree was felled
    "active( tree)?, act, a, current, c, open, valid, in service, a[ck]ti(v|f|ef|vo), good, fair,"
    "poor, healthy, private, public"
)
