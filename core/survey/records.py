"""Moved, and here only until its last importers have changed."""

from ..cameras.camera import Camera

__all__ = ["Camera"]
