"""``overlay.mp4``: a video again, with a box and a label on each face and the tone above."""

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from hsdaemon.analysis.results import read_rows
from hsdaemon.errors import RecordingError
from hsdaemon.recording.frames import picture_stream, timed_frames, upright_picture
from hsdaemon.recording.sound import open_container, sound_frames

COLOURS = {
    **dict.fromkeys(("happiness", "positive"), (86, 180, 233)),
    **dict.fromkeys(("anger", "disgust", "fear", "sadness", "negative"), (230, 159, 0)),
    **dict.fromkeys(("surprise", "mixed"), (204, 121, 167)),
}
"""Of Okabe and Ito's, which the colour-blind can tell apart."""
PLAIN = (220, 220, 220)
TIME_BASE = Fraction(1, 90_000)
LONGEST_STALE_S = 10.0
_FONT = cv2.FONT_HERSHEY_SIMPLEX

Picture = Any
"""RGB, as PyAV and OpenCV each type it in their own way."""
Row = dict[str, str]
type Timed = Iterator[tuple[float, Any]]


def write_overlay(video: Path, folder: Path, target: Path) -> None:
    """Draw the tables in ``folder`` on a video's pictures, and keep its sound."""
    with open_container(video) as pictures, open_container(video) as sound:
        if (stream := picture_stream(pictures)) is None:
            raise RecordingError("it has no pictures")
        try:
            with target.open("wb") as file, av.open(file, "w", "mp4") as output:
                frames = _drawn(output, timed_frames(pictures, stream, []), stream, folder)
                both = heapq.merge(frames, _sound(output, sound), key=lambda timed: timed[0])
                for _, (track, frame) in both:
                    output.mux(track.encode(frame))
                for track in output.streams:
                    output.mux(track.encode())  # type: ignore[attr-defined]
        except av.FFmpegError as error:
            raise RecordingError(f"FFmpeg could not encode it: {error.strerror}") from None


class _Table:
    """The latest row of each person, as time goes on."""

    def __init__(self, path: Path) -> None:
        self._rows, self._latest = read_rows(path), dict[str, Row]()
        self._next = next(self._rows, None)

    def at(self, t: float) -> dict[str, Row]:
        while self._next and float(self._next["t"]) <= t:
            self._latest[self._next.get("person", "")] = self._next
            self._next = next(self._rows, None)
        return self._latest


def _drawn(output: Any, frames: Timed, source: Any, folder: Path) -> Timed:
    estimates, features = _Table(folder / "estimates.csv"), _Table(folder / "features.csv")
    tones, track, last_pts = _Table(folder / "group.csv"), None, -1
    for t, frame in frames:
        picture: Picture = upright_picture(frame, source)
        if track is None:
            size = picture.shape[1::-1]
            track = output.add_stream("libx264", source.guessed_rate or 25, {"preset": "veryfast"})
            track.cctx.width, track.cctx.height = (max(side - side % 2, 2) for side in size)
            track.cctx.time_base = TIME_BASE
        picture = cv2.resize(picture, size)  # A copy, and the boxes are at the first frame's width.
        for person, row in features.at(t).items():
            _draw_person(picture, estimates.at(t)[person], row)
        if (tone := tones.at(t).get("")) and t - float(tone["t"]) < LONGEST_STALE_S:
            _draw_tone(picture, tone)
        drawn = av.VideoFrame.from_ndarray(picture, "rgb24")
        drawn.pts = last_pts = max(round(t / TIME_BASE), last_pts + 1)
        drawn.time_base = TIME_BASE
        yield t, (track, drawn)


def _sound(output: Any, container: Any) -> Timed:
    if not container.streams.audio:
        return
    track = output.add_stream("aac", 48_000, layout="stereo")
    origin_s, due = (container.start_time or 0) / av.time_base, 0
    for frame in sound_frames(container, []):
        stated = 0 if frame.time is None else round((frame.time - origin_s) * frame.rate)
        frame.pts, frame.time_base = max(stated, due), Fraction(1, frame.rate)
        due = frame.pts + frame.samples
        yield frame.time, (track, frame)


def _draw_person(picture: Picture, estimate: Row, features: Row) -> None:
    if not features.get("face.size_px"):
        return
    x, y, size = (float(features[f"face.{name}_px"]) for name in ("x", "y", "size"))
    left, top, right, bottom = (round(c + side * size / 2) for side in (-1, 1) for c in (x, y))
    is_speaking = float(features.get("voice.speech_share") or 0) > 0
    colour = COLOURS.get(estimate["emotion"], PLAIN)
    cv2.rectangle(picture, (left, top), (right, bottom), colour, 4 if is_speaking else 2)
    label = [estimate["person"], estimate["emotion"], "(speaking)" * is_speaking]
    _draw_label(picture, " ".join(filter(None, label)), left, bottom + 2, colour)


def _draw_tone(picture: Picture, tone: Row) -> None:
    warning = ", from faces alone" * (tone["faces_only"] == "true")
    text = f"{tone['people']} present, tone {tone['tone'] or 'unknown'}{warning}"
    _draw_label(picture, text, 0, 0, COLOURS.get(tone["tone"], PLAIN))


def _draw_label(
    picture: Picture, text: str, left: int, top: int, colour: tuple[int, int, int]
) -> None:
    scale = max(math.sqrt(picture.size) / 3000, 0.4)
    (width, height), below = cv2.getTextSize(text, _FONT, scale, 1)
    left = max(min(left, picture.shape[1] - width - 6), 0)
    top = max(min(top, picture.shape[0] - height - below - 4), 0)
    cv2.rectangle(picture, (left, top), (left + width + 6, top + height + below + 4), colour, -1)
    cv2.putText(
        picture, text, (left + 3, top + height + 2), _FONT, scale, (0, 0, 0), 1, cv2.LINE_AA
    )
