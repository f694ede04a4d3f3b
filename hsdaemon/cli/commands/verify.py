"""``hsdaemon verify``."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hsdaemon.plurals import counted

if TYPE_CHECKING:
    from hsdaemon.recording.verify import Verdict

LISTED_GAPS = 5


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An XDF file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print all that was found.")] = False,
) -> None:
    """Report a recording's gaps, rates and losses, and confirm its estimates."""
    from hsdaemon.recording.verify import verify

    verdict = verify(file)
    print(json.dumps(asdict(verdict), indent=2) if as_json else "\n".join(_lines(verdict)))
    raise typer.Exit(bool(verdict.problems))


def _lines(verdict: Verdict) -> Iterator[str]:
    for stream in verdict.streams:
        whose = f" of {stream.person}" if stream.person else ""
        line = f"{stream.name!r} ({stream.type!r}){whose}: {counted(stream.samples, 'sample')}"
        line += f" in {stream.duration_s:.1f} s"
        if stream.nominal_hz and stream.rate_hz:
            line += f", {stream.rate_hz:.2f} Hz (nominal {stream.nominal_hz:g})"
            line += f", {counted(len(stream.gaps), 'gap')}, {counted(stream.lost, 'sample')} lost"
        yield line
        for t, length_s in sorted(stream.gaps, key=lambda gap: -gap[1])[:LISTED_GAPS]:
            yield f"    a gap of {length_s:.3f} s at {t:.3f}"
    if (check := verdict.estimates) and not check.differing:
        yield (
            f"{counted(check.compared, 'estimate')} confirmed; "
            f"the largest difference is {check.largest_difference:.1g}"
        )
    yield from (f"note: {note}" for note in verdict.notes)
    yield from (f"problem: {problem}" for problem in verdict.problems)
