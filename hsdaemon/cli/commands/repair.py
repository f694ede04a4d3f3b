"""``hsdaemon repair``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import warn
from hsdaemon.plurals import counted


def repair(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An XDF file, ours or LabRecorder's.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, NAME_repaired.xdf beside it.")
    ] = None,
) -> None:
    """Copy all that is whole in a crashed recording. The original is left as it is."""
    from hsdaemon.recording.repair import repair

    result = repair(file, out)
    warn(result.notes)
    for name, count in result.samples:
        print(f"{name!r}: {counted(count, 'sample')}")
    print(result.path)
