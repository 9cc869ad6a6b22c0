"""Resumable, checked downloads of one revision of a model from Hugging Face."""

from __future__ import annotations

import shutil
import time
from http import HTTPStatus
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import HfFileMetadata, get_hf_file_metadata, get_session, hf_hub_url

from ..digests import file_digest
from ..errors import UserError
from ..ipc import diagnosis
from ..pretrained import hub
from ..pretrained.hub import Model
from ..progress import SILENT, Progress
from ..storage import replacing

SHA256_DIGITS = 64
WAITS_S = (0, 1, 3, 8)  # before the next try, by the number of fruitless ones


def download(name: str, progress: Progress = SILENT) -> Path:
    """Fetch a model unless it is present, resuming an earlier try."""
    if not hub.is_present(name):
        install(hub.MODELS[name], hub.unfinished_folder(name), hub.folder(name), progress)
    return hub.folder(name)


def install(model: Model, unfinished: Path, finished: Path, progress: Progress) -> None:
    """Gather the model's files in `unfinished`, then rename that to `finished`."""
    finished.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(finished.with_suffix(".lock")):
        if any(finished.glob("*.safetensors")):  # another run got there first
            return
        unfinished.mkdir(exist_ok=True)
        progress.info(f"Downloading {model.title} ({model.megabytes} MB) from {model.repo}.")
        try:
            revision = _revision(model, finished.with_suffix(".revision"))
            for name in model.files:
                url = hf_hub_url(model.repo, name, revision=revision)
                is_config = name.endswith(".json")
                _fetch_patiently(
                    url, unfinished / name, progress.part(0, 0) if is_config else progress
                )
        except (httpx2.HTTPError, OSError) as error:
            cause = diagnosis.cause(repr(error)) or "Check the connection and the proxy."
            raise UserError(
                f"{model.title} could not be downloaded from {model.repo} ({error}). {cause} "
                "Then try again: it will resume."
            ) from error
        for checkpoint in unfinished.glob("*.bin"):
            _to_safetensors(checkpoint)
        shutil.rmtree(finished, ignore_errors=True)
        unfinished.rename(finished)


def _revision(model: Model, record: Path) -> str:
    """The pinned commit, or else the one that was newest at the first download."""
    if model.revision:
        return model.revision
    if not record.exists():
        with replacing(record) as draft:
            draft.write_text(str(_metadata(hf_hub_url(model.repo, model.files[0])).commit_hash))
    return record.read_text()


def _metadata(url: str) -> HfFileMetadata:
    return get_hf_file_metadata(url, token=False)


def _fetch_patiently(url: str, path: Path, progress: Progress) -> None:
    """Resume after a dropped connection, until several tries in a row bring nothing."""
    path.touch()
    fruitless = 0
    while True:
        had = path.stat().st_size
        try:
            return _fetch(url, path, progress)
        except (httpx2.TransportError, httpx2.HTTPStatusError) as error:
            refused = isinstance(error, httpx2.HTTPStatusError) and error.response.is_client_error
            fruitless = 0 if path.stat().st_size > had else fruitless + 1
            if refused or fruitless >= len(WAITS_S):
                raise
            time.sleep(WAITS_S[fruitless])


def _fetch(url: str, path: Path, progress: Progress) -> None:
    """Complete the file at `path`, and check it against the hub's checksum."""
    metadata = _metadata(url)
    size = metadata.size or 0
    if (have := path.stat().st_size) != size or not size:
        headers = {"Range": f"bytes={have}-"} if 0 < have < size else {}
        with get_session().stream("GET", url, headers=headers, timeout=60) as response:
            response.raise_for_status()
            resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
            with path.open("ab" if resumed else "wb") as file:
                for chunk in response.iter_bytes(2**18):
                    file.write(chunk)
                    progress(file.tell() / max(size, file.tell()))
    # The hub tags weights with their SHA-256, and small files with a git id.
    if len(metadata.etag or "") == SHA256_DIGITS and file_digest(path) != metadata.etag:
        path.unlink()
        raise OSError(f"{path.name} arrived damaged")


def _to_safetensors(checkpoint: Path) -> None:
    """BioCLIP is published only as a torch checkpoint: keep its tensors and nothing else."""
    from open_clip.factory import load_state_dict
    from safetensors.torch import save_file

    try:
        tensors = load_state_dict(str(checkpoint), weights_only=True)
    except Exception as error:
        raise UserError(f"{checkpoint} holds more than weights. Choose another model.") from error
    tensors = {key: tensor.contiguous().clone() for key, tensor in tensors.items()}
    save_file(tensors, checkpoint.with_suffix(".safetensors"))
    checkpoint.unlink()
