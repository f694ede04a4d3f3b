"""Which axes a configuration's sources can speak to."""

from hsdaemon.affect import AXES
from hsdaemon.channels.registry import CHANNELS
from hsdaemon.config.source import SignalConfig, Source
from hsdaemon.models.linear import shipped_models
from hsdaemon.signals import Kind

SOURCES_OF = {
    "arousal": "any heart, skin, breathing, muscle or EEG sensor, a microphone or a camera",
    "pleasure": "skin conductance, brow or cheek EMG, frontal EEG, a microphone or a camera",
    "stance": "a microphone or a camera",
}
_WITHOUT_LINEAR_MODEL = {
    **dict.fromkeys((Kind.RSP, Kind.EMG, Kind.EEG), ("arousal",)),
    **dict.fromkeys((Kind.AUDIO, Kind.VIDEO), AXES),
}
_USUAL_KINDS = {
    "camera": (Kind.VIDEO,),
    "heart-rate": (Kind.RR,),
    "microphone": (Kind.AUDIO,),
    "muse": (Kind.EEG, Kind.PPG),
    "polar": (Kind.ECG,),
    "screen": (Kind.VIDEO,),
    "shimmer3": (Kind.PPG, Kind.EDA),
    "simulated": (Kind.ECG, Kind.EDA, Kind.RSP, Kind.EMG),
}


def axes_of(source: Source, channels: list[str]) -> set[str]:
    """Go by the declared signals, else by the channels that the source gave, else by its driver."""
    signals = source.signals
    if signals is None:
        seen = [kind for kind in Kind if any(name.split("_")[0] == kind for name in channels)]
        usual = getattr(source.device, "streams", ()) or _USUAL_KINDS.get(source.driver, ())
        signals = [SignalConfig(kind=kind) for kind in seen or usual]
    axes = {axis for signal in signals for axis in _axes_of_kind(signal.kind)}
    has_frontal_pair = source.driver == "muse" and any(s.kind == Kind.EEG for s in signals)
    return axes | ({"pleasure"} if has_frontal_pair or any(s.site for s in signals) else set())


def _axes_of_kind(kind: Kind) -> tuple[str, ...]:
    if kind in _WITHOUT_LINEAR_MODEL:
        return _WITHOUT_LINEAR_MODEL[kind]
    model = shipped_models().get(CHANNELS[kind].organ or kind)
    return tuple(model.axes) if model else ()
