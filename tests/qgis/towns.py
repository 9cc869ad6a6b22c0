"""Zones and places for tests, in the metres of `roads`."""

import numpy as np
from layers import EAST, NORTH, opened
from qgis.core import QgsProcessingFeedback


def area(west, south, east, north):
    corners = (west, south), (east, south), (east, north), (west, north), (west, south)
    return f"Polygon(({', '.join(f'{EAST + x} {NORTH + y}' for x, y in corners)}))"


def places(output):
    points = (feature.geometry().asPoint() for feature in opened(output).getFeatures())
    return np.array([(point.x() - EAST, point.y() - NORTH) for point in points])


class Warnings(QgsProcessingFeedback):
    """Feedback that keeps the warnings and errors."""

    def __init__(self):
        super().__init__()
        self.said = []

    def pushWarning(self, text):
        self.said.append(text)

    def reportError(self, text, fatalError=False):
        self.said.append(text)
