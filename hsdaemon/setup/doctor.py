"""Checking a configuration from the machine up to the estimates."""

from collections.abc import Iterator
from statistics import median

from hsdaemon.affect import AXES
from hsdaemon.channels.base import LEAST_QUALITY
from hsdaemon.config.file import Config
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import HsdaemonError
from hsdaemon.setup.findings import Finding, Verdict
from hsdaemon.setup.machine_checks import check_machine
from hsdaemon.setup.reach import SOURCES_OF, axes_of
from hsdaemon.setup.trial import Message, Trial, try_out

GOOD_QUALITY = 0.5
LOW_BATTERY_PCT = 20
RECENT_S = 3.0
SETTLING_S = 10.0
"""How long a good ECG or skin conductance may take to show its quality."""

_FIXES = {
    "ecg": "moisten or renew the electrodes, check the leads, and keep away from mains cables",
    "eda": "check that both electrodes are on the skin",
    "eeg": "move hair from under the electrodes, moisten them, and sit still",
    "emg": "check that the electrodes are on, and that the amplifier does not clip",
    "ppg": "fit the sensor snugly, shield it from light, and keep still",
    "rr": "moisten the strap and tighten it",
    "rsp": "tighten the belt, or listen longer with --seconds 40",
    "face": "face the camera, in even light",
    "posture": "have head and shoulders in the picture",
    "voice": "speak during the check, and see that the input is not muted",
    "words": "speak a whole sentence during the check",
}
_MAY_REST = ("face", "posture", "voice", "words", "rsp", "hr")
"""Channels that can have nothing to say in a short trial although all is well."""


def examine(config: Config, span_s: float) -> Iterator[Finding]:
    """Check the machine, listen to the sources for ``span_s`` if that is not 0, and sum up."""
    told = set()
    for finding in check_machine(config):
        told.add(finding.text)
        yield finding
    trial = Trial({"sources": []}, {})
    if span_s:
        try:
            trial = try_out(config, span_s)
        except HsdaemonError as error:
            if str(error) not in told:
                yield Finding(Verdict.PROBLEM, "daemon", str(error))
    for source in trial.status["sources"]:
        yield from _judge_source(source)
    channels = [f for pair in trial.estimates.items() for f in _judge_channels(*pair)]
    yield from channels
    if span_s < SETTLING_S and any(finding.verdict != Verdict.OK for finding in channels):
        text = f"a good signal can read low after only {span_s:g} s; try again without --seconds"
        yield Finding(Verdict.WARNING, "trial", text)
    yield from _judge_axes(config, trial)


def _judge_source(source: Message) -> Iterator[Finding]:
    name, detail = source["name"], source["detail"]
    if source["state"] != "streaming":
        yield Finding(Verdict.PROBLEM, name, f"{source['state']}: {detail}")
        return
    yield (
        Finding(Verdict.WARNING, name, detail) if detail else Finding(Verdict.OK, name, "streaming")
    )
    if source["has_contact"] is False:
        yield Finding(Verdict.PROBLEM, name, "it has no contact with the skin; put it on")
    if (charge := source["battery_pct"]) is not None and charge < LOW_BATTERY_PCT:
        yield Finding(
            Verdict.WARNING, name, f"its battery is at {charge:.0f} %; charge or change it"
        )
    for stream in source["streams"]:
        if stream["lost"] > 0.01 * stream["samples"]:
            fix = "move it nearer to the receiver, or lower its rate"
            yield Finding(Verdict.WARNING, name, f"{stream['lost']} samples were lost; {fix}")


def _judge_channels(person: str, estimates: list[Message]) -> Iterator[Finding]:
    recent = [e["channels"] for e in estimates if e["t"] > estimates[-1]["t"] - RECENT_S]
    for name in recent[-1]:
        quality = median(channels[name]["quality"] for channels in recent if name in channels)
        subject, text, kind = f"{person} {name}", f"quality {quality:.2f}", name.split("_")[0]
        if quality >= GOOD_QUALITY:
            yield Finding(Verdict.OK, subject, text)
        else:
            is_unusable = quality < LEAST_QUALITY and kind not in _MAY_REST
            fix = _FIXES.get(kind, "check that the sensor is on the skin, and its column")
            verdict = Verdict.PROBLEM if is_unusable else Verdict.WARNING
            yield Finding(verdict, subject, f"{text}; {fix}")


def _judge_axes(config: Config, trial: Trial) -> Iterator[Finding]:
    reached: dict[str, set[str]] = {}
    reports = dict(enumerate(trial.status["sources"]))
    for number, source in enumerate(config.source):
        streams = reports[number]["streams"] if number in reports else []
        axes = axes_of(source, [name for stream in streams for name in stream["channels"]])
        for person in source.people or [source.person]:
            reached.setdefault(person, set()).update(axes)
    reached.pop(ROOM, None)
    for person, axes in reached.items():
        axes.update(axis for estimate in trial.estimates.get(person, ()) for axis in estimate["sd"])
        if not axes:
            fix = "start its sources, or list their signals"
            yield Finding(Verdict.WARNING, person, f"no signal is known that gives any axis; {fix}")
            continue
        lacking = [f"; {axis} needs {SOURCES_OF[axis]}" for axis in AXES if axis not in axes]
        known = ", ".join(axis for axis in AXES if axis in axes)
        yield Finding(Verdict.OK, person, f"this set-up can estimate {known}{''.join(lacking)}")
