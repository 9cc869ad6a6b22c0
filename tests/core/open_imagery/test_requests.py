"""What is asked of a server, and what is believed of it. Nothing here opens a connection."""

import io
import json
from dataclasses import replace
from datetime import date
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.open_imagery import download, web
from streettrees.open_imagery.geotags import geotagged
from streettrees.open_imagery.mapillary import Mapillary, authorization
from streettrees.open_imagery.picture import Box, Picture
from streettrees.open_imagery.search import Dates, search
from streettrees.open_imagery.web import Answer, Web

HOME = "https://catalogue.test"
PICTURE = Picture(
    "1", "s", 0, 1717232400.25, -70.5, -33.25, 271.5, False, (64, 32), "u", "u", "Zoë", "CC0", "P"
)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(Web, "_sleep", lambda _, seconds: waited.append(seconds))
    return waited


def scripted(*answers):
    sent, remaining = [], iter(answers)

    def send(url, headers):
        sent.append((url, dict(headers)))
        return next(remaining)

    return Web(send, HOME, {"Authorization": "OAuth MLY|1|a"}), sent


def test_the_secret_goes_to_its_own_origin_alone():
    moves = ["/moved", "https://cdn.test/a", f"{HOME}:8443/a", "https://catalogue.test@cdn.test/"]
    client, sent = scripted(*(Answer(302, location=url) for url in moves), Answer(200, b"ok"))
    assert client.get(f"{HOME}/a", 0).body == b"ok"
    assert [bool(headers) for _, headers in sent] == [True, True, False, False, False]
    assert "MLY" not in repr(client)


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/passwd", "ftp://cdn.test/a", "http://cdn.test/a", "https://localhost/a"),
        *("https://127.0.0.1/a", "https://10.1.2.3/a", "https://[::1]/a", "https://2130706433/"),
        *("https://intranet/a", "https://[bad/a", "https://cdn.test:x/", "//cdn.test/a", ""),
    ],
)
def test_an_answer_cannot_send_us_to_files_or_the_local_network(url):
    assert not scripted()[0].allows(url)


def test_trouble_is_waited_out_as_long_as_the_server_asks(waits):
    client, _ = scripted(Answer(0), Answer(429, retry_after="30"), Answer(503), Answer(200))
    client.get(HOME, 0)
    assert [wait for wait in waits if wait > 0] == [1, 30, 15]


def test_requests_keep_their_distance(waits):
    client, _ = scripted(Answer(200), Answer(200))
    for _ in range(2):
        client.get(HOME, 2)
    assert waits[-1] == pytest.approx(2, abs=0.5)


def test_a_refusal_is_not_repeated_and_an_outage_not_for_ever():
    with pytest.raises(UserError, match="status 404"):
        scripted(Answer(404))[0].get(HOME, 0)
    with pytest.raises(UserError, match=r"catalogue\.test could not be reached"):
        scripted(*[Answer(0)] * (len(web.WAITS_S) + 1))[0].get(HOME, 0)


def truncating(places, limit, overload=np.inf):
    """A Mapillary that answers with at most `limit` records, and fails on more than `overload`."""

    def send(url, _):
        west, south, east, north = map(float, parse_qs(urlsplit(url).query)["bbox"][0].split(","))
        assert max(east - west, north - south) < 0.01
        records = [
            {"id": str(n), "sequence": "s", "captured_at": 1e12, "thumb_2048_url": "u"}
            | {"geometry": {"coordinates": [x, y]}}
            for n, (x, y) in enumerate(places)
            if west <= x <= east and south <= y <= north
        ]
        body = json.dumps({"data": records[:limit]}).encode()
        return Answer(500) if len(records) > overload else Answer(200, body)

    return Mapillary(Web(send, HOME), full_page=limit)


@given(st.integers(0, 99), st.integers(3, 40), st.sampled_from([25, np.inf]))
def test_every_picture_is_found_once_however_the_answers_are_cut(seed, limit, overload):
    places = np.random.default_rng(seed).uniform(0, 0.02, (120, 2)).tolist()
    found = search(truncating(places, limit, overload), Box(0, 0, 0.02, 0.02), Dates())
    assert sorted(int(picture.id) for picture in found) == list(range(120))


