"""Checks of a configuration against this machine, for which no device is started."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from hsdaemon.config.file import Config
from hsdaemon.perceivers.catalogue import lacking_models, needed_models
from hsdaemon.setup.binding import binding_guides
from hsdaemon.setup.discovery import stable_path
from hsdaemon.setup.findings import Finding, Verdict
from hsdrivers import serial_port
from hsdrivers.ble_sensor import BleSensor
from hsdrivers.errors import DriverError
from hsdrivers.microphone import list_inputs
from hsdrivers.radio import listen
from hsdrivers.serial_sensor import SerialSensor

UDEV_RULES = Path(__file__).with_name("udev") / "70-hsdaemon.rules"
USB_SERIAL = Path("/sys/bus/usb-serial/devices")
LEAST_FREE_GB = 2.0


def check_machine(config: Config) -> Iterator[Finding]:
    """Check whatever the configuration needs, and nothing else."""
    devices = [source.device for source in config.source]
    ports = [device.port for device in devices if isinstance(device, SerialSensor)]
    guides = binding_guides(ports)
    for port in ports:
        yield from _check_port(port, guides.get(port))
    if any(isinstance(device, BleSensor) for device in devices):
        try:
            listen(0.1)
            yield Finding(Verdict.OK, "Bluetooth", "the adapter is on and scans")
        except DriverError as error:
            yield Finding(Verdict.PROBLEM, "Bluetooth", str(error))
    if any(source.driver == "microphone" for source in config.source):
        yield _check_sound()
    for lack in (lacking := lacking_models(config)):
        yield Finding(Verdict.PROBLEM, "models", lack)
    if not lacking and (needed := needed_models(config)):
        yield Finding(Verdict.OK, "models", ", ".join(model.name for model in needed))
    yield _check_disk(config.recording.directory, is_needed=config.recording.autostart)


def _check_port(port: str, guide: str | None) -> Iterator[Finding]:
    if (path := serial_port.locate(port)) is None:
        fix = guide or "Run `sudo systemctl restart 'hsdaemon-rfcomm*' --all`"
        is_address = serial_port.BLUETOOTH_ADDRESS.fullmatch(port)
        text = f"no port is bound to it. {fix}" if is_address else serial_port.why_absent(port)
        yield Finding(Verdict.PROBLEM, port, text)
        return
    if os.access(path, os.R_OK | os.W_OK):
        yield Finding(Verdict.OK, port, "it is there and may be opened")
    else:
        yield Finding(Verdict.PROBLEM, port, serial_port.why_denied(path))
    if guide:
        yield Finding(Verdict.WARNING, port, f"its binding may not survive a reboot. {guide}")
    addresses = {bound: address for address, bound in serial_port.bound_ports().items()}
    stable = addresses.get(port) or stable_path(Path(port), "serial/by-id", "serial/by-path")
    if not Path(port).is_symlink() and str(stable) != port:
        text = f'another device may get this name; write port = "{stable}"'
        yield Finding(Verdict.WARNING, port, text)
    timer = USB_SERIAL / Path(path).resolve().name / "latency_timer"
    if timer.exists() and (delay_ms := int(timer.read_text())) > 2:
        command = f"sudo cp {shlex.quote(str(UDEV_RULES))} /etc/udev/rules.d/"
        text = f"its adapter holds data for {delay_ms} ms; run `{command}` and plug it in again"
        yield Finding(Verdict.WARNING, port, text)


def _check_sound() -> Finding:
    try:
        names = list_inputs()
    except DriverError as error:
        return Finding(Verdict.PROBLEM, "PortAudio", str(error))
    if names:
        return Finding(Verdict.OK, "PortAudio", f"it has the inputs {', '.join(map(repr, names))}")
    text = "it sees no input; plug one in, and add this user to the group audio"
    return Finding(Verdict.PROBLEM, "PortAudio", text)


def _check_disk(directory: Path, *, is_needed: bool) -> Finding:
    verdict = Verdict.PROBLEM if is_needed else Verdict.WARNING
    fix = "or name another folder as [recording] directory"
    # The daemon makes the folder, but not its parent.
    folder = directory if os.path.lexists(directory) else directory.parent
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where it may not look)
        return Finding(verdict, "disk", f"there is no folder {folder}; make or mount it, {fix}")
    if not os.access(folder, os.W_OK | os.X_OK):
        return Finding(verdict, "disk", f"{folder} may not be written to; change its owner, {fix}")
    free_gb = shutil.disk_usage(folder).free / 1e9
    room = f"{free_gb:.1f} GB are free for {directory}"
    if free_gb < LEAST_FREE_GB:
        return Finding(Verdict.WARNING, "disk", f"only {room}; make room, {fix}")
    return Finding(Verdict.OK, "disk", room)
