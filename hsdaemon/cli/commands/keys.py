"""``hsdaemon keys``."""

from pathlib import Path
from typing import Annotated

import typer


def keys(
    clients: Annotated[
        list[str] | None, typer.Argument(metavar="CLIENT", help="A name for each new client.")
    ] = None,
    folder: Annotated[Path, typer.Option(metavar="DIR", help="As in [zmq] keys.")] = Path("keys"),
) -> None:
    """Make the keys that clients on other machines need."""
    from hsdaemon.setup.keys import make_keys

    print("\n".join(make_keys(folder, clients or [])) or f"{folder} has the daemon's key already")
