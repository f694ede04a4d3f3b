"""Raw sound and pictures, each stream in a Matroska file of its own."""

from fractions import Fraction
from typing import Any, BinaryIO

import av
import numpy as np

from hsdaemon.errors import RecordingError
from hsdrivers.stream import Chunk, Stream

MILLISECOND = Fraction(1, 1000)
_OPTIONS = {"cluster_time_limit": "400", "flush_packets": "1"}
"""So that a crash costs no more than it does of the XDF file."""


class MediaWriter:
    """Frames are stamped in ms from the tag ``LSL_ORIGIN_S``, a time on the recording's clock."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._is_sound = stream.type.lower() == "audio"
        self.suffix = ".mka" if self._is_sound else ".mkv"
        self._container: Any = None
        self._track: Any = None
        self._origin, self._last_ms = 0.0, -1

    def write(self, file: BinaryIO, items: list[Chunk]) -> None:
        """Encode chunks. An encoder cannot take up again after a fault, so any is final."""
        try:
            for chunk in items:
                if not self._container:
                    self._open(file, chunk)
                times_ms = np.rint((chunk.stamps + chunk.offset_s - self._origin) * 1000)
                (self._add_sound if self._is_sound else self._add_pictures)(times_ms, chunk.values)
        except (OSError, ValueError, av.FFmpegError) as error:
            raise RecordingError(f"stream {self._stream.name!r} is not stored: {error}") from None

    def finish(self, file: BinaryIO) -> None:
        """Write what the encoder holds, and the index."""
        if container := self._container:
            self._container = None
            container.mux(self._track.encode())
            container.close()

    def _open(self, file: BinaryIO, first: Chunk) -> None:
        if first.values.ndim != (2 if self._is_sound else 4) or first.values.dtype == object:
            raise ValueError("its samples are neither sound nor pictures")
        self._origin = first.stamps.item(0) + first.offset_s
        self._container = container = av.open(file, "w", "matroska", container_options=_OPTIONS)
        container.metadata.update(title=self._stream.name, LSL_ORIGIN_S=f"{self._origin:.6f}")
        rate_hz = round(self._stream.rate_hz)
        if self._is_sound:
            layout = f"{first.values.shape[1]}c"
            self._track = container.add_stream("pcm_f32le", rate_hz, layout=layout)
        else:
            # A picture that stands alone is cheap to make, and survives any cut.
            self._track = track = container.add_stream("mjpeg", rate_hz or 30, {"qmax": "4"})
            track.cctx.height, track.cctx.width = first.values.shape[1:3]
            track.cctx.pix_fmt, track.cctx.time_base = "yuvj420p", MILLISECOND

    def _add_sound(self, times_ms: Any, values: Any) -> None:
        scale = -np.iinfo(values.dtype).min if values.dtype.kind == "i" else 1
        packet = av.Packet((values / scale).astype("<f4").tobytes())
        self._last_ms = packet.pts = packet.dts = max(int(times_ms[0]), self._last_ms)
        packet.stream, packet.time_base, packet.is_keyframe = self._track, MILLISECOND, True
        self._container.mux(packet)

    def _add_pictures(self, times_ms: Any, pictures: Any) -> None:
        for time_ms, picture in zip(times_ms, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            self._last_ms = frame.pts = max(int(time_ms), self._last_ms + 1)
            frame.time_base = MILLISECOND
            self._container.mux(self._track.encode(frame))
