"""``hsdaemon init``."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    out: Annotated[
        Path, typer.Option("--out", "--config", "-c", metavar="FILE", help="The file to write.")
    ] = Path("hsdaemon.toml"),
    port: Annotated[
        list[str] | None,
        typer.Option(help="Also offer this serial port or classic Bluetooth address."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=120, help="How long to listen for Bluetooth devices.")
    ] = 10.0,
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
) -> None:
    """Find devices, ask who wears them and what is wired where, and write a configuration."""
    from hsdaemon.setup.interview import write_config

    write_config(out, span_s=seconds, ports=port or [], replace=force)
