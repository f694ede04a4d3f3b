"""Exporting one file, whole or not at all."""

from pathlib import Path
from tempfile import TemporaryDirectory

from hsdaemon.analysis.export.bids import Entities, describe_dataset, write_bids
from hsdaemon.analysis.export.plain import write_csv, write_parquet
from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.recording.formats import open_recording


def export_file(
    path: Path, folder: Path, form: str, config: Config, entities: Entities
) -> list[str]:
    """Write as ``bids``, ``csv`` or ``parquet``, overwriting nothing, and give the notes."""
    try:
        with open_recording(path, config) as recording:
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder, prefix=".") as name:
                scratch = Path(name)
                if form == "bids":
                    write_bids(recording, scratch, path=path, config=config, entities=entities)
                else:
                    (write_csv if form == "csv" else write_parquet)(recording, scratch)
                _move_in(scratch, folder, path)
        if form == "bids":
            describe_dataset(folder)
    except OSError as error:
        raise RecordingError(f"cannot export {path} to {folder}: {error.strerror}") from None
    return list(dict.fromkeys(recording.notes))


def _move_in(scratch: Path, folder: Path, path: Path) -> None:
    written = sorted(file for file in scratch.rglob("*") if file.is_file())
    if not written:
        raise RecordingError(f"{path} has no samples to export")
    targets = [folder / file.relative_to(scratch) for file in written]
    if taken := next(filter(Path.exists, targets), None):
        raise RecordingError(f"{path} is not exported: {taken} exists, and is never overwritten")
    for file, target in zip(written, targets, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
