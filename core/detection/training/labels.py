"""Read trunk labels as annotation tools export them, and write boxes for CVAT to import."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from xml.sax.saxutils import quoteattr  # only writes  # nosec B406

import numpy as np
import yaml
from defusedxml.ElementTree import ParseError, fromstring

from ...errors import UserError

MAX_BYTES = 200_000_000
_SUFFIXES = {".json", ".xml", ".txt", ".names", ".yaml", ".yml"}
_CLASS_LISTS = {"obj.names", "classes.txt"}
_OTHER_TEXTS = {"classes", "train", "val", "valid", "validation", "test", "readme", "license"}
_PICTURE_LIST = re.compile(r"(?i)\s*[^#\n]*\.(jpe?g|png|bmp|webp|tiff?|heic)\s*?(\n|$)")


@dataclass(frozen=True)
class Labels:
    """One picture's boxes and their classes, on a canvas of `size` (None: the picture's pixels)."""

    name: str  # its folders serve only to tell namesakes apart
    size: tuple[float, float] | None
    boxes: list[tuple[str, np.ndarray]]


def read_labels(source: Path) -> list[Labels]:
    """The labels in a file, a folder or a zip: CVAT's XML, COCO or plain JSON, or YOLO."""
    files = _label_files(source)
    for suffix, read in ((".xml", _cvat), (".json", _json), (".txt", _yolo)):
        found = []
        for path in (path for path in files if path.suffix.lower() == suffix):
            try:
                found += read(path, files)
            except (
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                ArithmeticError,
                RecursionError,
                ParseError,
                yaml.YAMLError,
            ) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise UserError(
                    f"The labels in {path} cannot be read: {cause}. Export them again, as UTF-8."
                ) from error
        if found:
            return found
    raise UserError(
        f"{source} holds no labels. Export them as CVAT for images, COCO or YOLO, "
        "and choose that file or folder."
    )


def write_cvat(path: Path, pictures: Iterable[tuple[str, tuple[int, int], np.ndarray]]) -> None:
    """Write each picture's name, size and boxes in the format "CVAT for images 1.1"."""
    lines = ['<?xml version="1.0" encoding="utf-8"?>', "<annotations>", "<version>1.1</version>"]
    for number, (name, (width, height), boxes) in enumerate(pictures):
        lines.append(
            f'<image id="{number}" name={quoteattr(name)} width="{width}" height="{height}">'
        )
        lines += [
            '  <box label="trunk" source="auto" occluded="0" z_order="0" '
            f'xtl="{x0:.1f}" ytl="{y0:.1f}" xbr="{x1:.1f}" ybr="{y1:.1f}"/>'
            for x0, y0, x1, y1 in boxes[:, :4]
        ]
        lines.append("</image>")
    path.write_text("\n".join([*lines, "</annotations>", ""]), encoding="utf-8")


Files = Mapping[PurePosixPath, bytes]


def _label_files(source: Path) -> Files:
    if not source.exists():
        raise UserError(f"The labels {source} do not exist. Check the name.")
    if source.suffix.lower() != ".zip":
        # YOLO has a file for each picture, so any one of them stands for its folder.
        alone = source.is_file() and source.suffix.lower() in (".xml", ".json")
        folder = source if source.is_dir() else source.parent
        paths = [source] if alone else [path for path in folder.rglob("*") if path.is_file()]
        sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}
        return {PurePosixPath(name): (folder / name).read_bytes() for name in _wanted(sizes)}
    try:
        with zipfile.ZipFile(source) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            return {PurePosixPath(name): archive.read(name) for name in _wanted(sizes)}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise UserError(f"{source.name} cannot be unzipped ({error}). Export it again.") from error


def _wanted(sizes: Mapping[str, int]) -> list[str]:
    names = [
        name
        for name in sorted(sizes)
        if PurePosixPath(name).suffix.lower() in _SUFFIXES and "/." not in f"/{name}"
    ]
    if sum(sizes[name] for name in names) > MAX_BYTES:
        raise UserError(f"The labels are over the limit of {MAX_BYTES // 10**6} MB. Use fewer.")
    return names


def _cvat(path: PurePosixPath, files: Files) -> list[Labels]:
    root = fromstring(files[path])
    if root.find("track") is not None:
        raise ValueError("they are tracks in a video, not “CVAT for images”")
    return [
        Labels(
            f"{image.get('subset', '.')}/{image.attrib['name']}",  # a project has a folder for each
            _size(image.attrib),
            [
                (shape.attrib["label"], _cvat_box(shape.attrib))
                for shape in image
                if shape.tag != "tag"
            ],
        )
        for image in root.findall("image")
    ]


