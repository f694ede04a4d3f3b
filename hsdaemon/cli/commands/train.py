"""``hsdaemon train``."""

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


def train(
    data: Data,
    out: Out,
    config: ConfigFile = None,
    target: Wanted = None,
    methods: Methods = None,
    classes: Classes = None,
    leave_out: LeftOut = None,
    window_s: WindowS = None,
    change: Change = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    again: Again = False,
) -> None:
    """Make a model from labelled recordings, and score it on people that it never saw."""
    teach(
        data,
        config,
        out=out,
        target=target,
        methods=tuple(methods or ()),
        classes=tuple(classes or ()),
        leave_out=leave_out,
        wants_model=True,
        window_s=window_s,
        change=change,
        jobs=jobs,
        scheduler=scheduler,
        again=again,
    )
