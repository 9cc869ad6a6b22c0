import json
import shutil

import numpy as np
import pytest
from PIL import Image

from streettrees.detection.training import labels
from streettrees.detection.training.examples import read_examples, trunk_classes
from streettrees.errors import UserError
from streettrees.progress import Progress

TRUNK, IGNORE = [20, 10, 40, 90], [100, 0, 200, 50]
COCO = {
    "categories": [{"id": 1, "name": "pole"}, {"id": 2, "name": "Tree trunk"}],
    "images": [{"id": 7, "file_name": "C:\\export\\A.JPG", "width": 400, "height": 200}],
    "annotations": [
        {"image_id": 7, "category_id": 2, "bbox": [40, 20, 40, 160]},
        {"image_id": 7, "category_id": 1, "bbox": [0, 0, 10, 100]},
        {"image_id": 7, "category_id": 2, "bbox": [200, 0, 200, 100], "iscrowd": 1},
    ],
}
CVAT = """<annotations><image id="0" name="a.jpg" width="200" height="100"><tag label="sunny"/>
<box label="trunk" xtl="-10" ytl="40" xbr="70" ybr="60" rotation="90"/>
<polygon label="Ignore" points="100,0;200,20;150,50"/></image></annotations>"""
YOLO = "1 0.15 0.5 0.1 0.8\n0 0.5 0 1 0 1 0.5\n"
CVAT_MASK = """<annotations><image id="0" name="a.jpg" subset="Train" width="200" height="100">
<mask label="trunk" rle="0, 1600" left="20" top="10" width="20" height="80"/>
<ellipse label="ignore" cx="150" cy="25" rx="50" ry="25"/></image></annotations>"""
CVAT_COCO = {
    "categories": [{"id": 1, "name": "trunk"}, {"id": 2, "name": "ignore"}],
    "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
    "annotations": [
        {"image_id": 1, "category_id": kind, "bbox": box, "iscrowd": 1, "attributes": {}}
        for kind, box in [(1, [20, 10, 20, 80]), (2, [100, 0, 100, 50])]
    ],
}
EXPORTS = {
    "cvat masks": {"annotations.xml": CVAT_MASK},
    "cvat's coco masks": {"annotations/instances_Train.json": json.dumps(CVAT_COCO)},
    "cvat's yolo project": {
        "obj.names": "ignore\ntrunk\n",
        "Elm Street.txt": "data/obj_Elm Street_data/a.jpg\r\n",
        "Validation.txt": "",
        "obj_Elm Street_data/a.txt": YOLO,
    },
    "cvat": {"annotations.xml": CVAT},
    "coco": {"annotations/instances.json": json.dumps(COCO)},
    "plain": {"labels.json": json.dumps({"a.jpg": {"trunks": [TRUNK], "ignore": [IGNORE]}})},
    "ultralytics": {"labels/a.txt": YOLO, "data.yaml": "names: {0: ignore, 1: trunk}"},
    "darknet": {
        "obj_train_data/a.txt": "\ufeff" + YOLO.replace("\n", "\r\n\r\n"),
        "obj.names": "ignore\nbaum\n",
        "train.txt": "data/obj_train_data/a.jpg\n",
    },
}


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (200, 100)).save(path)
        else:
            path.write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_boxes(tmp_path, export, zipped):
    pictures = write(tmp_path / "pictures", {"images/a.jpg": None})
    source = write(tmp_path / "export" if zipped else pictures, EXPORTS[export])
    if zipped:
        shutil.make_archive(source, "zip", source)
    (example,) = read_examples(pictures, source.with_suffix(".zip") if zipped else None).values()
    np.testing.assert_allclose(example.trunks, [TRUNK])
    np.testing.assert_allclose(example.ignore, [IGNORE])


def test_namesakes_are_told_apart_by_folder(tmp_path):
    files = {"train/images/a.jpg": None, "valid/images/a.jpg": None}
    write(tmp_path, {**files, "train/labels/a.txt": "", "valid/labels/a.txt": "0 .5 .5 .1 .1"})
    assert [len(example.trunks) for example in read_examples(tmp_path).values()] == [0, 1]


def test_namesakes_in_a_cvat_project_are_told_apart_by_subset(tmp_path):
    treeless = '<image name="a.jpg" subset="Test"/></annotations>'
    export = {"annotations.xml": CVAT_MASK.replace("</annotations>", treeless)}
    write(tmp_path, {"images/Test/a.jpg": None, "images/Train/a.jpg": None, **export})
    assert [len(example.trunks) for example in read_examples(tmp_path).values()] == [0, 1]


def test_an_unlabelled_picture_is_not_taken_for_treeless(tmp_path):
    warnings = []
    write(tmp_path, {"a.jpg": None, "b.jpg": None, "a.txt": "0 .5 .5 .1 .1"})
    assert list(read_examples(tmp_path, None, Progress(warn=warnings.append))) == [
        tmp_path / "a.jpg"
    ]
    assert "left out: 1" in warnings[0]


def test_written_labels_read_back_whatever_the_name(tmp_path):
    name = "Elm & O'Neil é.jpg"
    write(tmp_path, {name: None})
    labels.write_cvat(tmp_path / "out.xml", [(name, (200, 100), np.array([[*TRUNK, 0.9]]))])
    np.testing.assert_allclose(read_examples(tmp_path)[tmp_path / name].trunks, [TRUNK])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no labels"),
        ({"a.txt": "0 30 50 20 80"}, "line 1 has numbers that are not fractions"),
        ({"a.txt": "0 nan .5 .1 .1"}, "coordinate is missing"),
        ({"a.txt": "0 .5 .5 .1 .1\n1 .5 .5 .1 .1"}, "None of the classes"),
        ({"b.txt": ""}, "fit none"),
        ({"a.json": '{"annotations": []}'}, "lacks 'categories'"),
        ({"a.xml": CVAT, "b.xml": CVAT}, "labelled twice"),
        ({"a.xml": CVAT.replace('height="100"', 'height="400"')}, "when upright"),
        ({"a.xml": "<annotations><track/></annotations>"}, "tracks in a video"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, "cannot be read"),
    ],
)
def test_bad_labels_name_their_fault(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read_examples(write(tmp_path, {"a.jpg": None, **files}))


def test_labels_past_the_limit_are_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(labels.MAX_BYTES + 1)
    with pytest.raises(UserError, match="over the limit"):
        labels.read_labels(tmp_path)


def test_trunk_classes_are_found_by_name():
    assert trunk_classes(["tree", "tree_trunk", "ignore"]) == {"tree_trunk"}
    assert trunk_classes(["street light", "Trees"]) == {"Trees"}
