"""The runtime's client. These need no QGIS, and run under Windows Python too."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from streettrees.errors import Cancelled, UserError
from streettrees.ipc import client, diagnosis, processes
from streettrees.media.encoding import write_video
from streettrees.progress import SILENT

PYTHON = Path(sys.executable)
GRANDCHILD = """
import pathlib, sys, time
for _ in range(600):
    pathlib.Path(sys.argv[1]).write_text(str(time.time()))
    print(flush=True)
    time.sleep(0.05)
"""


def test_the_runtime_runs_its_self_test():
    pytest.importorskip("torch")
    assert "float" in client.call(PYTHON, "self_test.run.self_test", {}, SILENT)


def test_a_result_comes_back_with_its_arrays(tmp_path):
    write_video(tmp_path / "grey.mp4", np.full((4, 90, 160, 3), 128, np.uint8), 10)
    video = client.call(PYTHON, "media.video.open_video", {"path": tmp_path / "grey.mp4"}, SILENT)
    assert (video.path, video.times.round(2).tolist()) == (
        tmp_path / "grey.mp4",
        [0, 0.1, 0.2, 0.3],
    )


def test_a_users_error_arrives_with_its_accents(tmp_path):
    with pytest.raises(UserError, match="l'été"):
        client.call(PYTHON, "media.video.open_video", {"path": tmp_path / "l'été.mp4"}, SILENT)


def test_a_cancel_ends_the_childs_own_children(tmp_path):
    heartbeat = tmp_path / "heartbeat"
    parent = "import subprocess, sys; subprocess.call([sys.executable, '-c', *sys.argv[1:]])"
    command = [sys.executable, "-c", parent, GRANDCHILD, str(heartbeat)]

    def cancel(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        processes.run(command, dict(os.environ), cancel, lambda: None)
    time.sleep(0.3)
    last = heartbeat.read_text()
    time.sleep(0.5)
    assert heartbeat.read_text() == last


def test_the_certificates_of_qgis_give_way_to_the_systems(tmp_path, monkeypatch):
    monkeypatch.setenv("OSGEO4W_ROOT", str(tmp_path / "OSGeo4W"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "OSGeo4W/bin/curl-ca-bundle.crt"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "OSGeo4W/apps/openssl/certs"))
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "city/proxy.crt"))
    kept = processes.clean_environment()
    assert {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE"} & set(kept) == {"CURL_CA_BUNDLE"}


@pytest.mark.parametrize(
    ("code", "log", "cause"),
    [
        (1, "ImportError: DLL load failed while importing onnxruntime_pybind11_state", "Visual C"),
        (1, 'OSError: [WinError 126] Error loading "c10.dll" or one of its', "Visual C"),
        (1, "ImportError: Using SOCKS proxy, but the 'socksio' package is not", "SOCKS proxy"),
        (2, "Failed to fetch\n Caused by: invalid peer certificate: UnknownIssuer", "not trusted"),
        (2, "Failed to fetch\n Caused by: tunnel error: proxy authentication required", "login"),
        (1, "CUDA error: no kernel image is available for execution", "graphics card"),
        (1, "numpy._core._exceptions._ArrayMemoryError: Unable to allocate", "out of memory"),
        (-9, "", "out of memory"),
    ],
)
def test_a_failure_is_given_its_true_cause(code, log, cause):
    assert cause in diagnosis.of_crash(code, log).splitlines()[0]


def test_an_unknown_failure_is_given_no_cause():
    assert diagnosis.of_crash(3, "ZeroDivisionError").splitlines() == [
        "The vision runtime stopped unexpectedly (exit code 3).",
        "ZeroDivisionError",
    ]
