"""A video in a form that browsers play, on the same clock as ``analyze`` gives it."""

import heapq
from collections.abc import Callable, Iterator
from fractions import Fraction
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import av

from hsdaemon.errors import RecordingError
from hsdaemon.recording.frames import (
    decoded,
    length_s,
    picture_stream,
    timed_frames,
    upright_picture,
)
from hsdaemon.recording.sound import open_container

LONGEST_SIDE_PX = 1280
SOUND_HZ = 48_000
_TICK = Fraction(1, 90_000)


class Form(NamedTuple):
    """A container, what browsers play in it, and how to encode for it."""

    name: str
    pictures: tuple[str, ...]
    sounds: tuple[str, ...]
    picture_encoder: tuple[str, dict[str, str]]
    sound_encoder: str


MP4 = Form("mp4", ("h264",), ("aac", "mp3"), ("libx264", {"preset": "ultrafast"}), "aac")
WEBM = Form(
    "webm",
    ("vp8", "vp9"),
    ("opus", "vorbis"),
    ("libvpx", {"deadline": "realtime", "cpu-used": "8", "b": "3M"}),
    "libopus",
)


class Playable(NamedTuple):
    """What the page is given."""

    path: Path
    media_type: str
    length_s: float
    notes: list[str]


def make_playable(
    path: Path, scratch: Path, *, as_webm: bool, on_progress: Callable[[float], None]
) -> Playable:
    """Give the file itself if it will do, and else a copy in ``scratch``."""
    try:
        with open_container(path) as container:
            if (stream := picture_stream(container)) is None:
                raise RecordingError("it has no pictures")
            notes = [] if container.streams.audio else ["it has no sound"]
            stated_s = length_s(container)
            next(timed_frames(container, stream, notes))
            form = WEBM if as_webm or stream.cctx.codec.canonical_name in WEBM.pictures else MP4
            keeps_pictures = (
                stream.cctx.codec.canonical_name in form.pictures
                and stream.cctx.pix_fmt in ("yuv420p", "yuvj420p")
                and container.format.name.startswith(("mov", "matroska"))  # Others time loosely.
            )
            if keeps_pictures and _plays_as_it_is(container, form):
                return Playable(path, f"video/{form.name}", stated_s, notes)
        copy = scratch / f"video.{form.name}"
        for t in _convert(path, copy, form, notes, keeps_pictures=keeps_pictures):
            on_progress(min(t / stated_s, 1.0) if stated_s else 0.0)
        with open_container(copy) as container:
            return Playable(copy, f"video/{form.name}", length_s(container), notes)
    except (OSError, av.FFmpegError) as error:
        raise RecordingError(f"cannot show {path}: {error.strerror}") from None
    except RecordingError as error:
        raise RecordingError(f"cannot show {path}: {error}") from None


def _plays_as_it_is(container: Any, form: Form) -> bool:
    """A browser's own recordings state no length, so that no player can seek in them."""
    sounds = [stream.cctx for stream in container.streams.audio[:1]]
    return (
        form.name in container.format.name
        and all(sound and sound.codec.canonical_name in form.sounds for sound in sounds)
        and length_s(container) > 0
        and abs(container.start_time or 0) < 0.1 * av.time_base
    )


def _convert(
    path: Path, copy: Path, form: Form, notes: list[str], *, keeps_pictures: bool
) -> Iterator[float]:
    with (
        open_container(path) as seen,
        open_container(path) as heard,
        av.open(copy, "w", format=form.name) as out,
    ):
        stream = picture_stream(seen)
        if keeps_pictures:
            parts = [_copied(seen, stream, out.add_stream_from_template(stream))]
        else:
            encoder, options = form.picture_encoder
            target = out.add_stream(encoder, stream.guessed_rate or 25, {"g": "50", **options})
            parts = [_pictures(seen, stream, target, notes)]
        for sound in heard.streams.audio[:1]:
            if sound.cctx is None:
                raise RecordingError("its sound is in a format that FFmpeg cannot decode")
            parts.append(_sound(heard, sound, out.add_stream(form.sound_encoder, SOUND_HZ)))
        for t, packets in heapq.merge(*parts, key=itemgetter(0)):
            out.mux(packets)
            yield t


def _copied(container: Any, stream: Any, target: Any) -> Iterator[tuple[float, Any]]:
    origin = round((container.start_time or 0) / av.time_base / stream.time_base)
    for packet in container.demux(stream):
        if packet.pts is not None:
            packet.pts -= origin
            packet.dts = None if packet.dts is None else packet.dts - origin
            packet.stream = target
            yield float(packet.pts * stream.time_base), packet


def _pictures(
    container: Any, stream: Any, target: Any, notes: list[str]
) -> Iterator[tuple[float, Any]]:
    last_t = -1.0
    for t, original in timed_frames(container, stream, notes):
        if t < max(last_t + 0.002, 0):  # WebM counts in milliseconds, and times must rise.
            continue
        frame = av.VideoFrame.from_ndarray(upright_picture(original, stream), "rgb24")
        if last_t < 0:
            scale = min(LONGEST_SIDE_PX / max(frame.width, frame.height), 1)
            sides = (2 * max(round(side * scale / 2), 1) for side in (frame.width, frame.height))
            target.cctx.width, target.cctx.height = sides
            target.cctx.time_base = _TICK
        frame.pts, frame.time_base, last_t = round(t / _TICK), _TICK, t
        yield t, target.encode(frame)
    yield last_t, target.encode()


def _sound(container: Any, stream: Any, target: Any) -> Iterator[tuple[float, Any]]:
    origin_s, next_s = (container.start_time or 0) / av.time_base, 0.0
    for frame in filter(None, decoded(container, stream)):
        stated_s = next_s if frame.time is None else frame.time - origin_s
        t = stated_s if stated_s > next_s + 0.05 else next_s  # Keep holes, but never go back.
        frame.pts, frame.time_base = round(t * frame.sample_rate), Fraction(1, frame.sample_rate)
        next_s = t + frame.samples / frame.sample_rate
        try:
            yield t, target.encode(frame)
        except ValueError:
            raise RecordingError(f"its sound changes its form after {t:.0f} s") from None
    yield next_s, target.encode()
