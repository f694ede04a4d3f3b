"""The option by which commands name a seat."""

from typing import Annotated

import typer

OneSeat = Annotated[str | None, typer.Option(metavar="SEAT", help="Needed if there are several.")]
