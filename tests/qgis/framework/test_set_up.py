"""What Set up chooses and refuses on each kind of computer."""

import shutil
import subprocess
import sys

import pytest
from qgis.core import QgsApplication, QgsProcessingException

from scripts.imports import ROOT
from street_trees.processing_provider.runtime import calls, client, installer
from street_trees.processing_provider.runtime.system import System
from streettrees.errors import UserError
from streettrees.pretrained.model_folders import DEFAULT_ENCODER
from streettrees.progress import SILENT


@pytest.fixture
def uv_calls(tmp_path, monkeypatch):
    """An empty home, and a uv that only notes what it is asked and makes the Python's file."""
    monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path))
    monkeypatch.delenv("STREET_TREES_PYTHON", raising=False)
    asked = []

    def uv(arguments, progress, **_):
        asked.append(" ".join(map(str, arguments)))
        client.own().python.parent.mkdir(parents=True, exist_ok=True)
        client.own().python.touch()

    monkeypatch.setattr(installer, "uv", uv)
    monkeypatch.setattr(calls, "self_test", lambda progress: "CPU")
    return asked


def pretend(monkeypatch, system):
    monkeypatch.setattr(System, "here", lambda: system)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (System("darwin", is_arm=False, kernel=24), "Apple silicon"),
        (System("darwin", is_arm=True, kernel=22), "macOS 14"),
        (System("win32", is_arm=False, has_redistributable=False), "Visual C"),
        (System("linux", is_arm=True, has_compiler=False), "C compiler"),
    ],
)
def test_what_cannot_work_is_refused_before_a_download(run, uv_calls, monkeypatch, system, message):
    pretend(monkeypatch, system)
    with pytest.raises(QgsProcessingException, match=message):
        run("setup", MODELS=[])
    assert uv_calls == []


@pytest.mark.parametrize(
    ("system", "ending"),
    [
        (System("win32", False), "--torch-backend cpu"),  # Intel graphics, or none
        (System("win32", False, cuda_capability=6.1), "--torch-backend cpu"),  # GTX 1060
        (System("win32", False, cuda_capability=8.6), "--torch-backend auto"),
        (System("darwin", True, kernel=23), "requirements.txt"),
    ],
)
def test_the_pytorch_build_suits_the_card(run, uv_calls, monkeypatch, system, ending):
    pretend(monkeypatch, system)
    run("setup", MODELS=[])
    assert uv_calls[-1].endswith(ending)


def test_another_pytorch_build_is_installed_when_asked_for(run, uv_calls, monkeypatch):
    pretend(monkeypatch, System("win32", False, cuda_capability=8.6))
    for build in ("auto", "auto", "cpu", "cpu", "auto"):
        run("setup", MODELS=[], TORCH=build)
    assert [call.split()[-1] for call in uv_calls if "install" in call] == ["auto", "cpu"]


def test_a_runtime_that_does_not_run_is_rebuilt_once_and_not_called_ready(
    run, uv_calls, monkeypatch
):
    run("setup", MODELS=[])

    def fail(progress):
        raise UserError("DLL load failed")

    monkeypatch.setattr(calls, "self_test", fail)
    with pytest.raises(QgsProcessingException, match="DLL load failed"):
        run("setup", MODELS=[])
    assert (sum(call.startswith("venv") for call in uv_calls), client.python()) == (2, None)


def test_a_python_whose_link_onedrive_blocked_is_used_by_its_path(uv_calls, monkeypatch):
    unpacked = installer.workshop() / "python/cpython-3.13.1-windows-x86_64-none/python.exe"
    noting = installer.uv

    def uv(arguments, progress, **variables):
        if installer.PYTHONS in arguments:
            unpacked.parent.mkdir(parents=True)
            unpacked.touch()
            raise UserError("Failed to create Python minor version link directory (os error 448)")
        noting(arguments, progress, **variables)

    monkeypatch.setattr(installer, "uv", uv)
    client.own().build(SILENT)
    assert uv_calls[0].endswith(str(unpacked))
    assert client.own().is_ready()


def test_a_disk_without_room_is_refused(run, uv_calls, monkeypatch):
    nearly_full = shutil.disk_usage(ROOT)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(QgsProcessingException, match=r"where 1\.0 GB are free"):
        run("setup", MODELS=[])


def test_a_python_without_the_packages_fails_the_self_test(run, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path))
    monkeypatch.setenv("STREET_TREES_PYTHON", str(tmp_path / "bare/bin/python"))
    with pytest.raises(QgsProcessingException, match="numpy"):
        run("setup", MODELS=[])


def test_the_default_install_serves_the_default_of_every_tool_and_model():
    provider = QgsApplication.processingRegistry().providerById("streettrees")
    installed = provider.algorithm("setup").parameterDefinition("MODELS").defaultValue()
    encoders = [tool.parameterDefinition("ENCODER") for tool in provider.algorithms()]
    defaults = {parameter.defaultValue() for parameter in encoders if parameter}
    assert defaults
    assert defaults - {None, "", "automatic"} | {DEFAULT_ENCODER} <= set(installed)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("platform", ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"])
def test_every_pin_has_a_wheel(platform, python, tmp_path):
    target = ["--python", sys.executable, "--python-platform", platform, "--python-version", python]
    files = [ROOT / "core/requirements.txt", "--output-file", tmp_path / "resolved.txt"]
    resolve = ["pip", "compile", "--only-binary=:all:", *target, *files]
    installer.uv(resolve, SILENT, MACOSX_DEPLOYMENT_TARGET="14.0")
    assert "torch==" in (tmp_path / "resolved.txt").read_text()
