"""Moved to `tracks`."""

from .times import parse_time
from .tracks.readers import read_track as read_gpx

__all__ = ["parse_time", "read_gpx"]
