"""``train`` and ``evaluate``: each method's score on unseen people, and their speed.

Give ``scores`` or ``speed`` to run only that part.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import PHYSIO
from hsdaemon.config.file import Config
from hsdaemon.learning.lab.findings import worded
from hsdaemon.learning.lab.marks import CLOCK
from hsdaemon.learning.lab.school import POOLED
from hsdaemon.learning.lab.task import run
from hsdaemon.learning.request import Request, Target
from hsdaemon.learning.results import SCORES
from hsdaemon.learning.scores import Interval
from hsdaemon.learning.study import Study, find_sources
from tests.support.daemon import COMMAND

FILMS = ("amusement", "boredom", "fear", "relaxation")
TASKS = {
    "CASE, four kinds of film": ("case_eda", FILMS),
    "WESAD, stress or not": ("wesad_wrist", ("stress", "calm=baseline,amusement,meditation")),
    "WESAD, four conditions": ("wesad_wrist", ()),
}
METHODS = ("logistic", "fisher", "sffs", "hybrid", "thresholds")
SHUFFLES = 8


def evaluate(scratch, corpus, classes, **asked):
    request = Request(scratch / corpus, Config(), target=Target.CLASSES, classes=classes, **asked)
    run(Study(find_sources([PHYSIO / corpus]), request.out, request.config), request)
    return json.loads((request.out / SCORES).read_bytes())["questions"]["class"]


def per_second(marks, reader=POOLED):
    own = marks["by_reader"].get(reader)
    return worded(Interval(**own["per_second"])) if own else "one channel"


def mean_and_range(runs):
    values = [marks["by_reader"][POOLED]["per_second"]["value"] for marks in runs]
    return worded(Interval(sum(values) / len(values), min(values), max(values)))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def scores(scratch):
    def each(**asked):
        return [evaluate(scratch, *task, **asked) for task in TASKS.values()]

    row("Balanced accuracy per second", *TASKS)
    print("|---" * (1 + len(TASKS)) + "|")
    found = {method: each(methods=(method,)) for method in METHODS}
    for method, own in found.items():
        row(f"`{method}`", *map(per_second, own))
    default = found["logistic"]
    row("`logistic`, channels joined", *(per_second(marks, "joined") for marks in default))
    row(CLOCK, *(per_second(marks, CLOCK) for marks in default))
    shuffles = list(zip(*(each(shuffle=True, seed=seed) for seed in range(SHUFFLES)), strict=True))
    row(f"labels shuffled: mean and range of {SHUFFLES}", *map(mean_and_range, shuffles))
    passed = (sum(marks["beats_chance"] for marks in own) for own in shuffles)
    row("shuffles reported as better than chance", *map(str, passed))
    row("chance", *(f"{marks['chance']:.2f}" for marks in default))


def copy_people(folder, people):
    """Make a study of any size from CASE, whose people come again under new names."""
    folder.mkdir()
    header, *rows = (PHYSIO / "case_eda/labels.csv").read_text().splitlines()
    files, lines = sorted((PHYSIO / "case_eda").glob("*.npz")), [header]
    for number in range(people):
        file = files[number % len(files)]
        shutil.copyfile(file, folder / f"{number}.npz")
        own = (line.split(",", 2)[2] for line in rows if line.startswith(file.name))
        lines += [f"{number}.npz,{number},{line}" for line in own]
    (folder / "labels.csv").write_text("\n".join(lines))


def cost(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def speed(scratch):
    print()
    row("`train` on CASE's two axes", "CPU, s", "Again with `--method hybrid`, s", "Memory, MB")
    print("|---|---|---|---|")
    for people in (10, 100):
        copy_people(folder := scratch / f"{people}", people)
        cpu_s, memory_mb = cost("train", folder, "--out", folder / "out")
        again_s, _ = cost("train", folder, "--out", folder / "out", "--method", "hybrid")
        hours = json.loads((folder / "out" / SCORES).read_bytes())["seconds"] / 3600
        row(f"{people} people, {hours:.0f} h", f"{cpu_s:.1f}", f"{again_s:.1f}", f"{memory_mb:.0f}")


def main(parts=()):
    with TemporaryDirectory() as name:
        for part in (scores, speed):
            if not parts or part.__name__ in parts:
                part(Path(name))


if __name__ == "__main__":
    main(sys.argv[1:])
