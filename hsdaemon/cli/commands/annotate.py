"""``hsdaemon annotate``."""

import signal
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from hsdaemon.cli.common import ConfigFile, stop_on_signals, warn
from hsdaemon.errors import RecordingError


def annotate(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="Any that analyze reads.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a file for each rater.")] = Path(
        "ratings"
    ),
    rater: Annotated[str | None, typer.Option(metavar="NAME", help="Or the page asks.")] = None,
    people: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="Offer these, and look for no faces.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any.")] = 0,
    webm: Annotated[bool, typer.Option("--webm", help="For a browser without H.264.")] = False,
    config: ConfigFile = None,
) -> None:
    """Serve a local page on which raters mark a video's emotion shifts and final tone."""
    from rich.console import Console
    from rich.progress import Progress

    from hsdaemon.analysis.agreement.words import split_people
    from hsdaemon.config.file import load_config
    from hsdaemon.config.web import Server
    from hsdaemon.web.annotate.marks import prepare_folder
    from hsdaemon.web.serving import serving
    from hsdrivers.errors import needs_extra

    try:
        from hsdaemon.web.annotate.app import Sitting
        from hsdaemon.web.annotate.playable import make_playable
        from hsdaemon.web.annotate.roster import calling_roll
    except ModuleNotFoundError:
        raise RecordingError(f"annotate {needs_extra('video')}") from None

    settings, console = load_config(config), Console(stderr=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no copy is left behind.
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="hsdaemon-")))
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Converting for the browser", total=1)
            playable = make_playable(
                video,
                scratch,
                as_webm=webm,
                on_progress=lambda done: progress.update(task, completed=done),
            )
        prepare_folder(out)
        names = [name for name in split_people(people or "") if name]
        roster = stack.enter_context(calling_roll(video, settings, names))
        sitting = Sitting(video, playable, roster, out, rater and rater.strip())
        if sitting.rater:
            sitting.marks_of(sitting.rater)
        stop = stop_on_signals()
        address = stack.enter_context(serving(sitting.app(), Server(port=port)))
        warn([f"{video}: {note}" for note in playable.notes])
        console.out(
            f"Open this address. Marks go to {out} as they are set; Ctrl-C ends.", highlight=False
        )
        print(address, flush=True)
        while not stop.is_set():
            time.sleep(0.2)
