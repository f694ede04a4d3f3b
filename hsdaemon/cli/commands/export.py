"""``hsdaemon export``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hsdaemon.cli.common import ConfigFile
from hsdaemon.errors import HsdaemonError

Label = Annotated[str | None, typer.Option(metavar="LABEL", help="For BIDS names.")]


def export(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="As for analyze.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset, or gets a folder each.")],
    form: Annotated[Literal["bids", "csv", "parquet"], typer.Option("--format")] = "bids",
    config: ConfigFile = None,
    participant: Label = None,
    session: Label = None,
    task: Label = None,
    run: Annotated[int | None, typer.Option(min=0, metavar="N", help="For BIDS names.")] = None,
) -> None:
    """Write recordings' samples and markers as BIDS, CSV or Parquet."""
    from hsdaemon.analysis.export.bids import Entities
    from hsdaemon.analysis.export.files import export_file
    from hsdaemon.analysis.naming import result_folders
    from hsdaemon.config.file import load_config

    settings = load_config(config)
    entities = Entities(participant, session, task, None if run is None else str(run))
    has_failed = False
    for path, own_folder in result_folders(files, out).items():
        folder = out if form == "bids" else own_folder
        try:
            notes = export_file(path, folder, form, settings, entities)
            lines = [f"{path}: {line}" for line in (*notes, f"exported to {folder}")]
        except HsdaemonError as error:
            lines, has_failed = [f"hsdaemon: {error}"], True
        typer.echo("\n".join(lines), err=True)
    raise typer.Exit(has_failed)
