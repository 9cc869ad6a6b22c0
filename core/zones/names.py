"""The order in which zones are listed, paged and numbered."""

from __future__ import annotations

import numpy as np


def by_name(names: np.ndarray) -> np.ndarray:
    """The zones in alphabetical order, with "Ward 2" before "Ward 10".

    >>> by_name(np.array(["Ward 10", "ward 2", "Abbey"])).tolist()
    [2, 1, 0]
    """
    words = (name.casefold().split() for name in names)
    keys = [" ".join(w.zfill(12) if w.isdecimal() else w for w in name) for name in words]
    return np.argsort(keys, kind="stable")
