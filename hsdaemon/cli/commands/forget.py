"""``hsdaemon forget``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, daemon_address, warn
from hsdaemon.cli.seats import OneSeat
from hsdaemon.errors import CommandError, SocketError


def forget(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="The participant; by default, whoever is in the seat."),
    ] = None,
    person: OneSeat = None,
    config: ConfigFile = None,
) -> None:
    """Erase a participant's profile and all that was learned of them. Recordings stay."""
    from hsdaemon.client import Control, read_status

    address = daemon_address(config)
    try:
        read_status(address)
    except SocketError:
        if not (name and config and not person and _erase_alone(name, config)):
            raise
        print(f"erased the profile of {name}")
        return
    with Control(address) as control:
        reply = control.forget(name, person=person)
    warn(reply.warnings)
    if reply.erased:
        print(f"erased the profile of {reply.participant}")
    for seat in reply.people:
        print(f"{seat} starts afresh")


def _erase_alone(name: str, config: Path) -> bool:
    """Without a daemon. False if the configuration keeps no profiles."""
    from hsdaemon.config.file import load_config
    from hsdaemon.service.profiles import erase_profile, profile_path

    folder = load_config(config).person.profiles
    if folder and not erase_profile(profile_path(folder, name)):
        raise CommandError(f"there is no profile of {name} in {folder}")
    return folder is not None
