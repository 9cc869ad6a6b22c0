"""The `setup` tool."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QLockFile

from ..core import storage
from ..core.errors import UserError
from ..core.pretrained import hub
from ..core.pretrained.model_folders import DEFAULT_ENCODER
from ..processing_provider import parameters as p
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls, client
from ..processing_provider.runtime.installer import workshop
from ..processing_provider.tool import Group, Tool


class SetUp(Tool):
    ID = "setup"
    TITLE = tr("Set up")
    GROUP = Group.SETUP
    PAGE = "install"
    TAGS = tr("install,update,remove,download,runtime,model,pytorch,offline,cache")
    HELP = tr(
        """Installs the vision runtime and the chosen models, ready for offline use.

        The imagery and photo tools need the runtime: a separate Python with PyTorch, which leaves
        QGIS's own Python alone. It takes 2 to 6 GB. Counting trees needs nothing more. The ticked
        model serves diversity from photos; the paper's method needs BioCLIP and TaxaBind too.

        Run the tool again to add a model, to update the runtime after a plugin upgrade, or to
        finish an interrupted install."""
    )

    def declare(self) -> list[Any]:
        sizes = (f"{name} ({model.megabytes} MB)" for name, model in hub.MODELS.items())
        return [
            p.choices(
                "MODELS",
                tr("Models"),
                hub.MODELS,
                [DEFAULT_ENCODER],
                help=tr(
                    "Photo encoders, and the diversity paper's location encoder: {sizes}."
                ).format(sizes=", ".join(sizes)),
            ),
            p.choice(
                "ACTION",
                tr("Action"),
                ["install", "remove-models", "remove-runtime", "clear-cache"],
                help=tr(
                    "The cache holds detections and embeddings, so that reruns are quick, and "
                    "the pictures of trees that were counted into temporary layers."
                ),
            ),
            p.choice(
                "TORCH",
                tr("PyTorch build"),
                ["auto", "cpu", "standard"],
                help=tr(
                    "auto takes a CUDA build for a recent NVIDIA card, and else the small one for "
                    "the CPU. standard comes from the "
                    "default package index, for networks that reach no other."
                ),
                advanced=True,
            ),
            p.file(
                "BASE_PYTHON",
                tr("Python to build on"),
                help=tr("Version 3.11 to 3.13. By default one is found or downloaded."),
                optional=True,
                advanced=True,
            ),
            p.text_output("PYTHON", tr("The runtime's Python")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        storage.home().mkdir(parents=True, exist_ok=True)
        lock = QLockFile(str(storage.home() / "setup.lock"))
        lock.setStaleLockTime(0)  # stale only once its process is gone
        if not lock.tryLock(0):
            job.progress.info(tr("Waiting for another run of Set up to finish."))
            while not lock.tryLock(200):
                if lock.error() != QLockFile.LockError.LockFailedError:
                    raise UserError(tr("Could not write in {path}.").format(path=storage.home()))
                job.progress(0)
        job.cleanup.callback(lock.unlock)

        if job["ACTION"] == "install":
            _install_runtime(job)
            _install_models(job)
        elif job["ACTION"] == "remove-models":
            for name in job["MODELS"]:
                hub.remove(name)
        elif job["ACTION"] == "remove-runtime":
            client.own().forget()
            _remove(workshop())
        else:
            _remove(storage.cache_root())
        return {"PYTHON": str(client.python() or "")}


def _install_runtime(job: Job) -> None:
    """Build it if it is missing, outdated, of another PyTorch or broken; then try it."""
    own, progress = client.own(), job.progress.part(0, 0.7)
    is_ours = not client.chosen_python()
    is_new = is_ours and not (own.is_ready() and own.has_torch(job["TORCH"]))
    if is_new:
        own.build(progress, job["BASE_PYTHON"], job["TORCH"])
    client.device_note().unlink(missing_ok=True)
    progress.info(tr("Trying the vision runtime."))
    try:
        device = calls.self_test(progress=progress.part(1, 1))
    except UserError:
        if not is_ours:
            raise
        own.forget()
        if is_new:
            raise
        _install_runtime(job)
        return
    client.device_note().write_text(device, encoding="utf-8")
    progress.info(tr("Training and optional models will run on: {device}.").format(device=device))


def _install_models(job: Job) -> None:
    failures = []
    missing = [name for name in job["MODELS"] if not hub.is_present(name)]
    for done, name in enumerate(missing):
        share = job.progress.part(0.7, 1).part(done / len(missing), (done + 1) / len(missing))
        try:
            calls.download(name=name, progress=share)
        except UserError as error:
            failures.append(str(error))
    if failures:
        raise UserError("\n".join([*failures, tr("Everything else is installed.")]))
    job.progress.info(tr("Street Trees is ready."))


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
