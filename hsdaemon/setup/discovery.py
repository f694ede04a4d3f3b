"""Finding what could be a source. No port is opened and no sensor is connected to."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from serial.tools.list_ports import comports

from hsdaemon.engine.recognise import recognise
from hsdrivers import heart_rate, muse, radio, serial_port
from hsdrivers.errors import DriverError
from hsdrivers.lsl_inlet import Inlet, describe, visible_streams
from hsdrivers.microphone import list_inputs

DEV = Path("/dev")
VIDEO_CLASS = Path("/sys/class/video4linux")
LSL_S = 2.0
SERIAL_DRIVERS: tuple[str, ...] = ("bitalino", "chords", "cyton", "lines", "shimmer3")
CLASSIC_DRIVERS = ("bitalino", "shimmer3")

_CYTON_DONGLE = 0x0403, 0x6015
_ARDUINO_VENDORS = {0x2341, 0x2A03, 0x1A86, 0x10C4, 0x2E8A, 0x303A, 0x0483}
"""Arduino's two, and the makers of the USB chips on other such boards."""


@dataclass(frozen=True)
class Found:
    """A device, and the settings that tell it from every other."""

    transport: str
    name: str
    drivers: tuple[str, ...]
    """Those that it could need, the likeliest first."""
    settings: dict[str, Any]
    note: str = ""
    kinds: tuple[str, ...] = ()
    """The signals recognised in an LSL stream."""


@dataclass
class Survey:
    """All that was found, and why any kind of source could not be searched."""

    found: list[Found] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)


def survey(span_s: float) -> Survey:
    """Search every transport at once, listening to the radio for ``span_s``."""
    searches: dict[str, Callable[[], Iterator[Found]]] = {
        "serial": _serial_ports,
        "bluetooth": lambda: _radio_devices(span_s),
        "lsl": _lsl_streams,
        "camera": _cameras,
        "microphone": _microphones,
    }
    result = Survey()
    with ThreadPoolExecutor(len(searches)) as pool:
        running = {name: pool.submit(list, search()) for name, search in searches.items()}
    for name, search in running.items():
        try:
            result.found += search.result()
        except (DriverError, OSError) as error:
            result.problems[name] = str(error)
    # A classic device that the radio has named is also there as a nameless bound port.
    named = [f.settings for f in result.found if f.transport == "bluetooth"]
    result.found = [f for f in result.found if f.transport != "serial" or f.settings not in named]
    return result


def emulated_ports() -> Path:
    """Give the folder in which emulators link to their ports, which no system lists."""
    return user_cache_path("hsdaemon") / "emulated"


def stable_path(device: Path, *folders: str) -> Path:
    """Give the first link to a device in some folders of /dev, since its own number changes."""
    links = (link for folder in folders for link in sorted((DEV / folder).glob("*")))
    return next((link for link in links if link.resolve() == device.resolve()), device)


def _serial_ports() -> Iterator[Found]:
    for port in sorted(comports()):
        if port.hwid == "n/a":
            continue  # A placeholder of the kernel's, or a Bluetooth port, which comes below.
        drivers = SERIAL_DRIVERS
        if (port.vid, port.pid) == _CYTON_DONGLE:
            drivers = ("cyton", "lines")
        elif port.vid in _ARDUINO_VENDORS:
            drivers = ("lines", "chords")
        # Without a serial number, two boards of a kind have one id, and only the socket differs.
        folders = ["serial/by-id"] * bool(port.serial_number) + ["serial/by-path"]
        path = stable_path(Path(port.device), *folders)
        note = "known by its USB socket, so keep it there" if path.parent.name == "by-path" else ""
        yield Found("serial", port.description, drivers, {"port": str(path)}, note)
    for address, bound in serial_port.bound_ports().items():
        yield Found("serial", bound, CLASSIC_DRIVERS, {"port": address})
    for link in sorted(emulated_ports().glob("*")):
        if link.exists() and (driver := link.name.partition("-")[0]) in SERIAL_DRIVERS:
            yield Found("serial", f"emulated {link.name}", (driver,), {"port": str(link)})


def _radio_devices(span_s: float) -> Iterator[Found]:
    for device, advertised in sorted(radio.listen(span_s), key=lambda pair: -pair[1].rssi):
        name = advertised.local_name or device.name or "unnamed"
        if driver := _driver_of(name.lower(), advertised.service_uuids):
            key = "port" if driver in CLASSIC_DRIVERS else "address"
            yield Found(
                "bluetooth", name, (driver,), {key: device.address}, f"{advertised.rssi} dBm"
            )


def _driver_of(name: str, services: list[str]) -> str | None:
    if name.startswith(CLASSIC_DRIVERS):
        return next(filter(name.startswith, CLASSIC_DRIVERS))
    if name.startswith(("polar h10", "polar sense", "polar oh1")):
        return "polar"
    if name.startswith("muse") or muse.SERVICE in services:
        return "muse"
    return "heart-rate" if heart_rate.SERVICE in services else None


def _lsl_streams() -> Iterator[Found]:
    visible_streams()
    time.sleep(LSL_S)
    devices: dict[tuple[str, str, str], list[str]] = {}
    for info in (info for info in visible_streams() if not describe(info).is_output):
        kinds = devices.setdefault((info.name(), info.source_id(), info.hostname()), [])
        with suppress(DriverError), closing(Inlet(info)) as inlet:  # Labels come only this way.
            kinds += [signal.kind.value for signal in recognise(inlet.stream)]
    for (name, source_id, host), kinds in sorted(devices.items()):
        settings = {"stream": name} | ({"source_id": source_id} if source_id else {"host": host})
        note = f"{', '.join(dict.fromkeys(kinds)) or 'no signal recognised'}; from {host}"
        yield Found("lsl", name, ("lsl",), settings, note, tuple(kinds))


def _cameras() -> Iterator[Found]:
    for node in sorted(VIDEO_CLASS.glob("video*")):
        if (node / "index").read_text().strip() == "0":  # Further nodes carry only metadata.
            path = stable_path(DEV / node.name, "v4l/by-id", "v4l/by-path")
            name = (node / "name").read_text(errors="replace").strip()
            yield Found("camera", name, ("camera",), {"device": str(path)})


def _microphones() -> Iterator[Found]:
    for name in list_inputs():
        # ALSA's card number changes from boot to boot.
        yield Found("microphone", name, ("microphone",), {"device": name.partition(" (hw:")[0]})
