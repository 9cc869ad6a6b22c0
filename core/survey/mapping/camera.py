"""The camera model's former name, until its last importers have changed."""

from ...cameras.model import CameraModel

Mount = CameraModel
