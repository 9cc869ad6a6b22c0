"""Find pictures and read them, upright and as RGB, whatever the camera or editor saved."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.Image import open as open_image

from ..errors import UserError
from ..photos.paths import list_pictures
from ..progress import SILENT, Progress
from .photo_tags import PhotoTags, read_tags

T = TypeVar("T")
MAX_PIXELS = 250_000_000  # phones reach 200 megapixels
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP")
# By EXIF orientation. Pillow's exif_transpose also rewrites the EXIF, and fails on any odd tag.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,  # with IMREAD_COLOR_RGB, these only set the size
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
}

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


class UnreadablePicture(UserError):
    """One picture is missing, broken or too large. A job with many may skip it."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"The picture {self.path} {self.reason}."


def read_picture(path: Path, short_side: int | None = None) -> Image.Image:
    """The upright RGB picture, with white behind its transparent parts.

    With `short_side` it is reduced where that is cheap, but to no less than that many pixels.
    """
    with _opened(path) as picture:
        if short_side:
            picture.draft("RGB", (short_side, short_side))  # JPEG decodes straight to 1/8 size
        picture.load()
        turn = TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
        rgb = _as_rgb(picture)
    rgb = rgb.reduce(max(1, min(rgb.size) // short_side)) if short_side else rgb
    return rgb if turn is None else rgb.transpose(turn)


def read_pixels(path: Path, short_side: int) -> np.ndarray:
    """As `read_picture`, in an array. OpenCV spares a large JPEG three of Pillow's copies."""
    with _opened(path) as picture:
        shrink = min(picture.size) // short_side
        if picture.format in ("JPEG", "MPO") and shrink < 16:
            reduction = next((flag for by, flag in _REDUCTIONS.items() if shrink >= by), 0)
            rgb = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | reduction)
            if rgb is not None:
                return rgb
    return np.array(read_picture(path, short_side))


def upright_size(path: Path) -> tuple[int, int]:
    """The width and height of the full, upright picture."""
    with _opened(path) as picture:
        return _upright_size(picture)


def read_photo_tags(path: Path) -> PhotoTags:
    """What a photo says of itself, without decoding it."""
    with _opened(path) as picture:
        return read_tags(picture, _upright_size(picture))


def read_position(path: Path) -> tuple[float, float] | None:
    """The longitude and latitude in EXIF or XMP. None if absent, or if it lacks its hemispheres."""
    tags = read_photo_tags(path)
    return (tags.lon, tags.lat) if np.isfinite(tags.lon) else None


def locate_pictures(
    folder: Path, progress: Progress = SILENT
) -> tuple[dict[str, tuple[float, float]], dict[str, str]]:
    """The longitude and latitude of a folder's geotagged pictures, and why others have none."""

    def position(path: Path) -> tuple[float, float]:
        if lonlat := read_position(path):
            return lonlat
        raise UnreadablePicture(path, "has no coordinates")

    return sift(position, [str(path) for path in list_pictures(folder)], progress)


def sift(
    read: Callable[[Path], T], photos: Sequence[str], progress: Progress = SILENT
) -> tuple[dict[str, T], dict[str, str]]:
    """Read photos in parallel: the results, in order, and the reason for each that was skipped."""
    results, skipped = {}, {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        futures = [pool.submit(read, Path(photo)) for photo in photos]
        for photo, future in zip(progress.each(photos), futures):
            try:
                results[photo] = future.result()
            except UnreadablePicture as error:
                skipped[photo] = error.reason
    return results, skipped


def _upright_size(picture: Image.Image) -> tuple[int, int]:
    # Pillow's TIFF reader already reports the upright size.
    on_its_side = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return picture.size[::-1] if on_its_side and picture.format != "TIFF" else picture.size


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Open a picture; whatever goes wrong in decoding it becomes `UnreadablePicture`."""
    try:
        with open_image(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except FileNotFoundError as error:
        raise UnreadablePicture(path, "is missing") from error
    except Image.DecompressionBombError as error:
        raise UnreadablePicture(path, f"has over {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadablePicture(path, "is not a JPEG, PNG, WebP or HEIC picture") from error
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise UnreadablePicture(path, f"cannot be read ({error})") from error
