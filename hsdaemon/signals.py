"""What a signal is: its kind, where it lies in a stream, and its unit."""

from dataclasses import dataclass
from enum import StrEnum

from hsdaemon.errors import SignalError


class Kind(StrEnum):
    """The kinds of signal. Media have no channel: a perceiver turns them into other streams."""

    ECG = "ecg"
    PPG = "ppg"
    RR = "rr"
    HR = "hr"
    EDA = "eda"
    RSP = "rsp"
    EMG = "emg"
    TEMP = "temp"
    EEG = "eeg"
    ACC = "acc"
    LIGHT = "light"
    NOISE = "noise"
    ROOM_TEMP = "room_temp"
    MARKERS = "markers"
    AUDIO = "audio"
    VIDEO = "video"


MEDIA_KINDS = (Kind.AUDIO, Kind.VIDEO)
GROUPED_KINDS = (Kind.EEG, Kind.ACC)
"""The kinds whose one channel reads several columns."""


class Site(StrEnum):
    """The facial muscles that tell pleasure from displeasure."""

    BROW = "brow"
    CHEEK = "cheek"


@dataclass(frozen=True)
class Signal:
    """Some columns of a stream, and all that a channel must know of them."""

    name: str
    """The channel's name, unique for its person: ``emg``, ``emg_2``."""
    kind: str
    columns: tuple[int, ...] = (0,)
    rate_hz: float = 0.0
    """The nominal rate; 0 leaves it to the stamps."""
    unit: str = ""
    """As ``spell_unit`` gives it; empty for the kind's usual unit."""
    labels: tuple[str, ...] = ()
    site: str | None = None


RAW = "raw"
"""The unit of a signal with an unknown scale, such as converter counts."""

_VOLTS_IN_MV = {"mV": 1.0, "uV": 1e-3, "V": 1e3, "nV": 1e-6}
_DEGREES_IN_C = {"C": 1.0, "F": 1 / 1.8, "K": 1.0}
SCALES: dict[str, dict[str, float]] = {
    Kind.ECG: _VOLTS_IN_MV,
    Kind.EMG: _VOLTS_IN_MV,
    Kind.EEG: {unit: scale * 1e3 for unit, scale in _VOLTS_IN_MV.items()},
    Kind.EDA: {"uS": 1.0, "nS": 1e-3, "mS": 1e3, "S": 1e6, "Ohm": 1e-6, "kOhm": 1e-3, "MOhm": 1.0},
    Kind.RR: {"s": 1.0, "ms": 1e-3, "1/1024s": 1 / 1024},
    Kind.TEMP: _DEGREES_IN_C,
    Kind.ROOM_TEMP: _DEGREES_IN_C,
    Kind.LIGHT: {"lux": 1.0},
    Kind.NOISE: {"dBA": 1.0},
    Kind.ACC: {"g": 1.0, "mg": 1e-3, "m/s2": 1 / 9.80665},
}
"""Factors to the unit that each kind works in. Pulse and breathing need no scale."""
ZEROS = {"F": 32.0, "K": 273.15}
"""What a unit reads at the working unit's zero, if not 0."""
_NEVER_RAW = (Kind.RR, Kind.TEMP, Kind.ROOM_TEMP, Kind.LIGHT, Kind.NOISE)

_SPELLINGS = {
    **dict.fromkeys(("counts", "adc", "au", "a.u.", "arbitrary", "bits"), RAW),
    **dict.fromkeys(("celsius", "celcius"), "c"),
    **dict.fromkeys(("m/s^2", "m/s²", "m/(s^2)"), "m/s2"),
    **dict.fromkeys(("db", "db(a)", "dbspl"), "dba"),
    "lx": "lux",
}
_WORDS = {
    **{"µ": "u", "μ": "u", "micro": "u", "milli": "m", "nano": "n", "kilo": "k", "mega": "m"},
    **{"volts": "v", "volt": "v", "siemens": "s", "mhos": "s", "mho": "s", "ohms": "ohm"},
    **{"ω": "ohm", "seconds": "s", "second": "s", "sec": "s", "fahrenheit": "f", "kelvin": "k"},
    **{"degrees": "", "degree": "", "deg": "", "°": "", " ": "", "_": "", "-": ""},
}


def spell_unit(kind: str, written: str) -> str:
    """Give a unit, however it was written, its one spelling.

    Raises:
        SignalError: The kind of signal has no such unit.
    """
    text = written.lower()
    for word, short in _WORDS.items():
        text = text.replace(word, short)
    text = _SPELLINGS.get(text, text)
    if kind not in SCALES or text in ("", "none", "n/a", "na", "unknown"):
        return ""
    units = [*SCALES[kind], *([] if kind in _NEVER_RAW else [RAW])]
    for unit in units:
        if unit.lower() == text:
            return unit
    raise SignalError(f"{written!r} is no unit of {kind}; its units are {', '.join(units)}")
