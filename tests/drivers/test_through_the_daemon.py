"""A patient's ECG, through each transport and the daemon, to a subscriber."""

import numpy as np
import pandas as pd
import pytest

from hsdrivers.emulators.cyton import CytonFirmware
from hsdrivers.emulators.terminal import Emulator
from tests.support.bluez import Bluez, private_bus
from tests.support.daemon import Daemon, hsdaemon
from tests.support.devices import real_ecg
from tests.support.peripherals import H10, Strap

SOURCES = """
[[source]]
driver = "cyton"
port = "{}"
person = "p1"
signals = [{{ kind = "ecg", column = 0 }}]

[[source]]
driver = "polar"
address = "{}"
person = "p2"

[[source]]
driver = "heart-rate"
address = "{}"
person = "p3"

[recording]
autostart = true
"""
CHANNELS = {"p1": "ecg", "p2": "ecg", "p3": "rr"}


def test_the_heart_rate_is_right_live_and_in_the_recording(data, tmp_path):
    ecg, beats = real_ecg(data)
    h10, strap, rates = H10(ecg_mv=ecg.at), Strap(beats=beats), {}

    def has_all(message):
        person = message["person"]
        rate = message["features"].get(f"{CHANNELS[person]}.heart_rate_bpm")
        if rate and np.isfinite(rate):
            rates.setdefault(person, []).append(rate)
        return len(rates) == 3 and min(map(len, rates.values())) > 80

    with private_bus(), Bluez(h10, strap), Emulator(CytonFirmware([ecg])) as emulator:
        sources = SOURCES.format(emulator.port, h10.address, strap.address)
        with Daemon(tmp_path, sources) as daemon, daemon.listen("features/") as features:
            features.until(has_all, 60)
            statuses = [daemon.source("streaming", number) for number in range(3)]
        assert daemon.process.returncode == 0
        assert h10.written[-2:] == [b"\x03\x00", b"\x03\x02"]
    true_bpm = 60 / np.diff(beats[beats < 20]).mean()
    medians = {person: np.median(found) for person, found in rates.items()}
    assert medians == pytest.approx(dict.fromkeys(CHANNELS, true_bpm), abs=1)
    assert [status["detail"] for status in statuses] == [""] * 3
    assert [status["battery_pct"] for status in statuses] == [None, 87, 87]

    [recording] = (tmp_path / "recordings").rglob("*.xdf")
    done = hsdaemon("analyze", recording, "-c", daemon.config, "--out", tmp_path, "--no-report")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / recording.stem / "features.csv").set_index("person")
    for person, channel in CHANNELS.items():
        assert table.loc[person, f"{channel}.heart_rate_bpm"].median() == pytest.approx(
            true_bpm, abs=1.5
        )
