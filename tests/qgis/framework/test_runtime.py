"""The vision runtime: what happens without it, when it fails, and while it is installed."""

import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from street_trees.processing_provider.runtime import client, installer
from street_trees.processing_provider.runtime.installer import Environment
from streettrees.errors import Cancelled, UserError
from streettrees.ipc import exchange, processes
from streettrees.progress import SILENT, Progress

SLOW = "diversity.paper.linear_probe.linear_probe"


def slow_arguments():
    rng = np.random.default_rng(0)
    vectors, xy = rng.random((20_000, 128), np.float32), rng.uniform(0, 5000, (20_000, 2))
    return {"vectors": vectors, "xy": xy, "true": rng.integers(50, size=20_000)}


def children():
    tasks = Path("/proc/self/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def no_runtime(tmp_path, monkeypatch):
    home = tmp_path / "l'été à la mer"
    monkeypatch.setenv("STREET_TREES_HOME", str(home))
    monkeypatch.delenv("STREET_TREES_PYTHON", raising=False)
    return home


def test_without_the_runtime_tools_say_what_to_click(no_runtime):
    tools = QgsApplication.processingRegistry().providerById("streettrees").algorithms()
    able = {tool.name(): tool.canExecute() for tool in tools}
    assert able["counttrees"] == (False, client.MISSING)
    assert all(able[name][0] for name in ("kdr", "moransi", "densityindex", "setup", "report"))


def test_a_python_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setenv("STREET_TREES_PYTHON", "/no/such/python")
    with pytest.raises(UserError, match="no Python at /no/such/python"):
        client.call("compute.device.describe", {}, SILENT)


def test_qgis_variables_do_not_reach_the_runtime(monkeypatch):
    for name in ("PYTHONHOME", "PROJ_DATA", "GDAL_DATA", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, "/qgis")
    assert "/qgis" not in processes.clean_environment().values()


@on_linux
def test_cancel_ends_the_child():
    def cancel_once_working(fraction):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        client.call(SLOW, slow_arguments(), Progress(cancel_once_working))
    assert children() == []


@on_linux
def test_a_killed_runtime_is_reported():
    def kill(_):
        for pid in children():
            os.kill(pid, signal.SIGKILL)

    with pytest.raises(UserError, match=r"stopped unexpectedly \(exit code -9\)"):
        client.call(SLOW, slow_arguments(), Progress(kill))
    assert children() == []


def test_the_runtime_ends_when_qgis_does(tmp_path):
    exchange.save(slow_arguments(), tmp_path / "arguments.json")
    command = [client.python(), "-P", client.ROOT / "core/ipc/worker.py", SLOW, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=processes.clean_environment(), **pipes) as worker:
        assert worker.stdout.readline().startswith(b'["')
        worker.stdin.close()  # as the system does when QGIS is killed
        assert worker.wait() == 1
    assert not (tmp_path / "result.json").exists()


def test_a_half_finished_or_outdated_install_repairs_itself(no_runtime, tmp_path):
    requirements = tmp_path / "requirements.txt"
    requirements.write_text("defusedxml==0.7.1\n")
    environment = Environment(no_runtime / "env", [requirements])

    def cancel_midway(fraction):
        if fraction >= 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        environment.build(Progress(cancel_midway))
    assert environment.python.exists()
    assert not environment.is_ready()

    environment.build(SILENT)
    assert environment.is_ready()
    check = [environment.python, "-c", "import defusedxml"]
    assert subprocess.call(check, env=processes.clean_environment()) == 0
    requirements.write_text("defusedxml==0.7.0\n")
    assert not environment.is_ready()


def test_downloads_go_through_the_proxy_set_in_qgis(tmp_path):
    seen = []

    class Refuser(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append(self.headers["Proxy-Authorization"])
            self.send_error(403)

    installer.uv(["--version"], SILENT)
    server = HTTPServer(("127.0.0.1", 0), Refuser)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    manager = QgsNetworkAccessManager.instance()
    kind = QNetworkProxy.ProxyType.HttpProxy
    proxy = QNetworkProxy(kind, "127.0.0.1", server.server_port, "me", "a@b")
    manager.setFallbackProxyAndExcludes(proxy, [], [])
    install = ["pip", "install", "--no-cache", "--python", sys.executable, "--target", tmp_path]
    try:
        with pytest.raises(UserError, match="The proxy refused"):
            installer.uv([*install, "--default-index", "https://127.0.0.1:1", "six"], SILENT)
    finally:
        manager.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
        server.shutdown()
    assert set(seen) == {"Basic bWU6YUBi"}


def test_set_up_removes_only_what_was_asked(run, no_runtime):
    for path in ("models/dinov2/m.safetensors", "models/bioclip/m.safetensors", "runtime/env/x"):
        (no_runtime / path).parent.mkdir(parents=True)
        (no_runtime / path).touch()
    run("setup", ACTION="remove-models", MODELS=["bioclip"])
    assert [path.name for path in (no_runtime / "models").iterdir()] == ["dinov2"]
    run("setup", ACTION="remove-runtime")
    assert [path.name for path in no_runtime.iterdir()] == ["models"]
