import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.numpy import load_file

from scripts.imports import ROOT
from streettrees.compute.onnx_runtime import onnxruntime
from streettrees.embedding.embed import embed_photos
from streettrees.embedding.explanations import write_overlays
from streettrees.embedding.vit_onnx import build


@pytest.mark.parametrize("size", [(56, 42), (28, 98)])
def test_the_graph_gives_the_tokens_of_transformers(size, tmp_path):
    torch.manual_seed(0)
    shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Dinov2WithRegistersConfig(**shape, patch_size=14, image_size=112)
    model = transformers.Dinov2WithRegistersModel(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.05 * torch.randn_like(weight)
    pixels = torch.randn(1, 3, *size)
    model.save_pretrained(tmp_path)
    graph = build(load_file(tmp_path / "model.safetensors"))
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    ours = torch.tensor(session.run(None, {"pixels": pixels.numpy()})[0])
    assert torch.cosine_similarity(ours, model(pixels).last_hidden_state[:, 5:], -1).min() > 0.998


def test_the_vector_is_the_trees_and_a_photo_without_one_is_skipped(
    default_encoder, data, tmp_path
):
    first, second = sorted((data / "tree-photos/images").glob("*-form-01.jpg"))[:2]
    street = Image.open(data / "drives/lund/01.jpg").resize((600, 800))
    street.crop((0, 500, 600, 800)).save(tmp_path / "road.png")
    for name, tree in (("a", first), ("b", second)):
        Image.open(tree).resize((600, 800)).save(tmp_path / f"{name}.png")
        street.paste(Image.open(tree).resize((300, 400)), (150, 150))
        street.save(tmp_path / f"{name}-in-street.png")
    photos = [str(path) for path in sorted(tmp_path.glob("*.png"))]
    (a_in_street, a, b_in_street, _), _, skipped = embed_photos(photos, "dinov2-tree")
    assert skipped == {photos[-1]: "shows no tree"}
    assert a_in_street @ a > a_in_street @ b_in_street

    overlay = write_overlays(photos[:1], "dinov2-tree", 1, tmp_path / "out")[0][photos[0]]
    red = np.asarray(Image.open(overlay), float)[:, 154:, 0]
    assert red[40:120, 40:110].mean() > red[170:].mean() + 50


def test_embedding_loads_no_pytorch(default_encoder, make_photos):
    script = (
        "import sys, benchmarks; from streettrees.embedding.embed import embed_photos; "
        "print(embed_photos(sys.argv[1:], 'dinov2-tree')[2], 'torch' in sys.modules)"
    )
    (photo,) = make_photos(1)
    Image.new("RGB", (400, 3), "grey").save(photo)
    printed = subprocess.check_output([sys.executable, "-c", script, photo], cwd=ROOT, text=True)
    assert printed.endswith("'shows no tree'} False\n")
