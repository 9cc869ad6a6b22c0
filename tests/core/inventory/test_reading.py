"""Made-up rows under the headers, and in the words, that cities' portals use."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inventory_reading import VALUES, Columns, cities
from streettrees.inventory import fields, sizes
from streettrees.inventory.names.taxa import Identified, Taxa
from streettrees.inventory.reading import Choices, Reading
from streettrees.inventory.status import reasons
from streettrees.inventory.table import SAMPLE, sample_rows


class Table(Columns):
    def __init__(self, text, sampled=slice(None)):
        header, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines())
        whole = {f: np.array([row[at] for row in rows], object) for at, f in enumerate(header)}
        super().__init__(whole, sampled)


def read(text, **choices):
    table = Table(text)
    return Reading(table, table.rows, Choices(**choices))


def verdicts(reading):
    """Each row's reason, or else its species or genus, marked if it is a park tree."""
    names = Identified.of(reading.names.spellings).at_rank("species").labels()
    return [
        reasons.REASONS[state] if state >= 0 else f"{name or '?'}{' (park)' * int(park)}"
        for state, name, park in zip(reading.state, names, reading.park[1])
    ]


# Each is a table, the verdicts, the field of ids, and the first row's diameter in cm.
CITIES = {
    "New York": (
        """tree_id|tree_dbh|stump_diam|curb_loc|status|health|spc_latin|spc_common|sidewalk|address
        1|30|0|OnCurb|Alive|Fair|Acer rubrum|red maple|Damage|1 OAK STREET
        2|0|17|OnCurb|Stump|||||2 PARK PLACE
        3|4|0|OnCurb|Dead|||||3 ELM AVENUE""",
        ["Acer rubrum", "stump", "dead"],
        "tree_id",
        None,
    ),
    "San Francisco": (
        """TreeID|qSpecies|qAddress|qSiteInfo|PlantType|qCaretaker
        1|Tree(s) ::|1 Pine St|Sidewalk: Curb side : Cutout|Tree|Private
        2|Potential Site :: Potential Site|2 Oak St|Sidewalk: Curb side : Yard|Tree|Rec/Park
        3|:: Brisbane Box|3 Ash St|Median : Cutout|Tree|DPW
        4|Pinus radiata :: Monterey Pine|4 Elm St|Median : Yard|Landscaping|DPW""",
        ["?", "vacant site", "Brisbane box", "not a tree"],
        "TreeID",
        None,
    ),
    "Los Angeles": (
        """INVENTORYI|STREET|SIDE|BOTANICALN|species|DBH|RECOMMENDE
        1|ELM ST|Front|Pinus halepensis|ALEPPO PINE|07-12|Removal-Diseased
        2|ELM ST|Park|Other tree|QUEEN PALM|13-18|Trim
        3|ELM ST|Median|Asphalted well|ASPHALTED WELL|---|Plant
        4|ELM ST|Front|Not City Planted/Maintained||0-6|""",
        ["Pinus halepensis", "Queen palm (park)", "unsuitable site", "?"],
        "INVENTORYI",
        9.5 * 2.54,
    ),
    "Vancouver": (
        """TREE_ID|STD_STREET|GENUS_NAME|SPECIES_NAME|CULTIVAR_NAME|COMMON_NAME|DIAMETER_IN
        1|MAPLE ST|ULMUS|AMERICANA|BRANDON|BRANDON ELM|10
        2|MAPLE ST|PRUNUS|XX||CHERRY|3""",
        ["Ulmus americana", "Prunus"],
        "TREE_ID",
        25.4,
    ),
    "Paris": (
        """IDBASE|DOMANIALITE|LIEU / ADRESSE|LIBELLE FRANCAIS|GENRE|ESPECE|CIRCONFERENCE (cm)
        1|Alignement|RUE DES ORMES|Platane|Platanus|x hispanica|157.08
        2|Jardin|SQUARE|Tilleul|Tilia|n. sp.|80
        3|Alignement|AVENUE||Non spécifié||0
        4|CIMETIERE|DIVISION 3|If|Taxus|baccata|0""",
        ["Platanus hispanica", "Tilia (park)", "?", "Taxus baccata (park)"],
        "IDBASE",
        50,
    ),
    "Berlin": (
        """baumid|art_dtsch|art_bot|gattung_deutsch|gattung|strname|kronedurch|stammumfg|type
        a1|Winter-Linde|Tilia cordata|LINDE|TILIA|Ahornallee|8|157.08|Straßenbaum
        a2|Eiche|Quercus spec.|EICHE|QUERCUS||9|90|Anlagenbaum
        a3|Unbekannt|Unbekannt|UNBEKANNT|UNBEKANNT|Eichenstraße|2|90|Straßenbaum""",
        ["Tilia cordata", "Quercus (park)", "?"],
        "baumid",
        50,
    ),
    "Vienna": (
        """BAUM_ID|OBJEKT_STRASSE|GEBIETSGRUPPE|GATTUNG_ART|STAMMUMFANG|KRONENDURCHMESSER
        1|Ring|MA 28 - Straße, Grünanlage|Acer platanoides 'Globosum' (Kugelahorn)|157.08|2
        2|Ring|MA 28 - Straße, Grünanlage|Jungbaum wird gepflanzt|0|0
        3|Prater|MA 42 - Parkanlage|nicht bekannt|80|3""",
        ["Acer platanoides", "vacant site", "? (park)"],
        "BAUM_ID",
        50,
    ),
    "Amsterdam": (
        """Boomnummer|Soortnaam_NL|Soortnaam_WTS|Boomtype|Stamdiameterklasse|Hoogtetype
        1|Hollandse iep|Ulmus hollandica 'Belgica'|Boom niet vrij uitgroeiend|0,2 tot 0,3 m.|tot 6 m
        2|Onbekend|Onbekend|Knotboom|0,5 tot 1 m.|tot 6 m
        3|Es|Fraxinus excelsior|Stobbe||""",
        ["Ulmus hollandica", "?", "stump"],
        "Boomnummer",
        25,
    ),
    "Madrid": (
        """ASSETNUM|ESPECIE|PERIMETRO|ESTADO
        1|Platanus x hybrida|1,5708|Bueno
        2|Marra|0|
        3|Ulmus pumila|0,4|Tocón
        4|Sophora japonica|0,7|ALCORQUE VACIO""",
        ["Platanus hybrida", "vacant site", "stump", "vacant site"],
        "ASSETNUM",
        50,
    ),
    "Barcelona": (
        """codi|tipus_element|adreca|cat_especie_id|cat_nom_cientific|cat_nom_castella
        01AR|ARBRE VIARI|C. Oms|151|Celtis australis|Almez
        02AR|ARBRE ZONA|Pl. Pi|104|Pinus pinea|Pino piñonero""",
        ["Celtis australis", "Pinus pinea (park)"],
        "codi",
        None,
    ),
    "Melbourne": (
        """CoM ID|Common Name|Scientific Name|Genus|Family|Diameter Breast Height|Located in
        1|River red gum|Eucalyptus camaldulensis|Eucalyptus|Myrtaceae|35|Park
        2|Elm|Ulmus sp.|Ulmus|Ulmaceae|80|Street""",
        ["Eucalyptus camaldulensis (park)", "Ulmus"],
        "CoM ID",
        35,
    ),
    "London": (
        """Identifier|Contract Area|Scientific Name|Diameter In Centimetres|Physiological Condition
        1|Highways|Tilia x europaea|40|Dead wood in crown
        2|Parks|Acer campestre|12|To be removed
        3|Highways|Vacant Tree Pit (planned: Acer campestre)||
        4|Housing|Prunus avium|20|Dead - to be removed""",
        ["Tilia europaea", "Acer campestre (park)", "vacant site", "dead"],
        "Identifier",
        40,
    ),
    "OpenStreetMap": (
        """osm_id|natural|genus|species|circumference|denotation
        1|tree|Betula|Pendula|1.5708|avenue
        2|tree|Tilia|cordata||park
        3|tree_stump||||
        4|||||""",
        ["Betula pendula", "Tilia cordata (park)", "stump", "not a tree"],
        "osm_id",
        50,
    ),
    "flags and dates": (
        """nr|wis_text|gefaellt|date_removed|bhd_mm
        1|Acer campestre|nein||250
        2|Acer campestre|ja||300
        3|Acer campestre|nein|2019-03-02|300
        4|Acer campestre|nein|2999-01-01|300""",
        ["Acer campestre", "removed", "removed", "Acer campestre"],
        "nr",
        25,
    ),
}


