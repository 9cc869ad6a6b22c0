"""Joining a recording's files by their names and clocks."""

import pytest

from streettrees.media.video import open_video
from streettrees.progress import Progress
from streettrees.survey.inputs.videos import join_chapters, stream_of, without_borrowed_starts
from tests.core.films import NOON, device, encode, gps5, numbered, stamp

PLACES = [(8.0, 49.0), (8.0001, 49.0)]


def film(path, first=0, utc=None, created=None, **options):
    """Five seconds; `utc` are the times of its payloads, None where there is no fix."""
    payloads = [device(gps5(PLACES, NOON + (t or 0), fix=3 * (t is not None))) for t in utc or ()]
    tags = {} if created is None else {"creation_time": stamp(NOON + created)}
    options = {"payloads": payloads, "tags": tags, **options}
    return stream_of(open_video(encode(path, numbered(50, first), **options)))


def chapters(files, progress=Progress()):  # noqa: B008
    return [
        [part.origin(0).path.stem for part in r.source.parts()]
        for r in join_chapters(files, progress)
    ]


@pytest.mark.parametrize(
    "expected",
    [
        [["GX010007", "GX020007", "GX030007"], ["GX010008"]],
        [["GOPR0007", "GP010007"], ["GOPR0008", "GP010008"]],
        [["gh010007"], ["gh030007"]],
    ],
)
def test_chapters_are_joined_by_name_in_any_order(tmp_path, expected):
    names = [name for recording in expected for name in recording]
    files = [film(tmp_path / f"{name}.MP4", 50 * n, created=0) for n, name in enumerate(names)]
    assert chapters(files[::-1]) == chapters(files) == expected


def test_other_files_are_joined_where_their_clocks_meet(tmp_path):
    starts = {"clip3": 0, "clip2": 5, "clip1": 11, "clip4": 60}
    files = [film(tmp_path / f"{name}.mp4", 10 * at, created=at) for name, at in starts.items()]
    assert chapters(files) == [["clip3", "clip2", "clip1"], ["clip4"]]
    assert join_chapters(files)[0].times[[50, 100]] == pytest.approx([5, 11], abs=0.5)


def test_a_first_chapter_without_a_fix_is_timed_by_the_second(tmp_path):
    first = film(tmp_path / "GX010007.MP4", 0, [None] * 5, created=7200)
    (recording,) = join_chapters([first, film(tmp_path / "GX020007.MP4", 50, range(5, 10))])
    assert (recording.start, recording.fixes.time[0]) == (NOON, pytest.approx(5))


def test_a_time_that_is_only_the_first_chapters_is_not_believed(tmp_path):
    files = [film(tmp_path / f"GX0{n}0007.mp4", 50 * n, created=0) for n in (1, 3)]
    streams = without_borrowed_starts(join_chapters(files))
    assert [stream.start for stream in streams] == [NOON, None]


def test_a_copy_is_counted_once(tmp_path):
    warnings = []
    files = [film(tmp_path / name, created=0) for name in ("a.mp4", "copy.mp4")]
    assert chapters(files, Progress(warn=warnings.append)) == [["a"]]
    assert "copy.mp4 is the same video as a.mp4" in warnings[0]