def _cvat_box(shape: Mapping[str, str]) -> np.ndarray:
    if "points" in shape:
        return _around(shape["points"].replace(";", ",").split(","))
    if "rle" in shape:  # a mask
        corner, size = _pairs(shape, "left", "top", "width", "height")
        return _around([corner, corner + size])
    if "rx" in shape:  # an ellipse
        middle, radii = _pairs(shape, "cx", "cy", "rx", "ry")
        corners = np.array([middle - radii, middle + radii])
    else:
        corners = _pairs(shape, "xtl", "ytl", "xbr", "ybr")
    turn = np.radians(_numbers(shape.get("rotation", 0)))
    cos, sin = abs(np.cos(turn)), abs(np.sin(turn))
    return _centred(corners.mean(axis=0), np.ptp(corners, axis=0) @ [[cos, sin], [sin, cos]])


def _pairs(shape: Mapping[str, str], *names: str) -> np.ndarray:
    return _numbers([shape[name] for name in names]).reshape(-1, 2)


def _json(path: PurePosixPath, files: Files) -> list[Labels]:
    content = json.loads(files[path])
    if not isinstance(content, dict):
        return []
    if "annotations" in content:
        return _coco(content, subset=path.stem.rpartition("_")[2])  # as in instances_Train.json
    return [
        Labels(
            name,
            None,
            [(kind, _around(box)) for kind in ("trunks", "ignore") for box in entry.get(kind, [])],
        )
        for name, entry in content.items()
        if isinstance(entry, dict) and "trunks" in entry
    ]


def _coco(content: dict[str, Any], subset: str) -> list[Labels]:
    classes = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    pictures = {
        str(image["id"]): Labels(f"{subset}/{image['file_name']}", _size(image), [])
        for image in content["images"]
    }
    for annotation in content["annotations"]:
        corner, size = _numbers(annotation["bbox"]).reshape(2, 2)
        # CVAT, which gives every shape attributes, marks as a crowd whatever was drawn as a mask.
        crowd = int(annotation.get("iscrowd") or 0) and "attributes" not in annotation
        kind = "ignore" if crowd else classes[str(annotation["category_id"])]
        pictures[str(annotation["image_id"])].boxes.append((kind, _around([corner, corner + size])))
    return list(pictures.values())


def _yolo(path: PurePosixPath, files: Files) -> list[Labels]:
    if path.name.lower().split(".")[0] in _OTHER_TEXTS:
        return []
    text = files[path].decode("utf-8-sig")
    if _PICTURE_LIST.match(text):  # of a subset, which may have any name
        return []
    classes, boxes = _yolo_classes(files), []
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        if len(words) < 5:
            raise ValueError(f"line {number} is not a class and four numbers with spaces between")
        values = _numbers(words[1:])
        if ((values < -0.5) | (values > 1.5)).any():
            raise ValueError(f"line {number} has numbers that are not fractions of the picture")
        # A fifth number is a confidence; more are a polygon.
        box = _centred(values[:2], values[2:4]) if len(values) <= 5 else _around(values)
        kind = int(float(words[0]))
        boxes.append((classes.get(kind, str(kind)), box))
    return [Labels(str(path), (1, 1), boxes)]


def _yolo_classes(files: Files) -> dict[int, str]:
    for path, content in files.items():
        if path.name in _CLASS_LISTS:
            return dict(enumerate(content.decode("utf-8-sig").splitlines()))
        if path.suffix in (".yaml", ".yml") and (names := yaml.safe_load(content).get("names")):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(number): str(name) for number, name in pairs}
    return {}


def _numbers(values: Any) -> np.ndarray:
    numbers = np.array(values, float)
    if not (np.abs(numbers) < 1e7).all():
        raise ValueError("a coordinate is missing or far outside any picture")
    return numbers


def _size(image: Mapping[str, Any]) -> tuple[float, float] | None:
    width, height = _numbers([image.get("width", 0), image.get("height", 0)]).tolist()
    return (width, height) if min(width, height) >= 1 else None


def _around(points: Any) -> np.ndarray:
    xy = _numbers(points).reshape(-1, 2)
    return np.concatenate([xy.min(axis=0), xy.max(axis=0)])


def _centred(middle: np.ndarray, size: np.ndarray) -> np.ndarray:
    return _around([middle - size / 2, middle + size / 2])