@pytest.mark.parametrize("city", CITIES)
def test_a_citys_table_is_read(city):
    text, expected, ids, diameter = CITIES[city]
    assert verdicts(read(text)) == expected
    table = Table(text)
    assert fields.id_field(table) == ids
    if diameter:
        field = fields.size_field(table)
        texts = table.columns([field])[field]
        unit = sizes.unit_of(field, texts, ["in" if city in ("Los Angeles", "Vancouver") else "cm"])
        assert sizes.diameters_cm(texts, unit)[0] == pytest.approx(diameter, abs=0.01)


def test_the_user_overrules_the_reading():
    text = "name|code\nAcer|A\nStump|A\nDead tree|A\nTilia|R"
    assert verdicts(read(text, keep="dead TREE")) == ["Acer", "stump", "?", "Tilia"]
    assert verdicts(read(text, keep="*")) == ["Acer", "?", "?", "Tilia"]
    found = verdicts(read(text, status_field="code", leave_out="R, Acer"))
    assert found == ["not a tree", "stump", "dead", "removed"]


def test_what_a_tree_stands_in_does_not_make_it_something_else():
    rows = ("Grass", "Open space", "Planting pit", "Vacant lot", "Hedge")
    text = "\n".join(["species|site type", *(f"Hedge maple|{row}" for row in rows)])
    assert verdicts(read(text)) == ["Hedge maple"] * len(rows)


