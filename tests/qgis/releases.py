"""What earlier releases wrote: `tests/stored` has a folder from each."""

import shutil
import subprocess

import pytest

from scripts.imports import ROOT


def stored_by(version, folder):
    return shutil.copytree(ROOT / "tests/stored" / version, folder / version)


def released_file(revision_and_path, copy):
    show = ["git", "show", revision_and_path]
    done = subprocess.run(show, cwd=ROOT, capture_output=True, check=False)
    if done.returncode:
        pytest.skip("needs the repository's history")
    copy.write_bytes(done.stdout)
