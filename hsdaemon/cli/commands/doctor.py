"""``hsdaemon doctor``."""

import logging
import signal
from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import leave, start_log
from hsdaemon.errors import ConfigError


def doctor(
    config: Annotated[
        Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")
    ] = Path("hsdaemon.toml"),
    seconds: Annotated[
        float, typer.Option(min=0, max=600, help="How long to try the sources; 0 starts none.")
    ] = 20.0,
) -> None:
    """Check a configuration against this machine and its sensors. A problem gives status 1."""
    from hsdaemon.config.file import load_config
    from hsdaemon.setup.doctor import examine
    from hsdaemon.setup.findings import Verdict

    start_log(logging.ERROR)  # The trial's warnings come back as findings.
    if not config.exists():
        raise ConfigError(f"there is no {config}; name one with -c, or run `hsdaemon init`")
    if not (settings := load_config(config)).source:
        raise ConfigError(f"{config} has no [[source]]; `hsdaemon init` writes them")
    if seconds:
        typer.echo(f"Checking, then trying the sources for {seconds:g} s. Wear them and sit still.")
    verdicts = set()
    try:
        for verdict, subject, text in examine(settings, seconds):
            typer.echo(f"{verdict:<8} {subject}: {text}")
            verdicts.add(verdict)
    except KeyboardInterrupt:
        leave(128 + signal.SIGINT)
    leave(int(Verdict.PROBLEM in verdicts))
