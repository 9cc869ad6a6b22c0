"""Small video files, GoPro telemetry and GPX, as cameras and phones write them."""

import struct
from datetime import datetime, timezone
from fractions import Fraction

import av
import numpy as np

NOON = datetime(2024, 6, 1, 12, tzinfo=timezone.utc).timestamp()


def stamp(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def numbered(count, first=0):
    """Pictures that spell their number in bars, above a white corner that marks the lower left."""
    pictures = np.zeros((count, 64, 96, 3), np.uint8)
    bits = np.arange(first, first + count)[:, None] >> np.arange(12) & 1
    pictures[:, :32] = np.repeat(255 * bits, 8, axis=1)[:, None, :, None]
    pictures[:, 48:, :16] = 255
    return pictures


def number_of(picture):
    assert picture[56, 8, 0] > 128, "not upright"
    return int((picture[16, 4::8, 0] > 128) @ 2 ** np.arange(12))


def encode(
    path,
    pictures,
    fps=10,
    *,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    options=None,
    muxer=None,
    rotation=0,
    tags=None,
    payloads=(),
    sound=False,
):
    """`payloads` are GoPro's, one a second. With its mbtree off, x264 repeats itself exactly."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        container.metadata.update(tags or {})
        audio = container.add_stream("aac", 8000) if sound else None
        stream = container.add_stream(
            codec,
            fps,
            {"g": "10", "crf": "20", "mbtree": "0", "preset": "veryfast", **(options or {})},
        )
        stream.height, stream.width, _ = pictures[0].shape
        stream.pix_fmt, stream.time_base = pixels, Fraction(1, 3000)
        stream.codec_context.time_base = Fraction(1, 3000)
        if rotation:
            stream.set_display_rotation(rotation)
        if payloads:
            data = container.add_data_stream("bin_data")
            data.metadata["handler_name"], data.time_base = "GoPro MET", Fraction(1, 1000)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))
            frame.pts = round(3000 * (index / fps if times is None else times[index]))
            frame.time_base = Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        for second, content in enumerate(payloads):
            packet = av.Packet(content)
            packet.stream, packet.time_base = data, Fraction(1, 1000)
            packet.pts, packet.dts, packet.duration = 1000 * second, 1000 * second, 1000
            container.mux(packet)
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((2, 8000), "f4"), "fltp", "stereo")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode(None))
    return path


def entry(key, kind, data):
    return struct.pack(">4scBH", key, kind, 1, len(data)) + data + bytes(-len(data) % 4)


def device(*streams):
    return entry(b"DEVC", b"\0", b"".join(entry(b"STRM", b"\0", stream) for stream in streams))


def gps5(lonlat, utc, speed=5.0, fix=3, dop=1.5):
    scale = np.array([1e7, 1e7, 1000, 1000, 100])
    rows = np.column_stack(np.broadcast_arrays(*np.transpose(lonlat)[::-1], 0, speed, speed))
    time = f"{datetime.fromtimestamp(utc, timezone.utc):%y%m%d%H%M%S.%f}"[:16]
    return (
        entry(b"GPSF", b"L", struct.pack(">I", fix))
        + entry(b"GPSU", b"U", time.encode())
        + entry(b"GPSP", b"S", struct.pack(">H", round(100 * dop)))
        + entry(b"SCAL", b"l", scale.astype(">i4").tobytes())
        + entry(b"GPS5", b"l", np.round(rows * scale).astype(">i4").tobytes())
    )


def gps9(lonlat, utc, fixes):
    scale = np.array([1e7, 1e7, 1000, 1000, 100, 1, 1000, 100, 1], ">i4")
    days, seconds = divmod(int(utc) - 946_684_800, 86400)
    rows = b"".join(
        struct.pack(
            ">7i2H",
            *np.round([lat * 1e7, lon * 1e7]).astype(int),
            0,
            5000,
            500,
            days,
            1000 * seconds,
            150,
            fix,
        )
        for (lon, lat), fix in zip(lonlat, fixes)
    )
    return entry(b"SCAL", b"l", scale.tobytes()) + entry(b"GPS9", b"?", rows)


def write_gpx(path, *tracks):
    """Each track is rows of a time (text, seconds or None), a longitude and a latitude."""

    def point(time, lon, lat):
        text = time if isinstance(time, str) or time is None else stamp(time)
        return f'<trkpt lat="{lat}" lon="{lon}">{f"<time>{text}</time>" if text else ""}</trkpt>'

    body = "".join(
        f"<trk><trkseg>{''.join(point(*row) for row in track)}</trkseg></trk>" for track in tracks
    )
    path.write_text(f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>')
    return path
