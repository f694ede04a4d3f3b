"""Asking an operator which devices to use, who wears them and what is wired where."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer
from pydantic import ValidationError

from hsdaemon.config.source import Source
from hsdaemon.engine.inputs import ROOM
from hsdaemon.errors import ConfigError
from hsdaemon.setup.binding import binding_guides
from hsdaemon.setup.config_text import config_text, listing, printable
from hsdaemon.setup.discovery import SERIAL_DRIVERS, Found, survey
from hsdaemon.signals import GROUPED_KINDS, Site

Table = dict[str, Any]

_ANALOG = ("ecg", "eda", "rsp", "ppg", "emg", "eeg")
_WIRING = {
    "bitalino": ("A1 to A6", _ANALOG),
    "chords": ("A0, A1 and on", _ANALOG),
    "cyton": ("inputs 1 to 8, or to 16", ("ecg", "emg", "eeg")),
    "lines": ("the columns of a line", _ANALOG),
    "lsl": ("the stream's columns", (*_ANALOG, "rr", "temp", "acc", "markers")),
}
"""For drivers that cannot tell: what the inputs are called, and what they can carry."""
_LABELLED = ("chords", "cyton", "lines")
_BAUDS = {"chords": 230_400, "lines": 115_200}


def write_config(path: Path, *, span_s: float, ports: list[str], replace: bool) -> None:
    """Search, ask, and write the file once every answer is in."""
    if path.exists() and not replace:
        raise ConfigError(f"{path} exists; name another with --out, or replace it with --force")
    if not path.parent.is_dir():
        raise ConfigError(f"there is no folder {path.parent}")
    typer.echo("Looking for devices...")
    seen = survey(span_s)
    seen.found += [Found("serial", port, SERIAL_DRIVERS, {"port": port}) for port in ports]
    typer.echo("\n".join(listing(seen)))
    if not seen.found:
        raise ConfigError("there is nothing to configure")
    # No default, even for a single device: it may be a neighbour's.
    chosen = _ask("\nWhich are yours? Give their numbers", None, lambda a: _pick(a, seen.found))
    sources = [(found.name, _describe(found)) for found in chosen]
    text = config_text(sources)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}. It would be:\n{text}") from None
    for guide in binding_guides(table.get("port", "") for _, table in sources).values():
        typer.echo(f"\n{guide}")
    typer.echo(f"\nWrote {path}. Check it with `hsdaemon doctor -c {path}`.")


def _ask[T](question: str, default: str | None, understand: Callable[[str], T]) -> T:
    """Ask until the answer is understood."""
    while True:
        try:
            return understand(typer.prompt(question, default).strip())
        except ValidationError as error:
            typer.echo(f"  {error.errors()[0]['msg'].removeprefix('Value error, ')}")
        except ValueError as error:
            typer.echo(f"  {error}")


def _pick(answer: str, found: list[Found]) -> list[Found]:
    numbered = {str(number): device for number, device in enumerate(found, 1)}
    words = dict.fromkeys(answer.replace(",", " ").split())
    if not words or not words.keys() <= numbered.keys():
        raise ValueError(f"give numbers from 1 to {len(found)}, with spaces between them")
    return [numbered[word] for word in words]


def _describe(found: Found) -> Table:
    typer.echo(f"\n{printable(found.name)}")
    table: Table = {"driver": found.drivers[0], **found.settings}

    def settle(question: str, default: str | None, keys_of: Callable[[str], Table]) -> None:
        def checked(answer: str) -> Table:
            Source.model_validate(table | (keys := keys_of(answer)))
            return keys

        table.update(_ask(f"  {question}", default, checked))

    if len(found.drivers) > 1:
        likeliest = None if found.drivers == SERIAL_DRIVERS else found.drivers[0]
        question = f"Which driver ({', '.join(found.drivers)})?"
        settle(question, likeliest, lambda answer: {"driver": answer.lower()})
    driver = table["driver"]
    if driver in _BAUDS:
        settle("At which baud rate?", str(_BAUDS[driver]), lambda answer: {"baud": _whole(answer)})
    usual = ROOM if set(found.kinds) == {"markers"} else "p1"
    settle("Whose is it?", usual, lambda answer: {"person": _seat(answer)})
    if driver in _WIRING and not found.kinds:
        inputs, kinds = _WIRING[driver]
        finer = "emg:brow, emg:cheek" + ", eeg:F3" * (driver in _LABELLED)
        typer.echo(f"  The kinds are {', '.join(kinds)}; more exactly {finer}; or - for nothing.")
        question = f"What is wired to {inputs}, in order (such as: ecg - emg)?"
        settle(question, None, lambda answer: _wiring(answer, kinds, driver in _LABELLED))
    return table


def _whole(answer: str) -> int:
    if not answer.isdecimal():
        raise ValueError("give a whole number")
    return int(answer)


def _seat(answer: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", answer, re.ASCII):
        raise ValueError("name a seat, such as p1 or p2, in letters, digits, - and _")
    return answer


def _wiring(answer: str, kinds: tuple[str, ...], takes_labels: bool) -> Table:
    """Turn a word for each input into ``signals``, and electrodes' names into ``labels``."""
    signals: list[Table] = []
    groups: dict[str, list[int]] = {}
    words = answer.replace(",", " ").split()
    labels = [f"CH{number}" for number, _ in enumerate(words, 1)]
    is_labelled = False
    for column, word in enumerate(words):
        kind, _, detail = word.partition(":")
        if (kind := kind.lower()) == "-":
            continue
        is_electrode = kind == "eeg" and takes_labels and detail.isalnum()
        is_site = kind == "emg" and detail.lower() in list(Site)
        if kind not in kinds or (detail and not (is_electrode or is_site)):
            raise ValueError(f"{word!r} is none of those")
        if is_electrode:
            labels[column], is_labelled = detail, True
        if kind in GROUPED_KINDS:
            groups.setdefault(kind, []).append(column)
        else:
            site = {"site": detail.lower()} if is_site else {}
            signals.append({"kind": kind, "column": column, **site})
    signals += [{"kind": kind, "column": columns} for kind, columns in groups.items()]
    if not signals:
        raise ValueError("name at least one signal")
    return ({"labels": labels} if is_labelled else {}) | {"signals": signals}
