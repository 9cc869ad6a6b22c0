"""Downloads, from a small hub on loopback."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file

from scripts.imports import ROOT
from streettrees.embedding import downloads
from streettrees.embedding.embed import embed_photos
from streettrees.errors import Cancelled, UserError
from streettrees.pretrained import hub
from streettrees.progress import Progress

WEIGHTS = bytes(range(256)) * 4096


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files.get(self.path.split("/")[-1])
        if content is None:
            return self.send_error(403)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.resumes else 0
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", self.server.newest)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append((self.path, start))
            self.wfile.write(content[start:][: self.server.drops_after])
        return None

    do_GET = do_HEAD


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"config.json": b"{}", "model.safetensors": WEIGHTS}
        server.newest, server.sent, server.resumes = "a" * 40, [], True
        server.drops_after = None
        address = (
            f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        )
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path / "home"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def cancel_halfway():
    def report(fraction):
        if fraction >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        downloads.download("taxabind", Progress(report))


def test_a_missing_model_names_the_remedy_and_is_not_fetched(server):
    with pytest.raises(UserError, match=r"Set up.*MODELS=bioclip\b"):
        embed_photos([], "bioclip")
    assert not server.sent


@pytest.mark.parametrize("resumes", [True, False])
def test_a_stopped_download_resumes_at_the_recorded_revision(server, resumes):
    cancel_halfway()
    assert not hub.is_present("taxabind")
    server.newest, server.resumes = "b" * 40, resumes
    assert (downloads.download("taxabind") / "model.safetensors").read_bytes() == WEIGHTS
    path = f"/MVRL/ecogeo/resolve/{'a' * 40}/model.safetensors"
    assert server.sent[-1] == (path, resumes * len(WEIGHTS) // 2)
    assert hub.size_on_disk("taxabind") == len(WEIGHTS) + 2
    hub.remove("taxabind")
    assert (hub.is_present("taxabind"), hub.size_on_disk("taxabind")) == (False, 0)


def test_dropped_connections_are_resumed(server):
    server.drops_after = len(WEIGHTS) // 4
    assert (downloads.download("taxabind") / "model.safetensors").read_bytes() == WEIGHTS
    assert len(server.sent) == 1 + 4


def test_a_connection_that_brings_nothing_is_given_up(server, monkeypatch):
    monkeypatch.setattr(downloads, "WAITS_S", (0, 0, 0))
    server.drops_after = 0
    with pytest.raises(UserError, match="could not be downloaded"):
        downloads.download("taxabind")
    assert len(server.sent) == 3


def test_a_socks_proxy_can_be_used():
    httpx2.Client(proxy="socks5h://127.0.0.1:1").close()  # raises without the package for it
    assert "socksio" in (ROOT / "core/requirements.txt").read_text()


def test_a_damaged_download_is_refused_and_then_mended(server):
    cancel_halfway()
    next(hub.folder("taxabind").parent.rglob("*.safetensors")).write_bytes(b"other")
    with pytest.raises(UserError, match="damaged"):
        downloads.download("taxabind")
    assert (downloads.download("taxabind") / "model.safetensors").read_bytes() == WEIGHTS


def test_a_refusal_is_explained(server):
    with pytest.raises(UserError, match=r"(?s)BioCLIP 2 could not be downloaded.*403"):
        downloads.download("bioclip2")


def serve_bioclip(server, tiny_clip, checkpoint):
    torch.save(checkpoint, saved := io.BytesIO())
    server.files = {path.name: path.read_bytes() for path in tiny_clip.iterdir()}
    server.files["open_clip_pytorch_model.bin"] = saved.getvalue()


@pytest.mark.parametrize("name", ["bioclip", "bioclip2"])
def test_bioclip_goes_from_its_pinned_files_to_vectors(server, tiny_clip, make_photos, name):
    serve_bioclip(server, tiny_clip, load_file(tiny_clip / "open_clip_model.safetensors"))
    assert {path.suffix for path in downloads.download(name).iterdir()} == {".json", ".safetensors"}
    assert all(hub.MODELS[name].revision in path for path, _ in server.sent)
    photos = make_photos(2)
    assert (embed_photos(photos, name)[0] == embed_photos(photos, str(tiny_clip))[0]).all()


def test_a_checkpoint_with_more_than_tensors_is_refused(server, tiny_clip):
    serve_bioclip(server, tiny_clip, {"extra": io.StringIO()})
    with pytest.raises(UserError, match="more than weights"):
        downloads.download("bioclip")
    assert not hub.is_present("bioclip")