def test_an_inventory_of_parks_alone_does_not_tell_them_apart():
    assert verdicts(read("genus|location\nAcer|Park\nAcer|Cemetery")) == ["Acer"] * 2


@pytest.mark.parametrize(
    ("field", "scale", "american", "unit"),
    [
        ("dbh", 1, False, "cm"),
        ("dbh", 1, True, "cm"),
        ("dbh", 1 / 2.54, True, "in"),
        ("diameter", 10, False, "mm"),
        ("diametre", 0.01, False, "m"),
        ("girth", np.pi, False, "girth cm"),
        ("Stammumfang", np.pi / 100, False, "girth m"),
        ("DBH (inches)", 1, False, "in"),
    ],
)
def test_the_unit_follows_from_a_whole_citys_trunks(field, scale, american, unit):
    trunks = np.random.default_rng(0).lognormal(np.log(25), 0.6, 2000) * scale
    assert (
        sizes.unit_of(field, Taxa.of(trunks.round(2).astype(str)), ["in" if american else "cm"])
        == unit
    )


def test_a_few_middling_trunks_in_america_could_be_either():
    with pytest.raises(sizes.UnknownUnit, match="DBH_UNIT"):
        sizes.unit_of("dbh", Taxa.of(np.array(["12", "18", "25"])), ["in"])


def test_thin_trunks_in_canada_could_be_a_young_suburbs_centimetres():
    trunks = Taxa.of(np.random.default_rng(0).lognormal(np.log(10), 0.6, 2000).round().astype(str))
    assert sizes.unit_of("dbh", trunks, sizes.usual_units(-78.87, 42.89)) == "in"
    with pytest.raises(sizes.UnknownUnit):
        sizes.unit_of("dbh", trunks, sizes.usual_units(-113.8, 51.0))


def test_sizes_are_read_however_they_are_written():
    texts = ["31.5", "3.15E+01", "31,5 cm", "0.315 m", '12.4"', "30 - 33", "-1", "0", "n/a", "9999"]
    diameters = sizes.diameters_cm(Taxa.of(np.array(texts, object)), "cm")
    assert diameters == pytest.approx([31.5] * 6 + [np.nan] * 4, abs=0.01, nan_ok=True)


