"""Pairing a classic Bluetooth device, and binding it to a port at every boot."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from hsdrivers.serial_port import BLUETOOTH_ADDRESS, bound_ports

UNITS = Path("/etc/systemd/system")

_STEPS = """\
{address} uses classic Bluetooth. Switch it on and pair it once (the PIN is usually 1234):

bluetoothctl --timeout 15 scan bredr
bluetoothctl
    pair {address}
    trust {address}
    quit

Then bind it to a port, now and at every boot:

sudo tee {unit} <<'END'
[Unit]
Description=Serial port for {address}
Wants=bluetooth.service
After=bluetooth.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStartPre=-/usr/bin/rfcomm release {number}
ExecStart=/usr/bin/rfcomm bind {number} {address} 1
ExecStop=/usr/bin/rfcomm release {number}

[Install]
WantedBy=multi-user.target
END
sudo systemctl enable --now {unit.name}"""


def binding_guides(ports: Iterable[str]) -> dict[str, str]:
    """Give the steps for each port that is a Bluetooth address and that no unit of ours binds."""
    units = "".join(unit.read_text() for unit in UNITS.glob(_unit("*").name))
    bound = {
        address: int(path.removeprefix("/dev/rfcomm")) for address, path in bound_ports().items()
    }
    free = (n for n in count() if n not in bound.values() and not _unit(n).exists())
    guides = {}
    for port in filter(BLUETOOTH_ADDRESS.fullmatch, ports):
        if (address := port.upper()) not in units:
            number = bound[address] if address in bound else next(free)
            guides[port] = _STEPS.format(address=address, number=number, unit=_unit(number))
    return guides


def _unit(number: int | str) -> Path:
    return UNITS / f"hsdaemon-rfcomm{number}.service"
