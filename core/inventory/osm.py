"""OpenStreetMap's tags, as GDAL packs those without a field of their own into one text."""

from __future__ import annotations

import re

FIELDS = ("other_tags", "all_tags")


def tag(packed: str, key: str) -> str:
    """A tag's value, or "".

    >>> tag('"was:natural"=>"tree","natural"=>"tree_stump"', "natural")
    'tree_stump'
    """
    found = re.search(rf'(?:^|[,{{ ])"{re.escape(key)}"(?:=>|: ?)"((?:[^"\\]|\\.)*)"', packed)
    return found[1] if found else ""
