"""A module per command, holding a function or a Typer group of the module's own name."""
