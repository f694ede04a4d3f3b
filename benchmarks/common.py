"""What the benchmarks share."""

from tests.support.data import DATA

PHYSIO = DATA / "physio"


def table(columns, rows):
    """Print a Markdown table, each row as it comes."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def report(title, rows):
    """Print (measure, result, goal) rows."""
    table((title, "Result", "Goal"), rows)
