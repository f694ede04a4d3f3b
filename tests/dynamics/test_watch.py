"""The trend and its cues in the terminal."""

from dataclasses import fields

from rich.console import Console

from hsdaemon.cli.view import _line, _table
from hsdaemon.client import Estimate
from hsdaemon.service.messages import estimate_message
from tests.support.trends import CALM, SMILING, follow, shown


def received(*spells, **changes):
    message = estimate_message(follow(shown("face", *spells))[-1], 0.0) | changes
    return Estimate(**{key.name: message.get(key.name) for key in fields(Estimate)})


def test_a_clear_trend_gets_an_arrow_and_a_steady_one_none():
    assert "↑" in _line(received(CALM, SMILING), False)
    assert "↓" in _line(received(SMILING, CALM), False)
    steady = _line(received(SMILING, SMILING), False)
    assert not {"↑", "↓"} & set(steady)
    assert steady.endswith("Face: smile, perhaps pleased.")


def test_the_table_wraps_a_long_explanation_and_keeps_it_as_text():
    console, why = Console(width=80, record=True), "Face: [bold]smile[/]; " + "more words " * 20
    console.print(_table([(received(CALM, SMILING, why=why + "end."), False)]))
    screen = console.export_text()
    assert "[bold]smile[/]" in screen
    assert "end." in screen
    assert screen.count("↑") == 3
