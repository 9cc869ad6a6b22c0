"""What the name of an inventory's field says that it holds.

The vocabularies are searched in `words.heading(field)`.
"""

from __future__ import annotations

from .words import Vocabulary, heading

SPECIES = Vocabulary(
    "speci*, *species, spec, spp?, espe?ces?, especies?, art, soort, epith*, laji, gatunek, druh,"
    "vrsta, faj, вид"
)
NAME = Vocabulary(
    SPECIES.entries,
    "*species*, genus*, tax[ao]n*, *botan*, bot, scient*, sci, latin*, common*, comm? name?, spc,"
    "tree ?name",
    "gattung*, baumart*, lat(e|ij)in*, *soort*, tra[de]*art, *laji, suku",
    "genre*, essence*, libelle ?fr*, genero, genere, *cientifi*, nom(bre|e)? (com|vul|pop|fr)*,"
    "nom ?(latin|francais), nom(bre|e)? (de l |del? |da )?(arbre|arbol|albero|arvore)",
    "порода, *樹種*, *树种*, *学名*, *學名*, *수종*, *학명*",
)
STATUS = Vocabulary(
    "*status*, stat, state, life ?cycle*, *structure, (site|plant|asset|record) ?type?, present,"
    "presence, oc+upa[nct]*, aanwezig*, toestand,"
    " etat*, statut*, estado*, estat, stato, situacao, stan, stav,"
    "tila, allapot, durum*, статус, *状態*, *状态*, *狀態*, *상태*"
)
_STATUS_ALONE = Vocabulary("*status*, stat, life ?cycle*, site ?type?")
CONDITION = Vocabulary(
    "*condi[tcz]*, cond*, trcond, kond*, health, vitali*, vigou?r*, *zustand*, kunto, tilstand,"
    "skick, fitosani*, phytosani*, sanit*, age, maturity, stage, stade*, состояние"
)
KIND = Vocabulary(
    "*type*, *typ, tip[ou]*, kind, class*, [ck]ategor*, site, side, loca*, setting, denotation,"
    "domanialite, *gruppe, standort*, ubicacion, emplacement"
)
_PLANT_KIND = Vocabulary(
    "(plant|asset|tree|feature|object|baum|boom|objekt)? ?(type?|status|kind), type ?of ?tree,"
    "tip(o|us)( element*)?, tipo (de )?marra, type (d )?(emplacement|objet|object)"
)
DISTRICT = Vocabulary(
    "neighbo*, nbhd, ward, district, borough, suburb, precinct, community, city, town, *bezirk,"
    "*teil, ort, wijk, buurt, quartier, arrond*, commune, barri*"
)
_PLACE = Vocabulary(
    DISTRICT.entries,
    "*street*, str, st, road, addr*, *strasse*, *straat*, adres*, rue, voie, calle, carrer, via,"
    "park ?name, site ?name",
)
PARK_NAME = Vocabulary(
    "(in |is )?park( ?(name|nm|naam|tree))?, (nom|nombre|nome)( du| del)? (parc|parque|parco)"
)
NOTES = Vocabulary("notes?, comments?, remar*, bemerk*, opmerk*, observ*, [ck]ultivars?, variet*")
REMARKS = Vocabulary(NOTES.entries, "recomm*, prev*, former, old, work*, maint*, task, action")
NOT_THIS_TREE = Vocabulary(
    REMARKS.entries,
    "replac*, propos*, suggest*, orig*, photo*, url, owner*, caretaker, guess*, pests?, wires?,"
    "sidewalk, guards?, grates?, stakes?, soil, roots?, branch*, land ?use, parcel, crown,"
    "defects?, user, editor, creator, inspector, surveyor",
)
_OTHER_STATUS = Vocabulary(  # "inactive" or "R" in "permit status" says nothing of the tree
    "insp*, permit, prun*, trim*, irrig*, water*, tpo, protect*, request, order, treat*, warranty,"
    "conserv*, iucn, nativ*, gps, sync*, qa, qc, adopt*, herit*, legal, risk, edit*, approv*,"
    "review*, valid*, util*, cabl*, schutz*, kontroll*, nest*, hive*, decay, disease*, infest*,"
    "sprinkler*, sensor*, meter, light*, account, contract*, sponsor*, program*, project, monitor*"
)
OTHER_SIZE = Vocabulary(
    "audit, crown*, canopy, spread, stump, pit, root*, error, err, sigma, height of,"
    "dbh ?(ht|height),"
    "*kron*, kr, *kroon*, cour*, houp*, *copa, copas, capcada, chio*, koron*, korun*, крон*,"
    "canop*, crwn, cnpy, latvu*, krosnj*, *scheibe, *spiegel, fosse, alcorque, escocell, well,"
    "grate, *date, year, units?"
)
CLASS = Vocabulary("*class*, *klass*, clase, *code, cd, id, cat, [ck]ategor*, range, band, ^trunk$")
REMOVAL_DATE = Vocabulary(
    "(remov(al|ed?)|retired?|fell(ed|ing)?|deleted?) ?(da*|dt|d|year|yr|on),"
    "(date|dt|year|yr) ?(of )?(remov|retir|fell)*",
    "(fa(e)?ll|entnahme|rodungs)(datum|jahr), gefa(e)?llt am, (kap|rooi|vel)(jaar|datum),"
    "(datum|jaar) (kap|gekapt|verwijderd)",
    "(date|annee) ?(d )?(abatt|suppress)*, (fecha|ano) (de )?(baja|tala|apeo),"
    "data (di |de )?(abbatt*|abate|baixa)",
)
PLANTING_DATE = Vocabulary(
    "(re)?(plant*|install*|pl) ?(da*|dt|d|year|yr|on), (date|dt|year|yr) ?(of )?(re)?(plant|inst)*,"
    "^(planted|installed)$, pflanz(datum|jahr), (aanleg|plant)jaar,"
    "(date|annee|fecha|ano|anno|data) (de |di )?(plant|impiant|piant)*"
)
PLANNED = Vocabulary("propos*, plann*, schedul*, due, target, expected, geplant*, prevue?, prev*")
IS_GONE = Vocabulary(  # as names of flags, beside the unmistakable words of statuses
    "(is )?(retired|missing|deleted|archived|inactive|abandoned|gone), suppr, gelo(e)?scht, baja"
)
IS_THERE = Vocabulary(
    "(is |tree )?(active|alive|living|present|exists?|existing|standing), (is|has) tree, aktiv,"
    "vorhanden, actief, aanwezig, actif, vivant, activo, vivo"
)
IDS = (  # the first that matches is the likeliest
    Vocabulary(
        "(tree|baum|boom|arbre|arbol|inventory|site|asset) ?(id?|no|nr|num*),"
        "(id|num*|cod*) ?(arbre|arbol|base|tree)"
    ),
    Vocabulary(
        "^(id|ref|nr|no|codi|codice|codigo|numero|nummer|co ?m id|osm id)$, ^identifi*,"
        "^(unit|struct|facility|unique|primary|main) ?id$, ^(element|objec?k?t) ?(num*|nr|code)$"
    ),
    Vocabulary("^(object ?id|global ?id|gml ?id|[fgo]id|uuid)( \\d+)?$"),
)


