"""A CSV or Parquet file for each stream, with every sample as it was recorded."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from hsdaemon.analysis.naming import Names, safe_name
from hsdaemon.analysis.tables import as_text
from hsdaemon.engine.recognise import kind_named
from hsdaemon.recording.tracks import Recording, Track
from hsdaemon.signals import Kind
from hsdrivers.stream import Column, Stream


def write_csv(recording: Recording, folder: Path) -> None:
    """Put the units in the header, where ``analyze`` finds them again."""
    for path, track in _paths(recording, folder, ".csv"):
        units = [column.unit for column in track.stream.columns]
        names = zip(_column_names(track.stream), units, strict=True)
        header = [as_text(f"{name} ({unit})" if unit else name) for name, unit in names]
        _write(csv.CSVWriter, path, _tables(track, header, is_for_spreadsheets=True))


def write_parquet(recording: Recording, folder: Path) -> None:
    """Keep each column's type, with its unit and the stream's description as metadata."""
    for path, track in _paths(recording, folder, ".parquet"):
        tables = _tables(track, _column_names(track.stream), is_for_spreadsheets=False)
        _write(parquet.ParquetWriter, path, tables)


def _paths(recording: Recording, folder: Path, suffix: str) -> Iterator[tuple[Path, Track]]:
    names = Names()
    for track in recording.tracks:
        namesakes = [_details(o) for o in recording.tracks if o.stream.name == track.stream.name]
        telling = (
            own
            for own, *others in zip(_details(track), *namesakes, strict=True)
            if len(set(others)) > 1
        )
        name = safe_name("_".join([track.stream.name, *telling])) or "stream"
        yield folder / (names.take(name) + suffix), track


def _details(track: Track) -> tuple[str, str]:
    """Give what may tell a stream from others of its name."""
    return track.person or "", track.stream.type or f"{track.stream.rate_hz:.0f}Hz"


def _column_names(stream: Stream) -> list[str]:
    names = Names("t")
    return [names.take(_title(column) or f"column_{n}") for n, column in enumerate(stream.columns)]


def _title(column: Column) -> str:
    """Add the sensor to a label that is only a port's."""
    is_port = kind_named(column.type) not in (None, Kind.EEG, kind_named(column.label))
    return f"{column.type} {column.label}".strip() if is_port else column.label


def _tables(track: Track, names: list[str], *, is_for_spreadsheets: bool) -> Iterator[Any]:
    stream = track.stream
    about = {"name": stream.name, "type": stream.type, "rate_hz": str(stream.rate_hz)}
    units = ["s", *(column.unit for column in stream.columns)]
    for times, values in track.runs():
        if values.dtype == object and is_for_spreadsheets:
            values = np.vectorize(as_text, otypes=[object])(values)
        arrays = [pa.array(each, from_pandas=is_for_spreadsheets) for each in (times, *values.T)]
        fields = [
            pa.field(name, array.type, metadata={"unit": unit})
            for name, array, unit in zip(("t", *names), arrays, units, strict=True)
        ]
        yield pa.table(arrays, schema=pa.schema(fields, metadata=about))


def _write(writer_class: Any, path: Path, tables: Iterator[Any]) -> None:
    if (first := next(tables, None)) is not None:
        with path.open("wb") as file, writer_class(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
