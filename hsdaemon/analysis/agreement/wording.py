"""The scores as tables for a terminal."""

from collections.abc import Iterator, Sequence

from hsdaemon.analysis.agreement.scores import CHANCES, Scores

MOST_PAIRS = 20
"""More are left to the JSON."""
_SIDES = {"leido": "raters and the system (LEIDO)", "chris": "between raters (CHRIS)"}
_LABELS = {"tone": "Final tone", "emotion": "Emotion of a whole clip"}


def tables(scores: Scores) -> list[str]:
    """Give a table for each comparison that the ratings allow."""
    found = []
    for side, rows_of in (("leido", _leido_rows), ("chris", _chris_rows)):
        if part := scores["changes"][side]:
            title = f"Changes within {scores['window_s']:g} s, {_SIDES[side]}"
            header = title, "matched", "share", "at random", "random times", "kappa"
            rows = [*rows_of(part), ("same emotion, where both saw a change", part["same_emotion"])]
            found.append(_table(header, rows, ("share", *CHANCES, "kappa")))
    for kind, title in _LABELS.items():
        for side, between in _SIDES.items():
            if part := scores[kind][side]:
                rows = [*_pairs(part, "{rater} and {other}"), ("all pairs", part["pooled"])]
                titles = f"{title}, {between}", "agreed", "share", "kappa"
                found.append(_table(titles, rows, ("share", "kappa")))
    return found


def _leido_rows(part: Scores) -> Iterator[tuple[str, Scores]]:
    yield "raters' marks that the system has", part["raters_matched"]
    yield from ((f"  {emotion}", row) for emotion, row in part["by_emotion"].items())
    yield "the system's that a rater has", part["system_matched_by_1"]
    if part["system_matched_by_3"]["of"]:
        yield "the system's that three raters have", part["system_matched_by_3"]


def _chris_rows(part: Scores) -> Iterator[tuple[str, Scores]]:
    yield from _pairs(part, "{rater}'s marks that {other} has")
    yield f"mean of {len(part['pairs'])} ordered pairs", part["mean"]


def _pairs(part: Scores, name: str) -> list[tuple[str, Scores]]:
    pairs = part["pairs"] if len(part["pairs"]) <= MOST_PAIRS else []
    return [(name.format_map(pair), pair) for pair in pairs]


def _table(header: Sequence[str], rows: Sequence[tuple[str, Scores]], keys: Sequence[str]) -> str:
    lines = [list(header)]
    for name, row in rows:
        printable = "".join(letter if letter.isprintable() else "?" for letter in name)
        counted = "{matched}/{of}".format_map(row) if "of" in row else ""
        lines.append([f"  {printable}", counted, *(_figure(row, key) for key in keys)])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]).rstrip()
        for name, *cells in lines
    )


def _figure(row: Scores, key: str) -> str:
    if (value := row.get(key)) is None:
        return "undefined" if key in row else ""
    return f"{value:z.3f}" if key == "kappa" else f"{100 * value:.1f} %"
