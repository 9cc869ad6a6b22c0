import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.media import video as video_module
from streettrees.media.encoding import write_video
from streettrees.media.video import open_video, picture, read_frames
from tests.core.films import encode, number_of, numbered

QUIET_X265 = {"x265-params": "log-level=none:keyint=10"}
KINDS = {
    "b-frames.mp4": {},
    "no-b-frames.mp4": {"options": {"bf": "0"}},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}},
    "hevc.mp4": {"codec": "libx265", "options": QUIET_X265},
    "hevc-10-bit.mov": {"codec": "libx265", "pixels": "yuv420p10le", "options": QUIET_X265},
    "with-sound-and-data.mp4": {"sound": True, "payloads": [b"data"] * 4},
    "fragments.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "b-frames.avi": {},
    "matroska.mkv": {},
    "dashcam.ts": {},
}


def numbers(video, indices=None):
    return [(index, number_of(picture(frame))) for index, frame in read_frames(video, indices)]


@pytest.fixture(scope="module", params=KINDS)
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("videos") / request.param
    return open_video(encode(path, numbered(45), **KINDS[request.param]))


def test_every_frame_is_found_and_timed(video):
    assert (video.width, video.height, video.cut_off) == (96, 64, False)
    assert video.times == pytest.approx(np.arange(45) / 10)
    assert numbers(video) == [(n, n) for n in range(45)]


@given(chosen=st.sets(st.integers(0, 44), max_size=8))
def test_skipping_frames_does_not_change_the_chosen_ones(video, chosen):
    whole = [picture(frame) for _, frame in read_frames(video)]
    read = [(index, picture(frame)) for index, frame in read_frames(video, chosen)]
    assert [index for index, _ in read] == sorted(chosen)
    assert all(np.array_equal(rgb, whole[index]) for index, rgb in read)


def test_only_the_packets_that_lead_to_a_chosen_frame_are_decoded(tmp_path, monkeypatch):
    options = {"bf": "0", "sc_threshold": "0"}
    video = open_video(encode(tmp_path / "a.mp4", numbered(45), options=options))
    decode, sent = video_module.decode, []
    monkeypatch.setattr(video_module, "decode", lambda s, p: sent.append(p) or decode(s, p))
    assert numbers(video, [12, 31]) == [(12, 12), (31, 31)]
    assert [packet.pts for packet in sent if packet is not None] == [10, 11, 12, 30, 31]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_pictures_are_upright(tmp_path, turns):
    stored = np.rot90(numbered(5), -turns, axes=(1, 2))
    video = open_video(encode(tmp_path / "a.mp4", stored, rotation=90 * turns))
    assert (video.width, video.height) == (96, 64)
    assert numbers(video, [3]) == [(3, 3)]
    assert picture(next(read_frames(video))[1], (48, 32)).shape == (32, 48, 3)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = np.cumsum([0, *[0.1] * 9, *[0.033] * 9, 0.7, 0.1])
    video = open_video(encode(tmp_path / "a.mp4", numbered(21), times=times))
    assert video.times == pytest.approx(times, abs=1e-3)
    assert video.frames_at(np.array([1.0, 1.01, 1.7])).tolist() == [12, 19]


def test_frames_trimmed_by_an_edit_list_are_not_shown(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", numbered(20), times=np.arange(-4, 16) / 10))
    assert numbers(video) == [(n, n + 4) for n in range(16)]


def test_a_cut_off_file_with_an_index_is_read_as_far_as_it_goes(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(200), muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 4])
    video = open_video(path)
    assert video.cut_off
    assert 50 < len(video.times) < 190
    assert numbers(video)[:50] == [(n, n) for n in range(50)]


def test_a_cut_off_file_without_an_index_names_the_remedy(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(200))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match=r"a\.mp4 cannot be read.*dead battery"):
        open_video(path)


def test_damage_costs_only_the_frames_near_it(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(45), options={"bf": "0", "sc_threshold": "0"})
    with av.open(str(path)) as container:
        entry = container.streams.video[0].index_entries[15]
        place, size = entry.pos, entry.size
    with path.open("r+b") as file:
        file.seek(place)
        file.write(b"\xff" * size)
    found = dict(numbers(open_video(path)))
    assert 15 not in found
    assert all(found[n] == n for n in [*range(10), *range(20, 45)])


def test_files_joined_end_to_end_are_refused(tmp_path):
    parts = [encode(tmp_path / f"{n}.ts", numbered(30, 30 * n)).read_bytes() for n in range(2)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with pytest.raises(UserError, match="joined"):
        open_video(tmp_path / "joined.ts")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.mp4", None, "does not exist"),
        ("empty.mp4", b"", "cannot be read"),
        ("track.gpx", b"<gpx></gpx>", "cannot be read"),
        ("list.ffconcat", b"ffconcat version 1.0\nfile real.mp4\n", "cannot be read"),
    ],
)
def test_what_is_not_a_video_is_refused(tmp_path, name, content, message):
    encode(tmp_path / "real.mp4", numbered(5))
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        open_video(tmp_path / name)


def test_the_fingerprint_follows_the_pictures_and_not_the_name(tmp_path):
    def fingerprint(name, first=0, **options):
        return open_video(encode(tmp_path / name, numbered(20, first), **options)).fingerprint

    assert fingerprint("a.mp4") == fingerprint("b.mp4", tags={"title": "other"})
    assert (
        len({fingerprint("a.mp4"), fingerprint("a.mp4", 1), fingerprint("a.mp4", rotation=180)})
        == 3
    )


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def failing():
        yield from numbered(5)
        raise OSError

    write_video(tmp_path / "a.mp4", numbered(12), 29.97)
    with pytest.raises(OSError):  # noqa: PT011
        write_video(tmp_path / "a.mp4", failing(), 30)
    assert numbers(open_video(tmp_path / "a.mp4")) == [(n, n) for n in range(12)]
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_a_phones_hdr_video_gets_ordinary_brightness_and_colours(tmp_path):
    """HLG puts a white card at 75%, and the green of a leaf far inside its wide gamut."""
    cards = np.zeros((3, 32, 64, 3), np.uint8)
    cards[:, :, :32], cards[:, :, 32:] = 191, (100, 125, 70)
    hlg = {"x264-params": "transfer=arib-std-b67:colorprim=bt2020"}
    ((_, rgb),) = open_video(encode(tmp_path / "a.mp4", cards, options=hlg)).read([0])
    assert rgb[16, 8].min() > 220
    assert np.ptp(rgb[16, 56]) > 70  # 55 as stored
