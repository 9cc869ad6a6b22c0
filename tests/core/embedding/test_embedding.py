import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from streettrees.embedding.embed import embed_photos
from streettrees.embedding.encoders import views
from streettrees.embedding.zero_shot import suggest_names
from streettrees.errors import Cancelled, UserError
from streettrees.progress import Progress


def count_new(photos, encoder):
    log = []
    embed_photos(photos, str(encoder), progress=Progress(info=log.append))
    return int(log[0].split("of which ")[1].split()[0])


def test_vectors_match_plain_open_clip(tiny_clip, make_photos):
    photos = make_photos(3, (640, 480))
    model, transform = open_clip.create_model_from_pretrained(f"local-dir:{tiny_clip}")
    pixels = torch.stack([transform(Image.open(photo)) for photo in photos])
    plain = model.eval().encode_image(pixels, normalize=True).detach().numpy()
    assert (embed_photos(photos, str(tiny_clip))[0] * plain).sum(1).min() > 0.999


def test_dinov2_matches_transformers_and_opens_no_connection(dinov2, data, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("went online"))
    photos = [str(path) for path in sorted((data / "tree-photos/images").iterdir())[:3]]
    pictures = [Image.open(photo) for photo in photos]
    pixels = transformers.AutoImageProcessor.from_pretrained(dinov2)(pictures, return_tensors="pt")
    with torch.no_grad():
        plain = transformers.AutoModel.from_pretrained(dinov2)(**pixels).pooler_output
    plain = torch.nn.functional.normalize(plain).numpy()
    assert (embed_photos(photos, "dinov2")[0] * plain).sum(1).min() > 0.99


def test_a_classifiers_folder_gives_the_same_vectors_at_every_load(tmp_path, make_photos):
    small = {"hidden_size": 24, "num_hidden_layers": 1, "intermediate_size": 8, "image_size": 32}
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**small))
    model.save_pretrained(folder := tmp_path / "vit")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    photos = make_photos(1)
    first = embed_photos(photos, str(folder))[0]
    (folder / "README").write_text("Another digest, so that the model is loaded again.")
    assert (embed_photos(photos, str(folder))[0] == first).all()


@pytest.mark.parametrize(
    ("size", "count"), [((9, 16), 1), ((40, 10), 1), ((10, 35), 3), ((5, 99), 4)]
)
def test_a_tall_picture_is_seen_from_top_to_bottom(size, count):
    bands = views(Image.new("RGB", size))
    assert (len(bands), sum(band.height for band in bands)) == (count, size[1])


def test_bad_photos_are_skipped_and_shared_ones_repeated(tiny_clip, make_photos, tmp_path):
    first, second, cut = make_photos(3)
    Path(cut).write_bytes(Path(cut).read_bytes()[:200])
    copy, gone = shutil.copy(cut, str(tmp_path / "copy.png")), str(tmp_path / "gone.jpg")
    vectors, digests, skipped = embed_photos(
        [first, cut, second, gone, first, copy], str(tiny_clip)
    )
    assert (set(skipped), skipped[gone]) == ({cut, copy, gone}, "is missing")
    assert len(vectors) == 3
    assert digests[0] == digests[2] != digests[1]
    assert (vectors[0] == vectors[2]).all()


def test_the_cache_follows_contents_not_names(tiny_clip, make_photos, tmp_path):
    photos = make_photos(3)
    assert [count_new(photos, tiny_clip), count_new(photos, tiny_clip)] == [3, 0]
    photos[0] = shutil.move(photos[0], str(tmp_path / "renamed.png"))
    Image.open(photos[1]).rotate(90).save(photos[1])
    assert count_new(photos, tiny_clip) == 1

    model = shutil.copytree(tiny_clip, tmp_path / "model")
    assert count_new(photos, model) == 0
    weights = load_file(tiny_clip / "open_clip_model.safetensors")
    save_file(
        {**weights, "visual.proj": -weights["visual.proj"]}, model / "open_clip_model.safetensors"
    )
    assert (embed_photos(photos, str(model))[0] == -embed_photos(photos, str(tiny_clip))[0]).all()


def test_a_cancelled_run_resumes(tiny_clip, make_photos):
    def cancel_late(fraction):
        if fraction > 0.5:
            raise Cancelled

    photos = make_photos(32)
    with pytest.raises(Cancelled):
        embed_photos(photos, str(tiny_clip), progress=Progress(cancel_late))
    assert count_new(photos, tiny_clip) == 16


def test_two_runs_share_the_cache(tiny_clip, make_photos):
    photos = make_photos(40)
    with ThreadPoolExecutor() as pool:
        runs = pool.map(embed_photos, [photos, photos[::-1]], [str(tiny_clip)] * 2)
    forwards, backwards = (vectors for vectors, _, _ in runs)
    assert (forwards == backwards[::-1]).all()


def test_a_model_without_weights_is_an_error_and_not_random(tiny_clip, make_photos, tmp_path):
    (folder := tmp_path / "model").mkdir()
    with pytest.raises(UserError, match="is not an encoder"):
        embed_photos(make_photos(1), str(folder))
    shutil.copy(tiny_clip / "open_clip_config.json", folder)
    with pytest.raises(UserError, match="cannot be loaded"):
        embed_photos(make_photos(1), str(folder))


def test_a_cluster_that_loses_a_worker_gives_the_local_result(
    tiny_clip, make_photos, tmp_path, monkeypatch
):
    from distributed import Client, LocalCluster

    photos = make_photos(100)
    local = embed_photos(photos, str(tiny_clip))[0]
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path / "empty"))
    (tmp_path / "streettrees").symlink_to(sys.modules["streettrees"].__path__[0])
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        options = ["--host=127.0.0.1", "--no-dashboard", "--nthreads=1"]
        workers = [subprocess.Popen(start + options, cwd=tmp_path) for _ in range(2)]
        try:
            with Client(address) as client:
                client.wait_for_workers(2)
            lose_one = Progress(lambda fraction: fraction > 0.1 and workers[0].kill())
            assert embed_photos(photos, str(tiny_clip), address, lose_one)[0] == pytest.approx(
                local, abs=1e-6
            )
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_names_need_an_encoder_with_a_text_side(dinov2):
    with pytest.raises(UserError, match="use BioCLIP"):
        suggest_names(np.ones((1, 384)), ["Acer", "Tilia"], "dinov2")
