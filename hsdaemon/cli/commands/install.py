"""``hsdaemon install``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile


def install(
    config: ConfigFile = None,
    room: Annotated[
        str | None, typer.Option(metavar="NAME", help="As one of several on this machine.")
    ] = None,
    user: Annotated[bool, typer.Option("--user", help="As a service of your login.")] = False,
    web: Annotated[bool, typer.Option("--web", help="Start the dashboard too.")] = False,
    root: Annotated[
        Path, typer.Option(metavar="DIR", help="Only write the files, under this folder.")
    ] = Path("/"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Install and start the systemd service. It first prints what it will do."""
    from hsdaemon.setup.installation import Installation
    from hsdaemon.setup.places import Places
    from hsdaemon.setup.steps import take_steps

    places = Places.of(room=room, is_user=user)
    plan = Installation(places, config, root=root.absolute(), with_web=web)
    print("This will", *[*map(str, plan.steps)] or ["change nothing"], sep="\n  ", flush=True)
    if dry_run:
        return
    if not yes:
        typer.confirm("Go ahead?", abort=True)
    take_steps(plan.steps)
    print("Installed.", *plan.notes, sep="\n  ")
