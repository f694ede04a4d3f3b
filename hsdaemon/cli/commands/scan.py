"""``hsdaemon scan``."""

import json
from dataclasses import asdict
from typing import Annotated

import typer


def scan(
    seconds: Annotated[
        float, typer.Option(min=0.1, max=120, help="How long to listen for Bluetooth devices.")
    ] = 10.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print it for a program.")] = False,
) -> None:
    """List serial, Bluetooth, LSL, camera and microphone sources. No port is opened."""
    from hsdaemon.setup.config_text import listing
    from hsdaemon.setup.discovery import survey

    seen = survey(seconds)
    print(json.dumps(asdict(seen), indent=2) if as_json else "\n".join(listing(seen)))
