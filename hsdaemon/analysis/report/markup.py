"""HTML in which text stays text: whatever is not ``Html`` already is escaped."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

UNKNOWN = "\u2013"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Html(str):
    """Markup that ``tag`` made."""


def join(*parts: str) -> Html:
    """Put markup and text in a row."""
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def tag(name: str, *children: str, **attributes: object) -> Html:
    """Make an element. ``class_`` gives ``class``, ``aria_label`` gives ``aria-label``."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def page(title: str, lead: str, *body: str) -> str:
    """Make a whole page that needs no other file, runs no script and loads nothing."""
    style = Html(files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<link rel="icon" href="data:,">'
    )
    header = tag("header", tag("p", "hsdaemon", class_="brand"), tag("h1", title), tag("p", lead))
    whole = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", style)),
        tag("body", header, tag("main", *body)),
        lang="en",
    )
    # A file's name may hold bytes that are no text.
    return f"<!doctype html>\n{whole}\n".encode(errors="replace").decode()


def section(title: str, *body: str, anchor: str | None = None) -> Html:
    """Make a card with a heading."""
    return tag("section", tag("h2", title), *body, id=anchor)


def aside(text: str) -> Html:
    """Say in small print how to read what stands beside it."""
    return tag("p", text, class_="aside")


def notes(texts: Iterable[str]) -> Html:
    """List warnings where they cannot be missed."""
    items = [tag("li", text) for text in texts]
    return tag("ul", *items, class_="notes") if items else Html()


def tiles(figures: Iterable[tuple[str, str]]) -> Html:
    """Show headline figures, each given with its name first."""
    pairs = (tag("div", tag("dt", name), tag("dd", value)) for name, value in figures)
    return tag("dl", *pairs, class_="tiles")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    """Make a table whose first column names the rows."""
    head = tag("tr", *(tag("th", name, scope="col") for name in header))
    body = (
        tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="scrolls")


def meter(share: float, text: str | None = None) -> Html:
    """Show a share from 0 to 1 as a bar and in words, by default as a percentage."""
    if math.isnan(share):
        return Html(UNKNOWN)
    bar = tag("span", tag("i", style=f"width:{share:.1%}"), class_="meter")
    return join(bar, f"{100 * share:.0f} %" if text is None else text)


def number(value: float | None, form: str = ".2f") -> str:
    """Write a number with a true minus sign, or a dash if it is unknown."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    return f"{value:{form.replace('.', 'z.')}}".replace("-", "\u2212")


def clock(seconds: float) -> str:
    """Write a length of time as a player does, such as 2:05 or 1:02:05."""
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )
