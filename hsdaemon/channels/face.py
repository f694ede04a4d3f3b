"""A face: its expression, and what its eyes and head do."""

import math

from hsdaemon.affect import EMOTIONS, Decision, Event
from hsdaemon.channels.base import LEAST_QUALITY, Features
from hsdaemon.channels.emotion_points import axes_of
from hsdaemon.channels.face_columns import (
    EMOTION_COLUMNS,
    FACE_COLUMNS,
    GEOMETRY_COLUMNS,
    SHAPE_COLUMNS,
)
from hsdaemon.channels.gestures import Blinks, Swings
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

GAP_S = 1.0
LONG_ABSENCE_S = 10.0
"""After this, whoever takes the place may be someone else, and the operator is told."""
TOLD_FOR_S = 300.0
RATE_WINDOW_S, LEAST_WATCHED_S = 60.0, 10.0
LEAST_BLINK_HZ = 8.0
"""Slower readings would miss too many blinks to give their rate."""
SLOW = 0.7
DARK = 0.1
CLOSED = 0.55
EYE_RANGE_DEG = 35.0
"""How far an eye is taken to have turned when its blendshape is 1."""
GESTURES = ("blink", "nod", "shake")


class Face(PerceivedChannel):
    """Decides from each reading of usable quality. Without a face it is silent at once."""

    columns = FACE_COLUMNS
    organ = "face"
    feature_names = (
        "readings_hz",
        "brightness_share",
        "speaking_share",
        "eyes_open_share",
        "gaze_yaw_deg",
        "gaze_pitch_deg",
        *(f"{gesture}_rate_per_min" for gesture in GESTURES),
        *GEOMETRY_COLUMNS,
        *SHAPE_COLUMNS,
        *EMOTION_COLUMNS,
    )

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.blinks, self.nods, self.shakes = Blinks(), Swings(5.0, 2), Swings(7.0, 3)
        self.rows_at: list[float] = []
        self.watched_s = 0.0
        """The time for which the face was readable. Gestures are counted on this clock."""
        self.gestures: dict[str, list[float]] = {gesture: [] for gesture in GESTURES}
        self.seen_at = self.returned_at = -math.inf
        self.away_s = 0.0

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take one reading, which may be of no face."""
        self.rows_at = [time for time in self.rows_at if t - time < 3] + [t]
        span_s = t - self.rows_at[0]
        rate_hz = (len(self.rows_at) - 1) / span_s if span_s > 1 else math.nan
        has_face = not math.isnan(row["quality"])
        if has_face:
            self._note_return(t, events)
        self.problem = self._problem(t, row, rate_hz if span_s > 2.5 else math.nan)
        if not has_face:
            self.conclude(t, 0.0, ())
            return
        closure = _both(row, "eye_blink")
        if row["quality"] >= LEAST_QUALITY:
            self._find_gestures(t, row, closure, events)
        blink_rate, *others = map(self._per_minute, GESTURES)
        values = (
            rate_hz,
            row["brightness"],
            row["speaking"],
            float(closure < CLOSED),
            *_gaze(row),
            blink_rate if rate_hz >= LEAST_BLINK_HZ else math.nan,
            *others,
            *(row[name] for name in GEOMETRY_COLUMNS + SHAPE_COLUMNS),
            *(
                row[name] if row["quality"] >= LEAST_QUALITY else math.nan
                for name in EMOTION_COLUMNS
            ),
        )
        self.conclude(t, row["quality"], values)

    def classify(self, features: Features) -> Decision:
        """Pass on the expression, and its place on the axes."""
        emotions = dict(zip(EMOTIONS, map(features.__getitem__, EMOTION_COLUMNS), strict=True))
        return Decision(axes_of(emotions), emotions)

    def _note_return(self, t: float, events: list[Event]) -> None:
        if GAP_S < (away_s := t - self.seen_at) < math.inf:
            events.append(Event(self.seen_at, self.signal.name, "gap", away_s))
            if away_s > LONG_ABSENCE_S:
                self.returned_at, self.away_s = t, away_s
                self.watched_s = 0.0
                self.gestures = {gesture: [] for gesture in GESTURES}
        self.seen_at = t

    def _find_gestures(self, t: float, row: Features, closure: float, events: list[Event]) -> None:
        if (step_s := t - self.blinks.last_t) < GAP_S:
            self.watched_s += step_s
        yaw, pitch = row["yaw_deg"], row["pitch_deg"]
        found = (
            self.blinks.take(t, closure),
            self.nods.take(t, pitch, yaw),
            self.shakes.take(t, yaw, pitch),
        )
        for gesture, began_at in zip(GESTURES, found, strict=True):
            counted = [s for s in self.gestures[gesture] if self.watched_s - s < RATE_WINDOW_S]
            if began_at is not None:
                events.append(Event(began_at, self.signal.name, gesture, None))
                counted.append(self.watched_s)
            self.gestures[gesture] = counted

    def _per_minute(self, gesture: str) -> float:
        if self.watched_s < LEAST_WATCHED_S:
            return math.nan
        return 60 * len(self.gestures[gesture]) / min(self.watched_s, RATE_WINDOW_S)

    def _problem(self, t: float, row: Features, rate_hz: float) -> str:
        if row["brightness"] < DARK:
            return "is too dark to read; add light, or uncover the camera"
        if row["unseated_faces"] and t - self.seen_at > GAP_S:
            if self.seen_at == -math.inf:
                return "has no place yet; everyone in `people` must be in view at once"
            return "is away; a face elsewhere in the picture is not taken for it"
        if rate_hz < SLOW * row["wanted_hz"]:
            return (
                f"is read less often than the {row['wanted_hz']:g} times a second that were meant; "
                "the machine is short of CPU, or the frames come slowly"
            )
        if t - self.returned_at < TOLD_FOR_S:
            return f"was away for {self.away_s:.0f} s; check that the same person took the place"
        return ""


def _both(row: Features, shape: str) -> float:
    return (row[f"{shape}_left_score"] + row[f"{shape}_right_score"]) / 2


def _gaze(row: Features) -> tuple[float, float]:
    """Add the turn of the eyes to that of the head."""
    rightward = row["eye_look_out_left_score"] + row["eye_look_in_right_score"]
    leftward = row["eye_look_in_left_score"] + row["eye_look_out_right_score"]
    upward = _both(row, "eye_look_up") - _both(row, "eye_look_down")
    return (
        row["yaw_deg"] + EYE_RANGE_DEG * (rightward - leftward) / 2,
        row["pitch_deg"] + EYE_RANGE_DEG * upward,
    )
