"""``hsdaemon status``."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from hsdaemon.cli.common import ConfigFile, daemon_address, vitals
from hsdaemon.cli.log_lines import escaped
from hsdaemon.plurals import counted


def status(
    config: ConfigFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole message.")] = False,
) -> None:
    """Tell how a running daemon and its sources are doing."""
    from hsdaemon.client import read_status

    message = read_status(daemon_address(config))
    print(json.dumps(message, indent=2) if as_json else "\n".join(map(escaped, _lines(message))))


def _lines(message: dict[str, Any]) -> Iterator[str]:
    yield (
        f"hsdaemon {message['version']}, up {message['uptime_s']:.0f} s, "
        f"{message['rate_hz']:g} estimates a second, {message['skipped_ticks']} skipped"
    )
    yield from (f"ALARM: {alarm}" for alarm in message["alarms"])
    if disk := message["disk"]:
        yield _recording(message["recording"], disk)
    for source in message["sources"]:
        detail = source["detail"] and f": {source['detail']}"
        yield "{person}  {driver} {name!r}  {state}".format_map(source) + vitals(source) + detail
        for stream in source["streams"]:
            channels = ", ".join(stream["channels"]) or "not analysed"
            rate = "?" if stream["rate_hz"] is None else f"{stream['rate_hz']:.1f}"
            lost = counted(stream["lost"], "sample")
            yield f"    {stream['name']!r} ({channels}): {rate} Hz, {lost} lost"
    for channel, count in message["channel_failures"].items():
        yield f"channel {channel} has failed {count} times; see the log"


def _recording(recording: dict[str, Any] | None, disk: dict[str, Any]) -> str:
    room = "" if disk["free_bytes"] is None else f"; {disk['free_bytes'] / 1e9:.1f} GB free"
    room += "" if disk["left_s"] is None else f", enough for {disk['left_s'] / 3600:.1f} h"
    if not recording:
        return f"not recording{room}"
    size = f"{recording['duration_s']:.0f} s, {recording['bytes'] / 1e6:.1f} MB"
    room += f"; it resumes {cut}, which a crash cut" if (cut := recording["resumes"]) else ""
    lost = counted(recording["lost"], "sample")
    return f"recording {recording['path']}: {size}, {lost} lost{room}"