def column(field, values, **choices):
    """The verdicts on a maple and on one more for each of the values of another field."""
    text = "\n".join([f"species|{field}", "Acer|", *(f"Acer|{value}" for value in values)])
    return verdicts(read(text, **choices))[1:]


@pytest.mark.parametrize(
    ("field", "value", "verdict"),
    [
        ("STATUT", "ELIMINE", "removed"),
        ("STATUT", "PROJET", "vacant site"),
        ("tpstructure", "Retired", "removed"),
        ("tpstructure", "Shaft", "stump"),
        ("LifeCycleStatus", "Abandoned", "removed"),
        ("Status", "REM", "removed"),
        ("Status", "Stump Removed", "removed"),
        ("Status", "Potential Planting", "vacant site"),
        ("common", "'Vacant tree pit'", "vacant site"),
        ("common", "Butt (Butt)", "stump"),
        ("gattung", "Fehlplatz", "vacant site"),
        ("any_other_heading", "Dead", "dead"),
        ("entnahmejahr", "2016", "removed"),
        ("RETIREDDT", "2020-01-01T05:00:00Z", "removed"),
        ("FORME", "LIBRE", "Acer"),
        ("type de taille", "Libre", "Acer"),
        ("categoria", "Baja", "Acer"),
        ("Space Type", "Potential Well/Pit", "Acer"),
        ("site type", "Open", "Acer"),
        ("status", "Removal", "Acer"),
        ("crown", "Dead", "Acer"),
        ("status", "Retired - storm", "removed"),
        ("status", "Missing tree, large", "removed"),
        ("status", "Missing: tag", "Acer"),
        ("status", "Planned - pruning", "Acer"),
        ("site type", "Planter", "Acer"),
        ("eindbeeld", "Gerooid", "removed"),
        ("fence", "Removed", "Acer"),
        ("notes", "Stump", "stump"),
        ("notes", "Replaces a stump", "Acer"),
        ("notes", "Vacant", "Acer"),
    ],
)
def test_a_word_is_read_by_the_field_that_it_stands_in(field, value, verdict):
    assert column(field, [value] * 3) == [verdict] * 3


def test_doubtful_statuses_go_by_most_of_their_rows():
    rows = ["Acer|8|Plant", "|0|Open", "||Open", "Acer|8|Open", "||Conflict", "|9|Plant"]
    found = verdicts(read("\n".join(["name|dbh|box_stat", *rows])))
    assert found == ["Acer", *["vacant site"] * 3, "unsuitable site", "?"]


def test_codes_are_read_by_their_rows_or_else_named():
    rows = ["Acer|30|A|"] * 20 + ["||E|"] * 5 + ["Acer|30|R|2019", "Acer|30|R|", "Acer|30|Q|"]
    reading = read("\n".join(["name|dbh|status|date_removed", *rows]))
    assert verdicts(reading) == ["Acer"] * 20 + ["not a tree"] * 5 + ["removed"] * 2 + ["Acer"]
    assert reading.unread_codes["status"].names.tolist() == ["A", "Q"]


def test_a_strange_name_that_is_never_measured_is_no_tree_but_an_unknown_one_is():
    rows = ["Acer|30"] * 20 + ["Gravel bed|0", "Unknown|", "Odd sort|12"] * 5
    text = "\n".join(["species|dbh", *rows])
    assert verdicts(read(text))[20:] == ["not a tree", "?", "?"] * 5
    assert read(text).never_measured.names.tolist() == ["Gravel bed"]
    assert verdicts(read(text, keep="gravel bed"))[20:] == ["?"] * 15
    assert verdicts(read(text.replace("Acer|30", "Acer|", 10)))[20:] == ["?"] * 15


