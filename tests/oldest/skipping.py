"""A pytest plugin that skips what needs the vision runtime's packages."""

import pytest

NOT_INSTALLED = {
    *("PIL", "av", "cv2", "defusedxml", "esda", "geopandas", "hdbscan", "libpysal", "lxml"),
    *("onnx", "onnxruntime", "pyproj", "safetensors", "torch"),
}


class Skipper:
    def find_spec(self, name, *_):
        if name in NOT_INSTALLED:
            pytest.skip(f"needs {name}", allow_module_level=True)


@pytest.hookimpl(trylast=True)
def pytest_sessionstart():
    import sys

    import scipy.stats  # noqa: F401  # first, as these look for optional packages
    import sklearn.cluster  # noqa: F401

    sys.meta_path.append(Skipper())
