"""Sorting 100,000 geotagged photos into sequences, against reading their EXIF with Pillow alone.

The photos are tiny, with as many tags as a 360° camera writes; only their heads are ever read.
"""

from __future__ import annotations

import io
import resource
import struct
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from streettrees.survey.inputs.photos.streams import open_folder

from .harness import print_table, seconds

PHOTOS, A_SEQUENCE = 100_000, 500
MARK = 123_457  # stands for the latitude's seconds in the template


def template() -> bytes:
    tags = Image.Exif()
    tags.update({Base.Make: "Maker", Base.Model: "One", Base.Artist: "Ana", Base.Orientation: 1})
    exif = {Base.DateTimeOriginal: "2024:06:01 12:00:00", Base.MakerNote: bytes(2000)}
    tags.get_ifd(IFD.Exif).update({**exif, **dict.fromkeys(range(41985, 41995), 1)})
    tags.get_ifd(IFD.Exif).update(dict.fromkeys([*range(37377, 37387), 33434, 33437, 41493], 2))
    place = {1: "N", 2: (49, 0, MARK), 3: "E", 4: (8, 0, 0), 6: 90, 7: (12, 0, 0), 13: 9}
    tags.get_ifd(IFD.GPSInfo).update({**place, GPS.GPSImgDirection: 0})
    others = "".join(f"<GPano:Other{n}>0</GPano:Other{n}>" for n in range(20))
    xmp = f"<GPano:ProjectionType>equirectangular</GPano:ProjectionType>{others}"
    file = io.BytesIO()
    Image.new("RGB", (16, 8)).save(file, "JPEG", exif=tags, xmp=xmp.encode())
    return file.getvalue()


def write_photos(folder: Path, count: int) -> None:
    """Each a second and 5 m after the last."""
    photo = template()
    for number in range(count):
        sequence, step = divmod(number, A_SEQUENCE)
        time = f"{sequence % 28 + 1:02} {sequence // 28 % 24:02}:{step // 60:02}:{step % 60:02}"
        own = photo.replace(b"01 12:00:00", time.encode())
        own = own.replace(struct.pack(">II", MARK, 1), struct.pack(">II", 16 * number, 100))
        (folder / str(sequence)).mkdir(exist_ok=True)
        (folder / str(sequence) / f"{step}.jpg").write_bytes(own)


def pillow_alone(paths: list[Path]) -> None:
    for path in paths:
        with Image.open(path) as picture:
            tags = picture.getexif()
            tags.get_ifd(IFD.Exif), tags.get_ifd(IFD.GPSInfo)


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else PHOTOS
    with tempfile.TemporaryDirectory() as name:
        folder, streams = Path(name), []
        write_photos(folder, count)
        ours = seconds(lambda: streams.extend(open_folder(folder)[0]))
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        tenth = list(folder.glob("*/*0.jpg"))
        pillow = seconds(lambda: pillow_alone(tenth)) * count / len(tenth)
    print_table(
        ["Photos", "Sequences", "Seconds", "Peak MB", "Seconds for Pillow alone, from a tenth"],
        [[sum(len(stream.times) for stream in streams), len(streams), ours, peak_mb, pillow]],
    )


if __name__ == "__main__":
    main()