@pytest.mark.parametrize(
    ("field", "street", "park"),
    [
        ("TYPEOFTREE", "StreetTree", "ParkTree"),
        ("park", "Not In Park", "Riverside"),
        ("NOM_PARC", "", "RAIMBAULT"),
        ("in_park", "N", "Y"),
        ("location", "Street", "Off ROW"),
        ("contract_area", "Highways", "Housing"),
    ],
)
def test_park_trees_are_told_apart(field, street, park):
    assert column(field, [street, park]) == ["Acer", "Acer (park)"]


def test_a_district_called_a_park_is_none():
    assert column("neighborhood", ["Hyde Park", "Oak Lane"]) == ["Acer"] * 2


@pytest.mark.parametrize(
    ("field", "values", "first_cm"),
    [
        ("Stammumfang in 1 m Höhe", ["157.08", "90"], 50),
        ("diametre a 1m30", ["50", "20"], 50),
        ("CAP", ["157.08", "90"], 50),
        ("Trunk", ["16cm to 30cm", "31cm - 45cm"], 23),
        ("CAP", ["20121", "00184"], None),
        ("dbh_class", ["3", "1", "7"], None),
    ],
)
def test_sizes_are_told_from_heights_and_codes(field, values, first_cm):
    table = Table("\n".join([field, *values]))
    assert fields.size_field(table) == (field if first_cm else None)
    if first_cm:
        texts = table.columns([field])[field]
        diameters = sizes.diameters_cm(texts, sizes.unit_of(field, texts, ["cm"]))
        assert diameters[0] == pytest.approx(first_cm, abs=0.01)


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 999), st.integers(1, 3000), st.integers(1, 40))
def test_the_order_of_rows_never_changes_the_reading(seed, dead, stacked):
    """The fields' names say nothing, and the dead may be so few that a sample misses them."""
    random, count = np.random.default_rng(seed), 3 * SAMPLE
    xy = random.uniform(0, 9000, (count, 2))[np.arange(count) // stacked]
    xy[random.random(count) < 0.1] = np.nan
    rows = np.array(["||"] * SAMPLE + ["Acer||Park", "Tilia||Street"] * SAMPLE, object)
    rows[-dead:] = "Tilia|Dead|Street"

    def found(order):
        table = Table("\n".join(["a|b|c", *rows[order]]), sample_rows(xy[order]))
        return np.array(verdicts(Reading(table, count, Choices())))[np.argsort(order)].tolist()

    as_sorted = found(np.arange(count))
    assert as_sorted == found(random.permutation(count))
    assert as_sorted[SAMPLE] == "Acer (park)"
    assert as_sorted.count("dead") == dead or dead < 20 * stacked


def test_coordinates_are_not_names():
    rows = (f"Acer|{1000 + row}.5" for row in range(100))
    assert list(read("\n".join(["spc_latin|x_sp", *rows])).names.columns) == ["spc_latin"]


def town(header, usual, *rows):
    """The verdicts on some rows after those of twenty ordinary trees, which must all be living."""
    found = verdicts(read("\n".join([header, *[usual] * 20, *rows])))
    assert set(found[:20]) == {"Acer"}
    return found[20:]


def test_unknown_words_for_a_place_need_rows_without_a_tree():
    names = ("!!Old planting pit", "Rejected location", "Jonge plantplaats", "Odd sort", "Unknown")
    assert town("species", "Acer", *names) == [
        "vacant site",
        "unsuitable site",
        "vacant site",
        "?",
        "?",
    ]
    rows = ("Acer|Small pit", "|Small pit", "|Spare pit")
    assert town("species|site type", "Acer|Lawn", *rows) == ["Acer", "?", "vacant site"]
    assert town("species|age", "Acer|Mature", "|New location", "|New") == ["vacant site", "?"]
    assert verdicts(read("type\nSmall pit\nLawn")) == ["?", "?"]


def test_a_doubtful_status_means_nothing_where_few_trees_are_measured():
    assert town("species|dbh|status", "Acer||Open", "Acer|30|Closed") == ["Acer"]


@pytest.mark.parametrize(
    ("field", "usual", "others"),
    [
        ("status", "A", {"R": "removed", "S": "stump", "D": "dead"}),
        ("TREE_STAT", "ACT", {"RET": "removed"}),
        ("condition", "G", {"F": "Acer", "P": "Acer", "D": "dead"}),
        ("status", "A", {"B": "Acer", "D": "Acer"}),  # grades
        ("state", "AL", {"RM": "Acer"}),
        ("ACTIVE", "1", {"0": "removed", "": "Acer"}),
        ("ACTIVE", "0", {"1": "Acer"}),  # nobody keeps it up
        ("SUPPR", "non", {"oui": "removed"}),
        ("LIBRE", "non", {"oui": "Acer"}),  # of its crown
        ("TOT", "0", {"1": "Acer"}),
        ("mode", "Active", {"Proposed": "vacant site", "Inactive": "removed"}),
        ("mode", "Active", {"Inactive": "removed"}),
        ("x7", "Activo", {"Baja": "removed"}),
        ("sprinkler", "Active", {"Inactive": "Acer"}),
        ("ForestLayer", "Canopy", {"Understory": "Acer", "Shrub": "not a tree"}),
        ("surround", "Tree pit", {"Grass": "Acer", "Shrub": "Acer"}),
        ("site_typ", "T", {"S": "stump"}),
        ("nest", "", {"Active": "Acer", "Abandoned": "Acer"}),
        ("irrigation", "Active", {"Removed": "Acer"}),
        ("permit_status", "Active", {"Expired": "Acer"}),
    ],
)
def test_codes_are_known_by_the_company_they_keep(field, usual, others):
    rows = (f"Acer|{code}" for code in others)
    assert town(f"species|{field}", f"Acer|{usual}", *rows) == list(others.values())


@pytest.mark.parametrize(
    ("status_and_dates", "verdict"),
    [
        ("Active|2019-03-02|1990", "removed"),
        ("Active|3/2/2019|", "removed"),
        ("Active|1551484800000|", "removed"),
        ("Active|2019-03-02|2020-04-01", "Acer"),  # replanted
        ("Active|1899-12-30|", "Acer"),
        ("Active|2999-01-01|", "Acer"),
        ("Good|2019-03-02|", "removed"),
        ("Alive|2019-03-02|", "Acer"),
    ],
)
def test_a_date_of_removal_overrules_active_but_not_a_later_planting(status_and_dates, verdict):
    header, rows = (
        "species|status|removed_date|plant_date",
        ["|Stump||", f"Acer|{status_and_dates}"],
    )
    assert town(header, "Acer|Active||", *rows) == ["stump", verdict]


def test_exact_sizes_come_before_classes():
    rows = (f"{['0-6', '7-12', '13-18'][n // 7]}|{n or ''}" for n in range(20))
    assert fields.size_field(Table("\n".join(["DBH|EXACT_DBH", *rows]))) == "EXACT_DBH"


def test_a_remark_speaks_only_for_a_row_without_a_sign_of_a_tree():
    rows = ("||Grind the stump", "Unknown||Plant", "Acer||Plant", "|9|Grind the stump", "||Prune")
    found = town("species|dbh|recommended", "Acer|30|Prune", *rows)
    assert found == ["stump", "vacant site", "Acer", "?", "?"]
    kept = read("species|work\nAcer|\nAcer|\nVacant site|Plant", keep="Vacant site")
    assert verdicts(kept) == ["Acer", "Acer", "?"]


@pytest.mark.parametrize("name", ["Fan palm", "Cedar", "Mixed species group", "Não identificada"])
def test_a_tree_without_a_genus_is_not_lost_for_lack_of_a_size(name):
    assert not set(town("species|dbh", "Acer|30", *[f"{name}|"] * 9)) & set(reasons.REASONS)


@pytest.mark.parametrize(("batch", "most_missed"), [("first", 4), ("second", 4), ("third", 2)])
def test_real_inventories_values_are_told_apart(batch, most_missed):
    misread = [kind for city in cities(VALUES / f"{batch}.txt") for kind in city.misread()]
    assert not [kind for kind in misread if kind.is_tree]
    assert len(misread) <= most_missed
