"""Video as a GoPro MAX stores it at 3K."""

from fractions import Fraction

import av
import numpy as np


def max_tracks(paint):
    """A picture for each track, of what `paint` makes of directions (right, ahead, up)."""
    centre = (np.arange(736) + 0.5) / 736
    outer = np.r_[np.arange(384), np.arange(352, 736)] / 736 + 0.5 / 736

    def face(across, direction):
        a, b = np.meshgrid(*(np.tan((t - 0.5) * np.pi / 2) for t in (across, centre)))
        return paint(np.stack(direction(a, b, np.ones_like(a)), axis=-1))

    left = face(outer, lambda a, b, m: (-m, a, -b))
    front = face(centre, lambda a, b, m: (a, m, -b))
    right = face(outer, lambda a, b, m: (m, -a, -b))
    down = face(outer, lambda a, b, m: (-b, -a, -m))
    back = face(centre, lambda a, b, m: (-b, -m, a))
    up = face(outer, lambda a, b, m: (-b, a, m))
    return np.hstack([left, front, right]), np.hstack([down, back, up])


def write_max(path, frames, fps):
    """Each frame is a pair of pictures."""
    with av.open(str(path), "w", format="mp4") as container:
        streams = [container.add_stream("libx264", fps, {"preset": "ultrafast"}) for _ in range(2)]
        for stream in streams:
            stream.width, stream.height = 2272, 736
        for stream, pictures in zip(streams, zip(*frames)):
            for n, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(picture)
                frame.pts, frame.time_base = n, Fraction(1, fps)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path
