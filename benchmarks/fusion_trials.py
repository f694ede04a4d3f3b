"""Playing a session once, to every fusion method and with every fault."""

import math
from copy import deepcopy

import numpy as np

from benchmarks.fusion_rivals import DecayingEvents, PlainMean
from hsdaemon.config.recipe import Recipe
from hsdaemon.engine.engine import Engine
from hsdaemon.engine.inputs import Tick
from hsdaemon.fusion.fuser import Fuser
from hsdaemon.learning.corpus import PERSON, RATED_AXES, play
from hsdaemon.recording.archive import read_signals
from hsdrivers.stream import Chunk

METHODS = ("weighted", "fuzzy", "features")
RIVALS = {"plain mean": PlainMean, "decaying events": DecayingEvents}
FALLIBLE = ("eda", "ppg")
FAULTS = ("noise", "frozen", "detached", "unplugged")
UNKNOWN = (math.nan, math.nan)


class Trial:
    """A fusion that watches some channels. A row is t, and each rated axis's mean and spread."""

    def __init__(self, method, models, channels):
        rival = RIVALS.get(method)
        self.fuser = rival() if rival else Fuser(Recipe(fusion={"method": method}), models)
        self.channels, self.rows = channels, []
        self.fuser.meet(channels, {})

    def tick(self, t):
        votes = [channel.vote(t) for channel in self.channels.values()]
        self.rows.append(row_of(t, self.fuser.fuse(t, votes).axes))

    def fork(self, method, models, channels):
        """Go on from here with other channels."""
        twin = Trial(method, models, channels)
        twin.rows = self.rows.copy()
        if method in RIVALS:
            twin.fuser = deepcopy(self.fuser)
        else:
            twin.fuser.restore(self.fuser.save())
        return twin


class Faulty:
    """A copy of a channel that gets spoiled samples from now on."""

    def __init__(self, channels, kind, fault, whole, models):
        sound = channels[kind]
        self.channel = type(sound)(sound.signal, models)
        self.channel.meet(channels)
        self.channel.restore(sound.save())
        self.fault, self.mean, self.sd = fault, whole.mean(), whole.std()
        self.random, self.stuck_at = np.random.default_rng(0), None

    def append(self, chunk):
        self.stuck_at = chunk.values[0] if self.stuck_at is None else self.stuck_at
        noise = self.random.normal(0, self.sd, chunk.values.shape)
        spoiled = {
            "noise": self.mean + noise,
            "frozen": np.full_like(noise, self.stuck_at),
            "detached": noise / 100,
        }
        if self.fault != "unplugged":
            self.channel.append(chunk.stamps, spoiled[self.fault])


def row_of(t, axes):
    return [t, *(part for axis in RATED_AXES for part in axes.get(axis, UNKNOWN))]


def run_trials(session, models):
    """Give the rows by (method, case). The engine's own are those of ("weighted", "all")."""
    engine, own, trials, faulty = Engine(models=models), [], {}, {}
    signals = [read_signals(path) for path, _ in session.parts]
    half_s = session.segments[-1].end / 2
    for item in play(session):
        if isinstance(item, Chunk):
            channels, kind = engine.people[PERSON].channels, item.stream
            trials = trials or _begin(channels, models)
            if kind in FALLIBLE and "ppg" in channels and item.stamps[0] >= half_s:
                if kind not in faulty:
                    whole = np.concatenate([part[kind][1] for part in signals])
                    faulty[kind] = [Faulty(channels, kind, name, whole, models) for name in FAULTS]
                    trials |= _fork(trials, channels, kind, faulty[kind], models)
                for copy in faulty[kind]:
                    copy.append(item)
        result = engine.feed(item)
        if isinstance(item, Tick):
            own.append(row_of(item.t, result.estimate.axes))
            for copy in (copy for copies in faulty.values() for copy in copies):
                copy.channel.advance(item.t, [])
            for trial in trials.values():
                trial.tick(item.t)
    return {key: np.array(trial.rows, np.float32) for key, trial in trials.items()} | {
        ("weighted", "all"): np.array(own, np.float32)
    }


def _begin(channels, models):
    cases = {"all": channels}
    for kind in FALLIBLE if "ppg" in channels else ():
        cases[f"no {kind}"] = {name: c for name, c in channels.items() if name != kind}
    return {
        (method, case): Trial(method, models, chosen)
        for method in (*METHODS, *RIVALS)
        for case, chosen in cases.items()
    }


def _fork(trials, channels, kind, copies, models):
    return {
        (method, f"{kind} {copy.fault}"): trials[method, "all"].fork(
            method, models, channels | {kind: copy.channel}
        )
        for method in (*METHODS, *RIVALS)
        for copy in copies
    }
