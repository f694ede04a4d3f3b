"""The frames of a video file, upright and at their own times."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from hsdaemon.errors import RecordingError

LARGEST_PX = 8192
WORKING_PX = 1920
"""Larger frames are scaled down to this."""
MISSING_S = 1.0


def picture_stream(container: Any) -> Any:
    """Give the first stream of moving pictures, or None. A cover picture is none."""
    cover = av.stream.Disposition.attached_pic
    stream = next((s for s in container.streams.video if not s.disposition & cover), None)
    if stream is None:
        return None
    if stream.cctx is None:
        raise RecordingError("its pictures are in a format that FFmpeg cannot decode")
    width, height = stream.cctx.width, stream.cctx.height
    if max(width, height) > LARGEST_PX:
        raise RecordingError(
            f"its pictures are {width} by {height}; the limit is {LARGEST_PX} a side"
        )
    stream.cctx.thread_count = 1
    return stream


def length_s(container: Any) -> float:
    """Give the length that a file states, or 0."""
    return float(container.duration or 0) / av.time_base


def decoded(container: Any, stream: Any) -> Iterator[Any]:
    """Give a stream's frames of sound or pictures, and None wherever it is damaged."""
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                yield None
    except av.FFmpegError:
        yield None


def timed_frames(container: Any, stream: Any, notes: list[str]) -> Iterator[tuple[float, Any]]:
    """Give each frame with its time from the container's start, as the sound is timed."""
    origin_s = (container.start_time or 0) / av.time_base
    step_s = 1 / float(stream.guessed_rate or 25)
    t, is_damaged = -step_s, False
    for frame in decoded(container, stream):
        if frame is None:
            is_damaged = True
            continue
        # Times are missing in raw streams, and start again in files that were joined.
        stated = None if frame.time is None else frame.time - origin_s
        if stated is not None and stated < t - MISSING_S:
            origin_s, stated = frame.time - t - step_s, None
        t = t + step_s if stated is None else stated
        yield t, frame
    if t == -step_s:
        raise RecordingError("none of its pictures can be decoded")
    if (stated_s := length_s(container)) - t > MISSING_S + step_s:
        notes.append(f"its pictures end after {t:.1f} of its {stated_s:.1f} s; it may be cut off")
    elif is_damaged:
        notes.append("some of its pictures are damaged, and were left out")


def upright_picture(frame: Any, stream: Any) -> NDArray[np.uint8]:
    """Give a frame in RGB as a player would show it: turned, and with square pixels."""
    width, height = frame.width * float(stream.sample_aspect_ratio or 1), frame.height
    scale = min(WORKING_PX / max(width, height), 1)
    size = {"width": max(round(width * scale), 1), "height": max(round(height * scale), 1)}
    picture = frame.to_ndarray(format="rgb24", threads=1, **size)
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))
