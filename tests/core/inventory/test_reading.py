"""Made-up rows under the headers, and in the words, that cities' portals use."""

import numpy as np
import pytest

from streettrees.inventory import fields, sizes, status
from streettrees.inventory.reading import Choices, Reading
from streettrees.inventory.taxa import Identified, Taxa


class Table:
    def __init__(self, text):
        header, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines())
        self.sample = {field: [row[at] for row in rows] for at, field in enumerate(header)}
        self.rows = len(rows)

    def load(self, names):
        assert set(names) <= set(self.sample)

    def columns(self, names):
        return {name: Taxa.of(np.array(self.sample[name], object)) for name in names}


def read(text, **choices):
    table = Table(text)
    return Reading(table, table.rows, Choices(**choices))


def verdicts(reading):
    """Each row's reason, or else its species or genus, marked if it is a park tree."""
    names = Identified.of(reading.names).at_rank("species").labels()
    return [
        status.REASONS[state] if state >= 0 else f"{name or '?'}{' (park)' * int(park)}"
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
        unit = sizes.unit_of(field, texts, inches_are_usual=city in ("Los Angeles", "Vancouver"))
        assert sizes.diameters_cm(texts, unit)[0] == pytest.approx(diameter, abs=0.01)


def test_the_user_overrules_the_reading():
    text = "name|code\nAcer|A\nStump|A\nDead tree|A\nTilia|R"
    assert verdicts(read(text, keep="dead TREE")) == ["Acer", "stump", "?", "Tilia"]
    assert verdicts(read(text, keep="*")) == ["Acer", "?", "?", "Tilia"]
    found = verdicts(read(text, status_field="code", leave_out="R, Acer"))
    assert found == ["not a tree", "stump", "dead", "not a tree"]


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
    assert sizes.unit_of(field, Taxa.of(trunks.round(2).astype(str)), american) == unit


def test_a_few_middling_trunks_in_america_could_be_either():
    with pytest.raises(sizes.UnknownUnit, match="DBH_UNIT"):
        sizes.unit_of("dbh", Taxa.of(np.array(["12", "18", "25"])), inches_are_usual=True)


def test_sizes_are_read_however_they_are_written():
    texts = ["31.5", "3.15E+01", "31,5 cm", "0.315 m", '12.4"', "30 - 33", "-1", "0", "n/a", "9999"]
    diameters = sizes.diameters_cm(Taxa.of(np.array(texts, object)), "cm")
    assert diameters == pytest.approx([31.5] * 6 + [np.nan] * 4, abs=0.01, nan_ok=True)
