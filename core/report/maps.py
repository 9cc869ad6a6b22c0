"""A map in a report: its picture, scale bar and legend."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .page import Html, picture, tag


@dataclass(frozen=True)
class Map:
    png: bytes
    width_m: float
    legend: list[tuple[bytes, str]]  # a PNG swatch and its label


def map_figure(drawn: Map, description: str) -> Html:
    """The scale bar is a share of the picture's width, so it holds at any size."""
    lengths = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(drawn.width_m / 4))
    metres = lengths[lengths <= drawn.width_m / 4].max()
    label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    bar = tag("div", label, class_="scale", style=f"width: {100 * metres / drawn.width_m:.2f}%")
    keys = (tag("li", picture(swatch, ""), text) for swatch, text in drawn.legend)
    scaled = tag("div", picture(drawn.png, description), bar)
    return tag("figure", scaled, tag("ul", *keys), class_="map")
