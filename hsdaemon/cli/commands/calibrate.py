"""``hsdaemon calibrate``."""

from typing import TYPE_CHECKING, Annotated

import typer

from hsdaemon.cli.common import ConfigFile, daemon_address, warn
from hsdaemon.errors import CommandError

if TYPE_CHECKING:
    from hsdaemon.client import Calibration, Reply, Subscriber

SILENCE_S = 15.0
"""Longer than the slowest rate of estimates leaves between two."""
LEAD_S = 2.0
"""A tick may be published a little before its time, if a device's stamps run ahead."""


def calibrate(
    config: ConfigFile = None,
    person: Annotated[
        str | None, typer.Option(metavar="SEAT", help="By default, it is for everyone.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Of the rest; 120 by default.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Show the progress, and how it ends.")] = True,
    clear: Annotated[
        bool, typer.Option("--clear", help="Stop, and let the baseline move again.")
    ] = False,
) -> None:
    """Take a resting baseline, and hold it."""
    from hsdaemon.client import Control, Subscriber

    address = daemon_address(config)
    with Control(address) as control, Subscriber(address, person=person) as estimates:
        reply = control.calibrate(person=person, duration_s=duration, clear=clear)
        warn(reply.warnings)
        people = ", ".join(reply.people)
        if clear:
            print(f"no baseline is held for {people}")
            return
        print(f"{people}: sit still and rest for {reply.duration_s:g} s", flush=True)
        if wait:
            _tell(_follow(estimates, reply))


def _follow(estimates: Subscriber, reply: Reply) -> dict[str, Calibration | None]:
    """Give how each seat's calibration ended; None if something else ended it."""
    from rich.console import Console
    from rich.progress import Progress

    ends: dict[str, Calibration | None] = {}
    with Progress(console=Console(stderr=True), transient=True) as progress:
        bars = {seat: progress.add_task(seat, total=1) for seat in reply.people}
        while len(ends) < len(bars):
            if not (estimate := estimates.receive(SILENCE_S)):
                raise CommandError("the daemon stopped before the calibration had ended")
            if estimate.person not in bars.keys() - ends:
                continue
            own = estimate.calibration
            if not own or own["began"] != reply.t:
                if estimate.t > (reply.t or 0) + LEAD_S:
                    ends[estimate.person] = None
            elif own["state"] == "running":
                progress.update(bars[estimate.person], completed=own["progress"])
            else:
                ends[estimate.person] = own
    return ends


def _tell(ends: dict[str, Calibration | None]) -> None:
    faults = []
    for seat, end in ends.items():
        if end is None:
            faults.append(f"{seat}: another command ended the calibration")
            continue
        lack = f"{seat}: too little clean signal from {', '.join(end['missing'])}"
        if end["state"] == "failed":
            faults.append(f"{lack}; check the sensors, or rest for longer")
        else:
            warn([lack] if end["missing"] else [])
            print(f"{seat}: the baseline is held for {', '.join(end['held'])}")
    if faults:
        raise CommandError("\n".join(faults))
