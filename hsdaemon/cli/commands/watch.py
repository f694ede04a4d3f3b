"""``hsdaemon watch``."""

from threading import Event

from hsdaemon.cli.common import ConfigFile, daemon_address


def watch(config: ConfigFile = None) -> None:
    """Show a running daemon's estimates, live."""
    from hsdaemon.cli.view import show

    address = daemon_address(config)
    show(address, Event(), f"hsdaemon at {address}")
