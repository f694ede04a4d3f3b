"""``hsdaemon status``."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from hsdaemon.cli.common import ConfigFile, daemon_address


def status(
    config: ConfigFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole message.")] = False,
) -> None:
    """Tell how a running daemon and its sources are doing."""
    from hsdaemon.client import read_status

    message = read_status(daemon_address(config))
    print(json.dumps(message, indent=2) if as_json else "\n".join(_lines(message)))


def _lines(message: dict[str, Any]) -> Iterator[str]:
    yield (
        f"hsdaemon {message['version']}, up {message['uptime_s']:.0f} s, "
        f"{message['rate_hz']:g} estimates a second, {message['skipped_ticks']} skipped"
    )
    for source in message["sources"]:
        detail = source["detail"] and f": {source['detail']}"
        yield "{person}  {driver} {name!r}  {state}".format_map(source) + detail
        for stream in source["streams"]:
            channels = ", ".join(stream["channels"]) or "not analysed"
            rate = "?" if stream["rate_hz"] is None else f"{stream['rate_hz']:.1f}"
            yield f"    {stream['name']!r} ({channels}): {rate} Hz, {stream['lost']} samples lost"
    for channel, count in message["channel_failures"].items():
        yield f"channel {channel} has failed {count} times; see the log"
