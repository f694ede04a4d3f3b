"""The driver in the manual, installed as a package of its own."""

import re
import struct
import sys
from pathlib import Path

from hsdaemon.config.source import Source
from hsdaemon.engine.recognise import recognise
from hsdrivers.emulators.firmware import Firmware
from hsdrivers.emulators.terminal import Emulator
from tests.support.devices import Tap

PAGE = Path(__file__).parents[2] / "docs/writing-a-driver.md"


class AcmeFirmware(Firmware):
    inputs = 1

    def hear(self, data):
        if data == b"G":
            self.begin()
        return b""

    def frames(self, numbers):
        return b"".join(struct.pack("<BBH", 0xAA, number % 256, 4500) for number in numbers)


def test_the_example_is_found_and_reads_its_device(tmp_path, monkeypatch):
    (tmp_path / "acme.py").write_text(re.search("```python\n(.*?)```", PAGE.read_text(), re.S)[1])
    (package := tmp_path / "acme-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[hsdaemon.drivers]\nacme = acme:Acme\n")
    monkeypatch.syspath_prepend(tmp_path)
    with Emulator(AcmeFirmware([], 50)) as emulator:
        source = Source.model_validate({"driver": "acme", "port": emulator.port})
        del sys.modules["acme"]
        with Tap(source.device) as tap:
            assert (tap.samples("EDA", 20)[1] == 4.5).all()
    assert [signal.kind for signal in recognise(tap.streams["EDA"])] == ["eda"]
