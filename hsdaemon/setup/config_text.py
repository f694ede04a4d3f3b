"""Sources as the text of a configuration, and as a list to choose from."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hsdaemon.setup.discovery import Survey
from hsdaemon.wire import DEFAULT_ADDRESS

_HEAD = """\
# Check this file with `hsdaemon doctor -c FILE`, and start it with `hsdaemon run -c FILE`.

rate_hz = 10                    # estimates a second, per person
"""
_TAIL = f"""\
# [zmq]
# publish = "{DEFAULT_ADDRESS}"

# [recording]
# directory = "recordings"
# autostart = false
"""
_REMARKS = {
    "address": "this unit and no other",
    "port": "the same after a replug or a reboot",
    "person": "the seat: sources with the same one are fused",
}


def printable(text: str) -> str:
    """Keep a name that a device chose from breaking a line or steering a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def toml_value(value: Any) -> str:
    """Write text, a number, a list or an inline table."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {toml_value(v)}" for key, v in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, str):
        escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(escaped)}"'
    return json.dumps(value)


def source_text(name: str, table: Mapping[str, Any]) -> str:
    """Write one ``[[source]]`` under the device's name."""
    lines = [f"# {printable(name)}", "[[source]]"]
    for key, value in table.items():
        if key == "signals":
            lines += ["signals = [", *[f"    {toml_value(signal)}," for signal in value], "]"]
        else:
            line = f"{key} = {toml_value(value)}"
            lines.append(f"{line:<30}  # {_REMARKS[key]}" if key in _REMARKS else line)
    return "\n".join(lines) + "\n"


def config_text(sources: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    """Write a whole file from named tables."""
    return "\n".join([_HEAD, *[source_text(*source) for source in sources], _TAIL])


def listing(survey: Survey) -> Iterator[str]:
    """Give the numbered devices, then what could not be searched."""
    for number, found in enumerate(survey.found, 1):
        note = found.note and f" ({found.note})"
        yield printable(f"{number:>2}  {found.transport:<10}  {found.name}{note}")
        settings = [f"{key} = {toml_value(value)}" for key, value in found.settings.items()]
        drivers = " or ".join(map(toml_value, found.drivers))
        yield f"{'':16}driver = {drivers}, {', '.join(settings)}"
    if not survey.found:
        yield "Nothing was found. Switch the sensor on, or try `hsdaemon emulate cyton`."
    for transport, problem in survey.problems.items():
        yield f" -  {transport:<10}  not searched: {problem}"
