import subprocess

import pytest

from benchmarks.detector import first_detector


@pytest.fixture(scope="session")
def old_detector(tmp_path_factory):
    """The file that 0.2.0 shipped, in the first format."""
    try:
        return first_detector(tmp_path_factory.mktemp("old"))
    except subprocess.CalledProcessError:
        pytest.skip("needs the repository's history")
