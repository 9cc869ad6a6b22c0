"""Nothing leaves the machine. strace also sees what compiled libraries send."""

import os
import shutil
import subprocess

import pytest

from scripts.qgis_process import QgisProcess


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_whole_survey_opens_no_network_connection(rendered, tmp_path):
    variables = {**os.environ, **QgisProcess(tmp_path / "profile").environment}
    variables.pop("CI", None)  # libraries keep quiet in CI
    log = tmp_path / "calls"
    command = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,execve", "-o", log]
    command += ["qgis_process", "run", "streettrees:drivetoeverything", "--"]
    command += [f"VIDEOS={rendered.video}", f"GPS={rendered.gpx}"]
    subprocess.run(command, env=variables, check=True)
    assert '"-P"' in log.read_text()  # the runtime was watched
    assert "AF_INET" not in log.read_text()
