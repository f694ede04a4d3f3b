"""One person's fusion, with real channels whose measurements a test sets."""

from hsdaemon.affect import EMOTIONS, Decision, Event
from hsdaemon.channels.emotion_points import axes_of
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.recipe import Recipe
from hsdaemon.fusion.fuser import Fuser
from hsdaemon.models.linear import shipped_models
from hsdaemon.signals import Signal

METHODS = ("weighted", "fuzzy", "features")
CALM_HEART = {"rate": 4.2, "rate_rise": 0.0}
RACING_HEART = {"rate": 4.6, "rate_rise": 0.4}
CALM_SKIN = {"surge": 0.05, "high_level": 0.0, "many_responses": 0.0}
SWEATING_SKIN = {"surge": 0.6, "high_level": 0.3, "many_responses": 3.0}


def _open(name):
    kind, site = ("emg", name) if name in ("brow", "cheek") else (name, None)
    return CHANNELS[kind](Signal(name, kind, site=site), shipped_models())


class Panel:
    def __init__(self, *names, room=(), **settings):
        self.channels = {name: _open(name) for name in names}
        self.room = {name: _open(name) for name in room}
        self.fuser = Fuser(Recipe(fusion={"smoothing_s": 0} | settings), shipped_models())
        self.fuser.meet(self.channels, self.room)
        self.t = 0.0

    def show(self, name, decision=None, *, quality=1.0, cues=None, of_room=False, **features):
        """Set a measurement. With cues, the channel's own model decides."""
        channel = (self.room if of_room else self.channels)[name]
        channel.quality, channel.cues = quality, cues or {}
        channel.features = channel.blank | features
        channel.decision = channel.model.decide(cues) if cues else decision or Decision({})
        return self

    def mark(self, text):
        self.fuser.hear(Event(self.t, "markers", "marker", text))

    def after(self, span_s=0.5):
        """Tick twice a second, with every channel fresh."""
        for _ in range(round(2 * span_s)):
            self.t += 0.5
            for channel in (*self.channels.values(), *self.room.values()):
                channel.measured_at = self.t
            fused = self.fuser.fuse(self.t, [c.vote(self.t) for c in self.channels.values()])
        return fused


def says(sd=0.3, **means):
    return Decision({axis: (mean, sd) for axis, mean in means.items()})


def feels(**probabilities):
    """Decide as a face does. The other emotions share what is left."""
    rest = (1 - sum(probabilities.values())) / (len(EMOTIONS) - len(probabilities))
    emotions = dict.fromkeys(EMOTIONS, rest) | probabilities
    return Decision(axes_of(emotions), emotions)
