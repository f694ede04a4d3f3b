"""``hsdaemon evaluate``."""

from pathlib import Path
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile
from hsdaemon.cli.studies import Again, Jobs, Scheduler
from hsdaemon.cli.teaching import (
    Change,
    Classes,
    Data,
    LeftOut,
    Methods,
    Out,
    Wanted,
    WindowS,
    teach,
)


def evaluate(
    data: Data,
    out: Out,
    config: ConfigFile = None,
    target: Wanted = None,
    methods: Methods = None,
    classes: Classes = None,
    leave_out: LeftOut = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score this finished model as it is.")
    ] = None,
    shuffle: Annotated[
        bool, typer.Option("--shuffle", help="Shuffle the labels first, as a control.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Picks another shuffle.")] = 0,
    window_s: WindowS = None,
    change: Change = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    again: Again = False,
) -> None:
    """Score a method, or a finished model, on labelled recordings."""
    teach(
        data,
        config,
        out=out,
        target=target,
        methods=tuple(methods or ()),
        classes=tuple(classes or ()),
        leave_out=leave_out,
        model=model,
        shuffle=shuffle,
        seed=seed,
        window_s=window_s,
        change=change,
        jobs=jobs,
        scheduler=scheduler,
        again=again,
    )
