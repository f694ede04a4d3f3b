"""What the benchmarks share."""

from tests.support.data import DATA

PHYSIO = DATA / "physio"


def report(title, rows):
    """Print a Markdown table of (measure, result, goal) rows."""
    print(f"\n| {title} | Result | Goal |\n|---|---|---|")
    for measure, result, goal in rows:
        print(f"| {measure} | {result} | {goal} |", flush=True)
