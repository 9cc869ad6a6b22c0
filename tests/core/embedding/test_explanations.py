import pytest
import torch
import transformers
from PIL import Image

from streettrees.embedding.encoders import load_encoder
from streettrees.embedding.explanations import write_contact_sheets, write_overlays
from streettrees.embedding.gradcam import grad_cam


def test_grad_cam_finds_a_tree_in_the_corner_of_a_blank_picture(dinov2, data):
    encoder = load_encoder(dinov2, torch.float32)
    tree = encoder.read(data / "tree-photos/images/acer-platanoides-form-01.jpg")
    picture = torch.zeros_like(tree)
    picture[..., 112:, :112] = tree[..., ::2, ::2]
    heat = grad_cam(encoder, picture)
    assert heat[8:, :8].sum() > 0.9 * heat.sum() > 0


def test_overlays_show_every_view_of_a_tall_photo(tiny_clip, make_photos, tmp_path):
    photos = ["gone.jpg", *make_photos(4, (40, 120))]
    written, skipped = write_overlays(photos, str(tiny_clip), 3, tmp_path / "out")
    assert (list(written), skipped) == ([photos[2], photos[4]], {"gone.jpg": "is missing"})
    assert Image.open(written[photos[2]]).size == (2 * 32, 3 * 32)


def test_a_convolutional_network_is_explained_too(make_photos, tmp_path):
    small = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    transformers.ResNetModel(small).save_pretrained(folder := tmp_path / "resnet")
    transformers.ConvNextImageProcessor(size={"shortest_edge": 32}).save_pretrained(folder)
    encoder = load_encoder(folder, torch.float32)
    assert grad_cam(encoder, encoder.read(make_photos(1)[0])).shape == (8, 8)


def test_each_taxon_gets_a_sheet_of_its_own_photos(tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (50, 50), colour).save(tmp_path / f"{colour}.png")
    photos = [str(tmp_path / f"{name}.png") for name in ("red", "blue", "blue", "red", "gone")]
    taxa = ["../Acer 'x'", "Tilia", "Tilia", None, "Ulmus"]
    written, skipped = write_contact_sheets(photos, taxa, tmp_path / "out")
    assert [path.name for path in written.values()] == [
        "taxon-001-Tilia.jpg",
        "taxon-002-Acer-x.jpg",
    ]
    assert Image.open(written["Tilia"]).getpixel((100, 140)) == pytest.approx((0, 0, 255), abs=3)
    assert list(skipped) == photos[-1:]
