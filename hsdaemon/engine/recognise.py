"""Telling what a stream holds from the labels, types and units that real applications give."""

import re

from hsdaemon.config.source import SignalConfig
from hsdaemon.signals import GROUPED_KINDS, Kind, Site
from hsdrivers.stream import Column, Stream

MOST_PULSES = 4
"""Optical headbands have up to sixteen columns, all of one pulse."""

_WORDS = {
    Kind.ECG: "(ecg|ekg|electrocardiogra)[a-z]*",
    Kind.EDA: "(eda|gsr|electrodermal|galvanic)[a-z]*|conductance|scl",
    Kind.RSP: "resp(bit[a-z]*|iration|iratory)?|rsp|pzt[a-z]*|rip|breath(ing)?",
    Kind.EMG: "(f?emg|electromyogra|corrugator|zygomatic)[a-z]*",
    Kind.EEG: "eeg[a-z]*",
    Kind.PPG: "(ppg|bvp|pleth|photopleth)[a-z]*|pulse|optics",
    Kind.TEMP: "(skin)?temp(erature)?|tmp|skt|thermopile",
    Kind.ACC: "acc([xyz]|bit[a-z]*)?|accel[a-z]*",
    Kind.RR: "rr(i|intervals?)?|ibi|ppi?",
    Kind.MARKERS: "markers?|trig(gers?)?|stim?",
}
_NOT_SIGNALS = re.compile(
    "n?seq|counter|index|time(stamps?)?|aux|gyro[a-z]*|mag|battery|eog|[hv]eog|raw|lux|status|quality"
    "|rate|hr|bpm|heartrate|freq|amplitude|range|amb(ient)?|room|error|contact"
    "|ergo|differentiated|derivative|phasic|tonic|peaks?|onsets?"
)
_ELECTRODE = re.compile(r"(fp|af|f|fc|ft|c|t|tp|cp|p|po|o)(z|\d{1,2})", re.IGNORECASE)
_NUMBERED = re.compile(r"(ch|chan|channel|value|lead)?[ :_#-]*\d*|[xyz]", re.IGNORECASE)
_UNITS = {Kind.EDA: "[uµμ]s(iemens)?|micro ?siemens", Kind.TEMP: "°c|degc|cel[sc]ius"}
_AMBIENT_UNITS = {Kind.LIGHT: "lu?x", Kind.NOISE: r"db ?(a|\(a\)|spl)"}
_SITES = {Site.BROW: "brow|corrugator|cor", Site.CHEEK: "cheek|zygomatic[a-z]*|zyg"}


def recognise(stream: Stream) -> list[SignalConfig]:
    """List the signals that a stream plainly holds, as a configuration would."""
    if stream.holds_markers:
        return [SignalConfig(kind=Kind.MARKERS)]
    if (stream.name, stream.type) == ("Strap", "HR"):
        return [SignalConfig(kind=Kind.HR)]  # Our driver sends it only if there are no intervals.
    if re.search("quality|impedance", f"{stream.name} {stream.type}", re.IGNORECASE):
        return []  # Such a stream is labelled like the signals that it describes.
    places: dict[Kind, list[int | str]] = {}
    for place, column in enumerate(stream.columns):
        if kind := _kind_of(column, stream):
            places.setdefault(kind, []).append(place)
    del places.get(Kind.PPG, [])[MOST_PULSES:]
    return [
        SignalConfig(kind=kind, column=column)
        for kind, columns in places.items()
        for column in ([columns] if kind in GROUPED_KINDS else columns)
    ]


def site_of(label: str) -> Site | None:
    """Tell which facial muscle a label names, if any."""
    words = _words(label)
    return next((s for s, p in _SITES.items() if any(re.fullmatch(p, w) for w in words)), None)


def is_beside_signals(label: str) -> bool:
    """Tell whether a label names something else that devices record, such as ``ECG status``."""
    words = _words(label)
    return any(map(_NOT_SIGNALS.fullmatch, words)) and not ("raw" in words and kind_named(label))


def _kind_of(column: Column, stream: Stream) -> Kind | None:
    if ambient := _ambient_kind(column):
        return ambient
    if is_beside_signals(column.label):
        return None
    if named := kind_named(column.label) or kind_named(column.type):
        return named
    by_stream = kind_named(stream.type) or (
        None if stream.type.upper() == "EXG" else kind_named(stream.name)
    )
    if _ELECTRODE.fullmatch(column.label) and by_stream in (Kind.EEG, None):
        return Kind.EEG
    for kind, pattern in _UNITS.items():
        if re.fullmatch(pattern, column.unit.lower()):
            return kind
    if by_stream == Kind.EEG:
        # Amplifiers call their stream EEG whatever is wired to them.
        return None if _NUMBERED.fullmatch(column.label) else Kind.EEG
    is_plain = len(stream.columns) <= (3 if by_stream == Kind.ACC else 1) or bool(column.label)
    return by_stream if is_plain else None


def _ambient_kind(column: Column) -> Kind | None:
    """Go by the unit for light and noise, since an optical pulse has an "ambient" column too."""
    is_of_room = {"room", "ambient", "air"}.intersection(_words(column.label))
    if is_of_room and kind_named(column.label) == Kind.TEMP:
        return Kind.ROOM_TEMP
    unit = column.unit.lower()
    return next((k for k, pattern in _AMBIENT_UNITS.items() if re.fullmatch(pattern, unit)), None)


def kind_named(text: str) -> Kind | None:
    """Give the one kind that a text names."""
    words = _words(text)
    kinds = [
        kind for kind, pattern in _WORDS.items() if any(re.fullmatch(pattern, w) for w in words)
    ]
    return kinds[0] if len(kinds) == 1 else None


def _words(text: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", text).lower())
