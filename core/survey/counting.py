"""From street imagery and GPS to counted trees and classed street segments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Union

import numpy as np

from .. import schema
from ..cameras.lenses import Lens
from ..counts.result import Candidates, Survey
from ..detection.detector import load_detector
from ..errors import UserError
from ..progress import SILENT, Progress
from ..streets.density_index import Streets
from ..telemetry.projection import LocalProjections
from .capture import Capture, all_streams, with_streams
from .export.annotated_video import write_annotated
from .export.frames import save_frames
from .export.tree_photos import choose_views, save_photos
from .inputs.streams import CameraSettings, check_choice, open_streams
from .mapping.locating import locate_trees
from .mapping.repeats.alignment import align_passes
from .mapping.results import LeftOut, Trees
from .paper import count_in_band
from .scanning import scan_captures
from .segments import classed_segments, surveyed_km
from .sync.captures import assemble_captures
from .sync.edits import check_unbroken
from .sync.tracks import read_tracks, with_fixes
from .tables import diameter_fields, fields_of, other_views

VERSION = 4  # of the counting method: raise it whenever the same imagery would give other trees
VIEWS = 3  # pictures of each tree, at most

Files = Union[str, Path, Sequence[Union[str, Path]]]


def count_trees(
    videos: Files | None = None,
    gps: Files | None = None,
    *,
    folder: Path | str | None = None,
    camera: str = "auto",
    lens: Lens | str = "auto",
    field_of_view: float | None = None,
    time_offset_s: float | None = None,
    method: str = "tracking",
    detector: Path | str | None = None,
    streets: Streets | None = None,
    segment_length: float = schema.SEGMENT_LENGTH_M,
    street_distance: float = schema.STREET_DISTANCE_M,
    photos: Path | str | None = None,
    annotated: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Survey:
    """Count the street trees in videos, photo sequences and panoramas, in any mixture.

    Args:
        videos: One or more video files, in any order.
        gps: Track files (GPX, FIT, TCX, NMEA, KML), for imagery without positions of its own.
        folder: A folder of photos or panoramas taken along streets, with its subfolders.
        camera: Where the cameras look: "left", "right", "forward" or "rear". "auto" finds it
            for each. Panoramas ignore this, and the next two.
        lens: A `Lens` or the name of a preset. "auto" reads it from the files, or estimates it.
        field_of_view: Degrees across the picture's longer side, if known. It overrides that of
            the lens.
        time_offset_s: Seconds to add to the camera's time to get the track's; for a video without
            a time, from the track's start to its own. By default it is found.
        method: "tracking", or "paper" for the band counter of Bahety et al. (2021).
        detector: A trained detector or an ultralytics YOLO. By default the built-in one.
        streets: Centre lines in longitude and latitude, for the segments to follow. By default
            they follow the GPS.
        segment_length: Metres that each segment should about have.
        street_distance: Metres from the route beyond which a tree is no street tree.
        photos: A folder for the trees' pictures and the frames that a review shows. By default
            none is saved.
        annotated: An MP4 file for the imagery with its boxes and the running count.
        scheduler: The address of a Dask scheduler, whose workers then read the files.
        progress: Takes the share done and the messages, and may cancel.

    Raises:
        UserError: For input that cannot be counted, with the cause and the remedy.
    """
    check_choice("method", method, ["tracking", "paper"])
    settings = CameraSettings(camera, lens, field_of_view)
    if not _paths(videos) and not folder:
        raise UserError("Choose at least one video, or a folder of photos.")
    model, pictures, by_paper = _path(detector), _path(photos), method == "paper"
    step = progress.part(0, 0.5 if annotated else 1).part
    counter = f"{method}-{VERSION}/{load_detector(model).fingerprint[:12]}"

    tracks = read_tracks(_paths(gps))
    streams, skipped = open_streams(
        _paths(videos), _path(folder), settings, bool(tracks), scheduler, step(0, 0.1)
    )
    streams = with_fixes(streams, tracks, time_offset_s, step(0.1, 0.12))
    projections = LocalProjections.around(s.fixes.middle for s in streams if s.fixes)
    captures = assemble_captures(streams, projections, progress)
    captures = scan_captures(captures, model, by_paper, pictures, scheduler, step(0.12, 0.8))
    for stream in all_streams(captures):
        check_unbroken(stream)
    if by_paper:
        trees = count_in_band(captures)
    else:
        trees = locate_trees(captures, street_distance, step(0.8, 0.9), scheduler=scheduler)
        captures, trees = align_passes(captures, trees)
    captures = _with_found_facings(captures, trees)
    segments = classed_segments(
        trees.xy, captures, projections, streets, segment_length, street_distance, progress
    )

    streams, others = all_streams(captures), trees.left_out or _none_left_out(trees)
    views, other = choose_views(streams, trees, VIEWS), choose_views(streams, others, 1)
    lonlat, other_lonlat = projections.to_lonlat(trees.xy), projections.to_lonlat(others.xy)
    fields = {
        schema.NUMBER: np.arange(len(trees)) + 1,
        **fields_of(trees, lonlat, views, captures, pictures),
        **diameter_fields(captures, trees, progress),
        schema.VIEWS: other_views(views, pictures),
        schema.CATEGORY: segments.tree_category,
        schema.COUNTER: np.full(len(trees), counter, object),
    }
    ids = fields[schema.TREE_ID].tolist()
    left_out = fields_of(others, other_lonlat, other, captures, pictures, taken_ids=ids)
    left_out[schema.REASON] = others.reason.astype(object)

    if pictures:
        save_photos([*views, *other], pictures, scheduler, step(0.9, 0.98))
        other_ids = left_out[schema.TREE_ID].tolist()
        save_frames(
            captures, trees, projections, ids, other_ids, pictures, scheduler, step(0.98, 1)
        )
    if annotated:
        write_annotated(Path(annotated), streams, trees.tree_of_box, progress.part(0.5, 1))
    progress.info(f"{len(trees)} trees along {surveyed_km(segments):.2f} km.")
    return Survey(
        lonlat=lonlat,
        fields=fields,
        segments=segments,
        facings=[stream.camera.facing for stream in streams],
        left_out=Candidates(other_lonlat, left_out),
        skipped={str(path): reason for path, reason in skipped.items()},
        counter=counter,
    )


def _paths(files: Files | None) -> list[Path]:
    several = [files] if isinstance(files, (str, Path)) else files or []
    return [Path(file).absolute() for file in several]


def _path(file: Path | str | None) -> Path | None:
    return Path(file).absolute() if file else None


def _with_found_facings(captures: list[Capture], trees: Trees) -> list[Capture]:
    """Only their trunks show where photos look."""
    streams = all_streams(captures)
    for number, stream in enumerate(streams):
        if stream.camera.facing == "auto":
            facing = trees.cameras[number].model.facing if trees.cameras else "forward"
            streams[number] = replace(stream, camera=replace(stream.camera, facing=facing))
    return with_streams(captures, streams)


def _none_left_out(trees: Trees) -> LeftOut:
    none, boxes = np.zeros(0), [np.full(len(rows), -1) for rows in trees.tree_of_box]
    return LeftOut(np.zeros((0, 2)), none.astype(object), none, none, none, boxes, none)