def test_a_stack_of_pictures_on_one_spot_ends_the_splitting():
    assert len(search(truncating([[0.001, 0.001]] * 9, 5), Box(0, 0, 0.004, 0.004), Dates())) == 5


def test_limits_are_refused_before_any_request(tmp_path):
    client, sent = scripted()
    with pytest.raises(UserError, match="at most 2,500 km²"):
        search(Mapillary(client), Box(0, 0, 1, 1), Dates())
    with pytest.raises(UserError, match="at most 100,000"):
        download.download([PICTURE] * 100_001, tmp_path, client, False)
    with pytest.raises(UserError, match="is after the last"):
        Dates(date(2024, 2, 1), date(2024, 1, 1))
    assert sent == []


@pytest.fixture
def recorded(data):
    return {path.stem: path.read_bytes() for path in (data / "formats/api-mapillary").iterdir()}


def test_mapillarys_recorded_answers(recorded):
    records = [json.loads(text) for name, text in recorded.items() if name.isdigit()]
    throttled = Answer(403, recorded["application_request_limit_reached"])
    client, _ = scripted(throttled, Answer(200, json.dumps({"data": records}).encode()))
    first, second, _ = search(Mapillary(client), Box(-108.575, 39.064, -108.57, 39.07), Dates())
    assert (first.id, first.moment.isoformat()[:23]) == (
        "148137757289079",
        "2019-07-21T14:57:28.460",
    )
    assert (second.heading, second.focal) == pytest.approx((2.8645, 0.8514), abs=1e-4)

    client, _ = scripted(Answer(401, recorded["invalid-token"]))
    with pytest.raises(UserError, match="refused the token"):
        search(Mapillary(client), Box(0, 0, 0.001, 0.001), Dates())


def test_the_token_is_found_in_any_kind_of_configuration():
    for stored in (["me", " MLY|12|ab\n"], ["OAuth MLY|12|ab"]):
        assert authorization(stored) == {"Authorization": "OAuth MLY|12|ab"}


@given(st.text(), st.text())
def test_no_name_leads_out_of_the_folder(tmp_path_factory, name, sequence):
    folder = tmp_path_factory.getbasetemp()
    for prefix in ("", "../", "C:\\", "/"):
        path = download.file_of(
            replace(PICTURE, id=prefix + name, sequence=prefix + sequence), folder
        )
        assert path.resolve().parent.parent == folder.resolve()


def jpeg(orientation=1):
    from PIL import Image

    exif = Image.Exif()
    exif[0x112], exif[0x13B] = orientation, "someone else"
    Image.new("RGB", (64, 32), "green").save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


def tags_of(content):
    from PIL import Image

    from streettrees.media.photo_tags import read_tags

    picture = Image.open(io.BytesIO(content))
    picture.load()
    return picture, read_tags(picture, picture.size)


@given(st.floats(-180, 180), st.floats(1, 90), st.floats(-720, 720))
def test_a_file_says_what_the_catalogue_said(lon, lat, heading):
    stated = replace(PICTURE, lon=lon, lat=-lat, heading=heading, focal=0.8, make="Acme")
    picture, tags = tags_of(geotagged(jpeg(6), stated))
    assert (tags.lon, tags.lat) == pytest.approx((lon, -lat), abs=1e-8)
    assert np.cos(np.radians(tags.heading - heading)) == pytest.approx(1)
    assert (tags.gps_time, tags.clock, tags.focal_mm) == (stated.time, stated.time, 28)
    assert (tags.credit, tags.panorama, picture.getexif()[0x112]) == ("Zoë, CC0, via P", None, 6)


def test_a_cropped_panorama_keeps_its_place_on_the_sphere():
    stated = replace(
        PICTURE, is_panorama=True, size=(720, 360), margins=(180, 60, 180, 120), roll=2
    )
    assert tuple(tags_of(geotagged(jpeg(), stated))[1].panorama) == ((90, 30), (180, 90), 0, 2)


@pytest.mark.parametrize("cut", [0, 3, 100, -20])
def test_what_is_no_whole_jpeg_is_refused(cut):
    with pytest.raises(ValueError, match="not a whole JPEG"):
        geotagged(jpeg()[:cut], PICTURE)
