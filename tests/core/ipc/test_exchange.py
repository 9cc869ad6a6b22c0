from pathlib import Path

import numpy as np

from streettrees.geometry.shapes import Shapes
from streettrees.ipc import exchange


def test_values_survive_the_exchange(tmp_path):
    sent = {
        "shapes": Shapes.of_points(np.array([[1.0, 2.0], [np.nan, 0]])),
        "names": np.array(["é", None], object),
        "plain": [np.int64(3), Path("a b"), None, {"value": 1}],
    }
    exchange.save(sent, tmp_path / "sent.json")
    got = exchange.load(tmp_path / "sent.json")
    assert (got["shapes"].xy.tolist(), got["shapes"].count) == ([[1, 2]], 2)
    assert got["names"].tolist() == ["é", None]
    assert got["plain"] == sent["plain"]
