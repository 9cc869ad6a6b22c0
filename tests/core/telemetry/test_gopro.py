import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.media.video import open_video
from streettrees.survey.inputs.videos import stream_of
from streettrees.telemetry.embedded.gpmf import read_samples
from tests.core.films import NOON, device, encode, gps5, gps9, numbered, stamp

PLACES = [(8.0, 49.0), (8.0001, 49.0)]


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("hero5", 18, (-117.32735, 33.12650)),
        ("Fusion", 19, (-117.32744, 33.12663)),
        ("hero7", 308, (-8.75261, 42.34258)),
        ("hero11", 110, (-8.64998, 42.42615)),
    ],
)
def test_real_telemetry(data, name, count, first):
    payloads = read_samples((data / "gopro-telemetry" / f"{name}.raw").read_bytes())
    lonlat = np.concatenate([samples.lonlat for samples in payloads])
    assert len(lonlat) == count
    assert lonlat[0] == pytest.approx(first, abs=1e-5)


@pytest.mark.parametrize("name", ["hero6", "hero6-ble"])
def test_real_telemetry_without_a_fix(data, name):
    assert not list(read_samples((data / "gopro-telemetry" / f"{name}.raw").read_bytes()))


def test_a_real_file_is_timed_by_its_gps_and_names_its_lens(data):
    recording = stream_of(open_video(data / "drives" / "gopro-max-walk.mp4"))
    assert stamp(round(recording.start)) == "2019-11-18T23:45:15+00:00"
    assert recording.camera.lens.field_of_view == pytest.approx(119.6, abs=0.1)
    assert recording.times == pytest.approx(recording.source.source.times)
    assert recording.fixes.time[[0, -1]] == pytest.approx([0, 10.5], abs=0.1)


def test_gps9_drops_single_samples_and_keeps_the_others_times():
    (samples,) = read_samples(device(gps5(PLACES, NOON), gps9(PLACES * 2, NOON, [0, 3, 0, 2])))
    assert (samples.share.tolist(), samples.utc) == ([0.25, 0.75], NOON)
    assert samples.lonlat.tolist() == [list(PLACES[1])] * 2


@pytest.mark.parametrize("quality", [{"fix": 0}, {"dop": 99.99}])
def test_poor_fixes_are_dropped(quality):
    assert not list(read_samples(device(gps5(PLACES, NOON, **quality))))


@given(place=st.integers(0, 130), damage=st.binary(max_size=6), length=st.integers(0, 140))
def test_damaged_telemetry_gives_only_real_places(place, damage, length):
    whole = device(gps5(PLACES, NOON))
    for data in (whole[:place] + damage + whole[place + len(damage) :], whole[:length]):
        assert all((np.abs(s.lonlat) <= (180, 90)).all() for s in read_samples(data))


def film(path, first=0, utc=None, created=None, **options):
    """Five seconds; `utc` are the times of its payloads, None where there is no fix."""
    payloads = [device(gps5(PLACES, NOON + (t or 0), fix=3 * (t is not None))) for t in utc or ()]
    tags = {} if created is None else {"creation_time": stamp(NOON + created)}
    options = {"payloads": payloads, "tags": tags, **options}
    return stream_of(open_video(encode(path, numbered(50, first), **options)))


@pytest.mark.parametrize(
    ("utc", "second_times"),
    [
        ([0, 3, 4, 5, 6], [0, 1, 2, 3, 4]),  # a leap second arrives
        ([None, None, 2, 3, 4], [0, 1, 2, 3, 4]),
        ([0, 15, 30, 45, 60], [0, 15, 30, 45, 60]),  # time-lapse
        ([0, 1, 2, 100, 101], [0, 1, 2, 100, 101]),  # joined
        ([-3e8, 1 - 3e8, 2, 3, 4], [0, 1, 2, 3, 4]),  # the receiver learns the date
    ],
)
def test_frames_get_real_times(tmp_path, utc, second_times):
    recording = film(tmp_path / "a.mp4", utc=utc)
    assert recording.times[::10] == pytest.approx(second_times)
    assert recording.fixes.time[-2] == pytest.approx(second_times[-1])


@pytest.mark.parametrize(
    ("tags", "start"),
    [
        ({"com.android.version": "14"}, NOON + 55),  # stamped when the recording ends
        (
            {
                "com.apple.quicktime.creationdate": "2024-06-01T14:00:00+0200",
                "com.apple.quicktime.make": "Apple",
            },
            NOON,
        ),
    ],
)
def test_phones_state_their_start_in_their_own_ways(tmp_path, tags, start):
    tags = {"creation_time": stamp(NOON + 60), **tags}
    recording = film(tmp_path / "a.mp4", tags=tags, muxer={"movflags": "use_metadata_tags"})
    assert recording.start == pytest.approx(start)
