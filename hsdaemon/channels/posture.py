"""Posture, by rule: movement and leaning in for arousal, an open and upright body for stance."""

import math

from hsdaemon.affect import Decision, Event
from hsdaemon.channels.base import Features
from hsdaemon.channels.face import LONG_ABSENCE_S
from hsdaemon.channels.face_columns import POSTURE_COLUMNS
from hsdaemon.channels.perceived import PerceivedChannel
from hsdaemon.channels.rules import by_rule
from hsdaemon.models.linear import Models
from hsdaemon.signals import Signal

USUAL_S = 120.0
"""The memory of the person's usual distance and carriage of the head."""
MOVEMENT_S = 2.0
RESTING_MOVEMENT = 0.03
RESTING_OPENNESS = 1.35
"""Elbows and wrists, in shoulder widths apart, with the arms hanging."""
SILENT_AFTER_S = 2.8


class Posture(PerceivedChannel):
    """No labelled data stands behind these rules, so their spread is wide."""

    columns = POSTURE_COLUMNS
    feature_names = (
        "lean_pct",
        "head_lift_deg",
        "shoulder_tilt_deg",
        "openness_ratio",
        "movement_share",
        "hand_raised_share",
        "hand_at_face_share",
    )

    def __init__(self, signal: Signal, models: Models) -> None:
        super().__init__(signal, models)
        self.seen_at = self.first_at = -math.inf
        self.usual_size_px = self.usual_pitch_deg = 0.0
        self.movement = math.nan
        self.hands = {"hand_raised": 0.0, "hand_at_face": 0.0}

    def advance(self, t: float, events: list[Event]) -> None:
        """Take the rows up to ``t``, and fall silent soon after they stop."""
        super().advance(t, events)
        if self.quality and t - self.seen_at > SILENT_AFTER_S:
            self.conclude(self.seen_at, 0.0, ())

    def take(self, t: float, row: Features, events: list[Event]) -> None:
        """Take one look at the body."""
        elapsed_s, self.seen_at = t - self.seen_at, t
        if elapsed_s > LONG_ABSENCE_S:
            self.first_at, self.movement, share = t, math.nan, 1.0
        else:
            share = elapsed_s / (min(t - self.first_at, USUAL_S) + elapsed_s or 1)
        self.usual_size_px += share * (row["face_size_px"] - self.usual_size_px)
        self.usual_pitch_deg += share * (row["head_pitch_deg"] - self.usual_pitch_deg)
        if math.isnan(self.movement):
            self.movement = row["movement_share"]
        elif not math.isnan(change := row["movement_share"] - self.movement):
            self.movement -= change * math.expm1(-elapsed_s / MOVEMENT_S)
        for kind, before in self.hands.items():
            if row[kind] > before:
                events.append(Event(t, self.signal.name, kind, None))
            self.hands[kind] = row[kind]
        values = (
            100 * (row["face_size_px"] / self.usual_size_px - 1),
            row["head_pitch_deg"] - self.usual_pitch_deg,
            row["shoulder_tilt_deg"],
            row["openness_ratio"],
            self.movement,
            *self.hands.values(),
        )
        self.conclude(t, row["quality"], values)

    def classify(self, features: Features) -> Decision:
        """Apply the rules. Stance needs the shoulders in view."""
        movement, openness = features["movement_share"], features["openness_ratio"]
        raised, at_face = features["hand_raised_share"], features["hand_at_face_share"]
        arousal = 3 * (movement - RESTING_MOVEMENT) + features["lean_pct"] / 100 + 0.2 * raised
        stance = features["head_lift_deg"] / 60 + 0.2 * raised - 0.2 * at_face
        if not math.isnan(openness):
            stance += 0.5 * (openness - RESTING_OPENNESS)
        has_shoulders = not math.isnan(features["shoulder_tilt_deg"])
        return by_rule(arousal=arousal, stance=stance if has_shoulders else math.nan)
