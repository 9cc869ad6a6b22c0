import pytest

from streettrees.errors import UserError
from streettrees.photos.paths import list_pictures, resolve_photos


def test_listing_takes_subfolders_and_capitals_but_no_hidden_files(tmp_path):
    for name in ["B.HEIC", "day/a.jpeg", "._B.HEIC", ".thumbnails/c.png", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_pictures(tmp_path) == [tmp_path / "B.HEIC", tmp_path / "day/a.jpeg"]
    with pytest.raises(UserError, match="does not exist"):
        list_pictures(tmp_path / "elsewhere")


@pytest.fixture
def photo(tmp_path):
    (path := tmp_path / "Day 1" / "Érable.JPG").parent.mkdir()
    path.touch()
    return path


@pytest.mark.parametrize(
    "text",
    [
        "Day 1/Érable.JPG",
        "./Day 1/Érable.JPG ",
        r"day 1\érable.jpg",
        r'"C:\Users\Ana\Day 1\Érable.JPG"',
        "file:///D:/survey/Day%201/%C3%89rable.JPG",
        "file://{photo}",
        "/moved/since/Day 1/Érable.JPG",
        "{photo}",
    ],
)
def test_a_photo_is_found_however_its_path_is_written(photo, tmp_path, text):
    folders = [tmp_path / "elsewhere", tmp_path]
    assert resolve_photos([text.format(photo=photo), " "], folders) == [str(photo), ""]


def test_a_namesake_never_stands_in_for_a_missing_photo(photo, tmp_path):
    texts = ["Day 2/Érable.JPG", str(tmp_path / "Érable.JPG"), "C:/a/Érable.JPG", "C:/b/Érable.JPG"]
    assert str(photo) not in resolve_photos(texts, [photo.parent])


@pytest.mark.parametrize("text", ["x" * 5000, "a\0b", "Day 1/Érable.JPG/x", "C:", "/", "file:"])
def test_text_that_is_no_path_is_just_not_found(photo, tmp_path, text):
    assert resolve_photos([text], [tmp_path]) != [str(photo)]
