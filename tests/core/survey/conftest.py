import pytest

from tests.core.scene import make_scene


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    return make_scene(tmp_path_factory.mktemp("drive"))


@pytest.fixture
def scene_cache(own_cache, scene, monkeypatch):
    """One cache for the tests of the scene, so that its trunks are found once."""
    monkeypatch.setenv("STREET_TREES_CACHE", str(scene.folder / "cache"))
