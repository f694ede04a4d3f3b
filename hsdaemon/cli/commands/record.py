"""``hsdaemon record``."""

from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, control_of, warn

record = typer.Typer(help="Start or stop a running daemon's recording.", no_args_is_help=True)


@record.command()
def start(
    config: ConfigFile = None,
    participant: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, those who are seated.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="NAME", help="For the file name.")] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="For the file name.")] = None,
    run: Annotated[int | None, typer.Option(metavar="N", help="By default, the next.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if a source is absent.")] = False,
) -> None:
    """Begin a new XDF file, and print its path."""
    with control_of(config) as control:
        reply = control.start_recording(
            participant=participant, session=session, task=task, run=run, force=force
        )
    warn(reply.warnings)
    print(reply.path)


@record.command()
def stop(config: ConfigFile = None) -> None:
    """Close the file, and print its path."""
    with control_of(config) as control:
        reply = control.stop_recording()
    warn(reply.warnings)
    print(reply.path)
