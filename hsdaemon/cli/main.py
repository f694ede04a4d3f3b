"""The entry point."""

import gc
import os
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from hsdaemon.cli import commands
from hsdaemon.errors import HsdaemonError
from hsdrivers.errors import DriverError

app = typer.Typer(
    help="Live arousal, pleasure and stance from biosensors.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in (module.name for module in iter_modules(commands.__path__)):
    command = getattr(import_module(f"{commands.__name__}.{name}"), name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command()(command)


def main() -> None:
    """Run a command. A mistake of the user's ends in one message and status 1."""
    # Every matrix here is tiny, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage; collecting it costs a tenth of the start.
    gc.set_threshold(100_000)
    try:
        app(prog_name="hsdaemon")
    except (HsdaemonError, DriverError) as error:
        sys.exit(f"hsdaemon: {error}")
    finally:
        gc.freeze()  # And as much again at exit.
