"""From video files and GPS to counted trees and classed street segments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Union

import numpy as np

from ..cameras.camera import FACINGS
from ..cameras.lenses import LENSES, Lens
from ..compute.parallel import parallel_map
from ..counts.result import Survey
from ..errors import UserError
from ..progress import SILENT, Progress
from ..schema import SEGMENT_LENGTH_M, STREET_DISTANCE_M
from ..streets.coverage import Surveyed
from ..streets.density_index import StreetIndex, Streets, street_index
from ..telemetry.projection import LocalProjections
from .assembly import assemble_captures
from .capture import Capture, all_streams
from .export.annotated_video import write_annotated
from .export.tree_photos import TreePhoto, by_source, choose_photos, save_photos
from .mapping.locating import locate_trees
from .mapping.results import Trees
from .paper import count_in_band
from .scanning import scan_captures
from .segments import cut_segments
from .sync.tracks import read_tracks, with_fixes
from .video_streams import open_videos

Files = Union[str, Path, Sequence[Union[str, Path]]]


def count_trees(
    videos: Files,
    gps: Files | None = None,
    *,
    camera: str = "auto",
    method: str = "tracking",
    detector: Path | str | None = None,
    lens: Lens | str = "auto",
    time_offset_s: float | None = None,
    streets: Streets | None = None,
    segment_length: float = SEGMENT_LENGTH_M,
    street_distance: float = STREET_DISTANCE_M,
    photos: Path | str | None = None,
    annotated: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Survey:
    """Count the street trees in one or more videos, given in any order.

    `gps` are GPX files, which a GoPro with a fix does without. `time_offset_s` is added to a
    video's time to get its track's, and by default is found. `streets` are in longitude and
    latitude. The trees' pictures go into the folder `photos`, and the video with its boxes to
    `annotated`. `scheduler` is the address of a Dask scheduler to spread the files over.
    """
    _check_choice("camera", camera, ["auto", *FACINGS])
    _check_choice("method", method, ["tracking", "paper"])
    if isinstance(lens, str):
        _check_choice("lens", lens, ["auto", *LENSES])
    if not _paths(videos):
        raise UserError("Choose at least one video.")
    counting = progress.part(0, 0.5 if annotated else 1)

    tracks = read_tracks(_paths(gps or ()))
    streams = open_videos(_paths(videos), scheduler, counting.part(0, 0.03))
    placed = with_fixes(streams, tracks, time_offset_s, scheduler, counting.part(0.03, 0.08))
    projections = LocalProjections.around(fixes.middle for _, fixes in placed)
    optics = LENSES.get(lens) if isinstance(lens, str) else lens
    captures = assemble_captures(
        placed, projections, camera, optics, scheduler, counting.part(0.08, 0.1)
    )

    model = Path(detector).absolute() if detector else None
    captures = scan_captures(
        captures, model, method == "paper", scheduler, counting.part(0.1, 0.85)
    )
    if method == "paper":
        trees = count_in_band(captures)
    else:
        trees = locate_trees(captures, street_distance, counting.part(0.85, 0.9))
    index = _index(trees, captures, projections, streets, segment_length, street_distance, progress)

    streams = all_streams(captures)
    pictures = choose_photos(streams, trees.tree_of_box)
    folder = Path(photos).absolute() if photos else None
    if folder:
        save = partial(save_photos, folder=folder)
        list(parallel_map(save, by_source(pictures), scheduler, counting.part(0.9, 1)))
    if annotated:
        write_annotated(Path(annotated), streams, trees.tree_of_box, progress.part(0.5, 1))
    progress.info(f"{len(trees)} trees along {_surveyed_km(index):.2f} km.")
    facings = [stream.camera.facing for stream in streams]
    return Survey(
        projections.to_lonlat(trees.xy), _fields(trees, pictures, folder, index), index, facings
    )


def _paths(files: Files) -> list[Path]:
    several = [files] if isinstance(files, (str, Path)) else files
    return [Path(file).absolute() for file in several]


def _check_choice(name: str, value: str, choices: list[str]) -> None:
    if value not in choices:
        raise UserError(f"The {name} “{value}” is not one of {', '.join(choices)}.")


def _index(
    trees: Trees,
    captures: list[Capture],
    projections: LocalProjections,
    streets: Streets | None,
    segment_length: float,
    street_distance: float,
    progress: Progress,
) -> StreetIndex:
    """The density index of the route's own segments, or of the streets that it ran along."""
    segments = cut_segments(captures, segment_length)
    if streets is not None:
        streets = replace(streets, lines=projections.nearby(streets.lines))
    index = street_index(
        trees.xy,
        streets or Streets(segments.lines),
        Surveyed(segments.lines, segments.seen),
        from_drive=True,
        max_distance=street_distance,
        segment_length=segment_length if streets else 0,
    )
    if streets and not _surveyed_km(index):
        raise UserError(
            "The drive runs along none of the streets. Check that the street layer covers it and "
            "has the right CRS, or leave it out."
        )
    if apart := np.count_nonzero(index.tree_line < 0):
        progress.warn(f"{apart} trees are not beside a surveyed line, and have no category.")
    return replace(index, lines=replace(index.lines, xy=projections.to_lonlat(index.lines.xy)))


def _surveyed_km(index: StreetIndex) -> float:
    return float(index.fields["length_m"][index.fields["sides"] > 0].sum() / 1000)


def _fields(
    trees: Trees, pictures: Sequence[TreePhoto], folder: Path | None, index: StreetIndex
) -> dict[str, np.ndarray]:
    """`video` and `time_s` say where each tree's picture was taken."""
    return {
        "number": np.arange(len(trees)) + 1,
        "side": trees.side,
        "offset_m": trees.offset_m.round(2),
        "error_m": trees.error_m.round(2),
        "confidence": trees.confidence.round(3),
        "video": np.array([str(p.origin.path) for p in pictures], object),
        "time_s": np.round([p.origin.time_s for p in pictures], 3),
        "photo": np.array([folder and str(folder / p.file_name) for p in pictures], object),
        "category": index.tree_category,
    }
