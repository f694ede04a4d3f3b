"""Where a service's files go. The units in ``systemd/`` name the same places."""

import re
from pathlib import Path
from typing import NamedTuple, Self

from platformdirs import user_config_path

from hsdaemon.errors import ConfigError
from hsdaemon.models.store import models_folder

SHIPPED = Path(__file__).with_name("systemd")
SETTINGS = Path("/etc/hsdaemon")
CONFIG_NAME = "hsdaemon.toml"
ACCOUNT = "hsdaemon"


class Places(NamedTuple):
    """Of the machine's service, a room's, or a user's."""

    instance: str
    """What follows a unit's name: nothing, or ``@ROOM``."""
    is_user: bool
    units: Path
    settings: Path
    data: Path
    models: Path

    @classmethod
    def of(cls, *, room: str | None, is_user: bool) -> Self:
        """Choose among the three."""
        if is_user and room:
            raise ConfigError("rooms are services of the machine; leave out --user or --room")
        if is_user:
            units, data = (
                user_config_path("systemd") / "user",
                Path.home() / ".local/share/hsdaemon",
            )
            return cls("", True, units, user_config_path("hsdaemon"), data, models_folder())
        if room is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", room):
            raise ConfigError(f"name a room with up to 40 letters, digits, - and _, not {room!r}")
        instance, settings = (f"@{room}", SETTINGS / "rooms" / room) if room else ("", SETTINGS)
        data, models = (
            Path(f"/var/lib/hsdaemon{instance}"),
            Path("/usr/local/share/hsdaemon/models"),
        )
        return cls(instance, False, Path("/etc/systemd/system"), settings, data, models)

    @property
    def config(self) -> Path:
        """Give the configuration that the unit runs."""
        return self.settings / CONFIG_NAME

    @property
    def systemctl(self) -> list[str]:
        """Give the command that reaches the unit's manager."""
        return ["systemctl", "--user"] if self.is_user else ["systemctl"]

    def shipped_units(self) -> list[Path]:
        """List the units to copy."""
        return sorted((SHIPPED / "user" if self.is_user else SHIPPED).glob("*.service"))
