"""Running an emulated device on a recording or on simulated signals."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

import numpy as np

from hsdaemon.config.file import Config
from hsdaemon.dsp.kernel import Floats
from hsdaemon.errors import ConfigError, RecordingError
from hsdaemon.recording.playback import Playback
from hsdaemon.setup.config_text import source_text
from hsdaemon.setup.discovery import emulated_ports
from hsdaemon.signals import RAW, SCALES, Signal
from hsdrivers.emulators.terminal import FIRMWARES, Emulator
from hsdrivers.emulators.waves import UNITS, Wave, simulated_waves, unitless
from hsdrivers.stream import Chunk

LONGEST_S = 1800.0
"""So much of a recording is kept in memory, and looped."""
MOST_INPUTS = 16
_USUAL_SIZES = {"ecg": 1.0, "emg": 0.3, "eeg": 50.0}
"""For signals recorded without a scale."""


def run_emulator(
    device: str,
    stop: Event,
    announce: Callable[[str], object],
    *,
    recording: Path | None,
    config: Config,
    link: Path | None,
) -> None:
    """Announce the source that reads the device, and play until ``stop`` is set."""
    if device not in FIRMWARES:
        raise ConfigError(f"there is no emulator {device!r}; there are {', '.join(FIRMWARES)}")
    firmware = FIRMWARES[device](
        recorded_waves(recording, config) if recording else simulated_waves()
    )
    if not firmware.waves:
        kinds = ", ".join(firmware.carries)
        raise RecordingError(f"{recording} has no signal that a {device} carries: {kinds}")
    table = {"driver": firmware.driver, "port": ""}
    with Emulator(firmware, link or emulated_ports() / device) as emulator:
        signals = {"signals": firmware.signals()} if firmware.signals() else {}
        table["port"] = emulator.port
        announce(source_text(f"An emulated {device}. Ctrl-C unplugs it.", table | signals))
        while not stop.is_set():
            time.sleep(0.1)


def recorded_waves(path: Path, config: Config) -> Sequence[Wave]:
    """Read the first person's signals, a wave for each column."""
    with Playback(path, config) as playback:
        routes = [route for route in playback.routes if any(s.kind in UNITS for s in route.signals)]
        routes = [route for route in routes if route.person == routes[0].person]
        chunks: dict[str, list[Chunk]] = {route.stream: [] for route in routes}
        began = np.inf
        for item in playback.play(10.0) if routes else ():
            if isinstance(item, Chunk) and item.stream in chunks:
                began = min(began, item.stamps.item(0))
                if item.stamps.item(0) > began + LONGEST_S:
                    break
                chunks[item.stream].append(item)
    waves = [
        _wave(signal, column, chunks[route.stream])
        for route in routes
        for signal in route.signals
        for column in signal.columns[:MOST_INPUTS]
        if signal.kind in UNITS and chunks[route.stream]
    ]
    return [wave for wave in waves if wave]


def _wave(signal: Signal, column: int, chunks: list[Chunk]) -> Wave | None:
    values = np.concatenate([chunk.values[:, column] for chunk in chunks]).astype(np.float64)
    values = values[np.isfinite(values)]
    span_s = chunks[-1].stamps.item(-1) - chunks[0].stamps.item(0)
    if len(values) < 2 or span_s <= 0:
        return None
    return Wave(signal.kind, signal.rate_hz or len(values) / span_s, _in_unit(signal, values))


def _in_unit(signal: Signal, values: Floats) -> Floats:
    kind = signal.kind
    if kind == "eda" and signal.unit == RAW:
        return 5 + 2 * unitless(values)
    if not UNITS[kind] or signal.unit == RAW:
        return _USUAL_SIZES.get(kind, 1.0) * unitless(values)
    values = values * SCALES[kind].get(signal.unit, 1.0)
    if kind == "eda":
        return 1 / np.maximum(values, 1e-3) if signal.unit.endswith("Ohm") else values
    return values - float(np.median(values))  # An electrode's offset would rail most boards.
