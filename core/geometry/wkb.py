"""Well-known binary geometry to `Shapes` and back. Z and M are dropped; curves are not read."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np

from ..progress import SILENT, Progress
from .shapes import Shapes, ranges

POINT, LINE, POLYGON = 1, 2, 3  # a multi-part type is 3 higher
_HAS_Z = 0x80000000  # the flag that predates ISO's type codes
_EXTRA_AXES = (0, 1, 1, 2)  # by the thousands of an ISO type code: none, Z, M, ZM
_PLAIN_POINT = np.dtype([("order", "u1"), ("kind", "<u4"), ("xy", "<f8", 2)])
_LINE_HEADER = np.dtype([("order", "u1"), ("kind", "<u4"), ("vertices", "<u4")])
_COUNT = (struct.Struct(">I").unpack_from, struct.Struct("<I").unpack_from)


def decode(blobs: Sequence[bytes], dimension: int, progress: Progress = SILENT) -> Shapes:
    """The parts of the given dimension. An empty blob is a feature without geometry."""
    data = b"".join(blobs)
    if dimension == 0 and len(data) == _PLAIN_POINT.itemsize * len(blobs):
        points = np.frombuffer(data, _PLAIN_POINT)
        if (points["order"] == 1).all() and (points["kind"] == POINT).all():
            return Shapes.of_points(points["xy"])

    if dimension == 1 and (lines := _plain_lines(blobs, data)):
        return lines.finite()

    parts: list[int] = []  # five numbers a part, as unpacked below

    def walk(at: int, feature: int) -> int:
        order = data[at]
        count_at = _COUNT[order]
        (code,) = count_at(data, at + 1)
        extra, kind = divmod(code & ~_HAS_Z, 1000)
        stride = 8 * (3 if code & _HAS_Z else 2) + 8 * _EXTRA_AXES[extra]
        at += 5
        members = 1
        if kind >= POLYGON:
            (members,) = count_at(data, at)
            at += 4
        for _ in range(members):
            if kind > POLYGON:
                at = walk(at, feature)
                continue
            vertices = 1
            if kind != POINT:
                (vertices,) = count_at(data, at)
                at += 4
            if vertices and kind == dimension + 1:
                parts.extend((feature, at, vertices, stride, order))
            at += vertices * stride
        return at

    at = 0
    for feature, blob in enumerate(blobs):
        if not feature % 50_000:
            progress(feature / len(blobs))
        if blob:
            walk(at, feature)
            at += len(blob)

    owner, offset, vertices, stride, order = np.array(parts, np.int64).reshape(-1, 5).T
    within = ranges(np.zeros_like(vertices), vertices) * np.repeat(stride, vertices)
    at_any_byte = np.ndarray((max(len(data) - 15, 0), 2), "<f8", data, strides=(1, 8))
    xy = at_any_byte[np.repeat(offset, vertices) + within]
    big_endian = np.repeat(order == 0, vertices)
    xy[big_endian] = xy[big_endian].byteswap()
    return Shapes(dimension, xy, np.append(0, np.cumsum(vertices)), owner, len(blobs)).finite()


def _plain_lines(blobs: Sequence[bytes], data: bytes) -> Shapes | None:
    """The usual street layer without a walk: each blob one little-endian line of x and y."""
    sizes = np.fromiter(map(len, blobs), np.int64, len(blobs))
    if not len(sizes) or sizes.min() <= _LINE_HEADER.itemsize:
        return None
    raw = np.frombuffer(data, np.uint8)
    in_header = (np.cumsum(sizes) - sizes)[:, None] + np.arange(_LINE_HEADER.itemsize)
    headers = raw[in_header.ravel()].view(_LINE_HEADER)
    if not ((headers["order"] == 1) & (headers["kind"] == LINE)).all():
        return None
    xy = np.delete(raw, in_header.ravel()).view("<f8").reshape(-1, 2)
    starts = np.append(0, np.cumsum(headers["vertices"], dtype=np.int64))
    return Shapes(1, xy, starts, np.arange(len(blobs)), len(blobs))


def encode(shapes: Shapes) -> tuple[int, list[bytes]]:
    """The type code and a blob for each feature. Each ring becomes a polygon of its own."""
    kind = shapes.dimension + 1
    header = struct.pack("<BI", 1, kind) + (struct.pack("<I", 1) if kind == POLYGON else b"")
    if kind == POINT and np.array_equal(shapes.owner, np.arange(shapes.count)):
        points = np.empty(shapes.count, [("header", "V5"), ("xy", "<f8", 2)])
        points["header"], points["xy"] = np.void(header), shapes.xy
        return kind, points.view("V21").tolist()
    data, starts = shapes.xy.astype("<f8").tobytes(), shapes.starts.tolist()
    members: list[list[bytes]] = [[] for _ in range(shapes.count)]
    for feature, start, end in zip(shapes.owner.tolist(), starts, starts[1:]):
        vertices = b"" if kind == POINT else struct.pack("<I", end - start)
        members[feature].append(header + vertices + data[16 * start : 16 * end])
    if all(len(parts) <= 1 for parts in members):
        return kind, [b"".join(parts) for parts in members]
    return kind + 3, [struct.pack("<BII", 1, kind + 3, len(p)) + b"".join(p) for p in members]