def is_of_names(field: str) -> bool:
    return NAME.search(heading(field))


def is_kind_of_plant(field: str) -> bool:
    """Whether "Shrub" or "Hedge" in this field is the row itself, and not what it stands in."""
    return _PLANT_KIND.fullmatch(heading(field))


def is_status(field: str) -> bool:
    """Whether a field says what the row is, rather than how it fares or where it stands.

    >>> [is_status(field) for field in ("LifeCycleStatus", "permit_status", "condition")]
    [True, False, False]
    """
    is_headed = STATUS.search(heading(field)) and not is_of_another_matter(field)
    return is_headed or is_kind_of_plant(field)


def is_of_another_matter(field: str) -> bool:
    return _OTHER_STATUS.search(heading(field))


def is_of_statuses_alone(field: str) -> bool:
    """Whether a field's name rules out that its "S" is a species, a size or a state of the USA."""
    return is_status(field) and _STATUS_ALONE.search(heading(field))


def is_condition(field: str) -> bool:
    return CONDITION.search(heading(field))


def may_hold_a_status(field: str) -> bool:
    return any(kind.search(heading(field)) for kind in (STATUS, CONDITION, KIND))


def is_about_the_tree(field: str) -> bool:
    """Whether a field may speak of the row's own tree: not of its address, its care or its past."""
    words = heading(field)
    return not NOT_THIS_TREE.search(words) and (not _PLACE.search(words) or KIND.search(words))
