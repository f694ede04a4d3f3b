"""Planning the installation of the service."""

import os
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsdaemon.config.file import Config, load_config
from hsdaemon.errors import ConfigError
from hsdaemon.models.store import FOLDER_VARIABLE
from hsdaemon.perceivers.catalogue import needed_models
from hsdaemon.service.reloading import load_runnable
from hsdaemon.setup.drop_ins import folders_drop_in, program_drop_in
from hsdaemon.setup.machine_checks import UDEV_RULES
from hsdaemon.setup.places import ACCOUNT, CONFIG_NAME, SETTINGS, SHIPPED, Places
from hsdaemon.setup.steps import Folder, Link, Run, Step, Write
from hsdaemon.web.tokens import load_token
from hsdaemon.wire import ADMITTED, DAEMON_KEY

_USERS = Path("/etc/sysusers.d/hsdaemon.conf")
_WRITTEN = {"recordings": ("recording", "directory"), "profiles": ("person", "profiles")}
"""The table and key of each folder that the daemon writes to."""


class Installation:
    """Reads the machine and changes nothing. Under another ``root``, it plans no commands.

    Attributes:
        steps: What is still to be done, in order.
        notes: What is left to the operator.
    """

    def __init__(self, places: Places, source: Path | None, *, root: Path, with_web: bool) -> None:
        self._places, self._root = places, root
        self.notes: list[str] = []
        if with_web and places.is_user:
            raise ConfigError("on a desktop, run `hsdaemon web` yourself and leave out --web")
        source = source.parent.resolve() / source.name if source else self._at(places.config)
        if not os.path.lexists(source):
            raise ConfigError(f"there is no {source}; give -c FILE, which `hsdaemon init` writes")
        config = load_runnable(source)
        table = tomllib.loads(source.read_text("utf-8-sig"))
        self._refuse_taken_address(config)
        steps = [
            *self._account(),
            *self._units(),
            *self._settings(source, config, table),
            *self._folders(table),
            *self._start(config, ["hsdaemon", *["hsdaemon-web"] * with_web]),
        ]
        self.steps = [step for step in steps if not step.is_done()]
        if root != Path("/"):
            self.notes[:0] = [f"On that system, {step}" for step in steps if isinstance(step, Run)]
            self.steps = [step for step in self.steps if not isinstance(step, Run)]

    def _at(self, path: Path) -> Path:
        return self._root / path.relative_to("/")

    def _refuse_taken_address(self, config: Config) -> None:
        others = self._at(SETTINGS).glob(f"**/{CONFIG_NAME}") if not self._places.is_user else ()
        for other in others:
            is_taken = False
            with suppress(ConfigError):
                is_taken = load_config(other).zmq.publish == config.zmq.publish
            if is_taken and other != self._at(self._places.config):
                raise ConfigError(
                    f"{other} publishes at {config.zmq.publish} too; set another [zmq] publish"
                )

    def _account(self) -> Iterator[Step]:
        if self._places.is_user:
            self.notes.append(f"For serial devices, copy {UDEV_RULES} to /etc/udev/rules.d/")
            return
        yield Write(self._at(_USERS), (SHIPPED / "hsdaemon.sysusers").read_bytes())
        yield Run(["systemd-sysusers", str(_USERS)])
        rules = Path("/etc/udev/rules.d", UDEV_RULES.name)
        yield Write(self._at(rules), UDEV_RULES.read_bytes())
        self.notes += [
            "Plug in any USB device again, for its new rule",
            f"To let someone give commands and read recordings: sudo usermod -aG {ACCOUNT} NAME",
        ]

    def _units(self) -> Iterator[Step]:
        folder = self._at(self._places.units)
        for unit in self._places.shipped_units():
            yield Write(folder / unit.name, unit.read_bytes())
            yield Write(
                folder / f"{unit.name}.d/10-program.conf", program_drop_in(unit.read_text())
            )

    def _settings(self, source: Path, config: Config, table: dict[str, object]) -> Iterator[Step]:
        """Copy the configuration and what it names beside it. It may hold a camera's password."""
        folder, origin = self._at(self._places.settings), source.parent
        yield Folder(folder if self._places.is_user else self._at(SETTINGS), 0o2750)
        yield Write(folder / CONFIG_NAME, source.read_bytes(), 0o640, is_precious=True)
        named = [Path(os.path.normpath(origin / text)) for text in _texts(table) if text[:1] != "/"]
        if (keys := config.zmq.keys) and keys in named:
            named += [keys / DAEMON_KEY, *sorted(keys.glob(f"*{ADMITTED}"))]
        for path in dict.fromkeys(filter(os.path.isfile, named)):
            if origin not in path.parents:
                raise ConfigError(
                    f"{source} names {path}; move it beside that, or write it in full"
                )
            yield Write(folder / path.relative_to(origin), path.read_bytes(), 0o640, True)
        tokens = {s.token_file for s in (config.outputs.websocket, config.outputs.metrics) if s}
        for token in filter(tokens.__contains__, dict.fromkeys(named)):
            if not any(map(os.path.lexists, [token, target := folder / token.relative_to(origin)])):
                yield Write(target, f"{load_token(None)}\n".encode(), 0o640)  # The service cannot.
        if not self._places.is_user:
            yield Run(["chgrp", "-hR", ACCOUNT, str(SETTINGS)])

    def _folders(self, table: dict[str, object]) -> Iterator[Step]:
        """A folder beside the configuration becomes a link, since that place is read-only."""
        places, elsewhere = self._places, []
        for kind, (section, key) in _WRITTEN.items():
            given = table.get(section)
            written = given.get(key, kind) if isinstance(given, dict) else kind
            if written.startswith("~") and not places.is_user:
                raise ConfigError(f"the service has another home; write {written!r} in full")
            if Path(os.path.normpath(written)).parts[:1] == ("..",):
                raise ConfigError(f"the configuration will be moved; write {written!r} in full")
            folder = Path(os.path.normpath(places.settings / os.path.expanduser(written)))  # noqa: PTH111
            if folder in (places.settings, *places.settings.parents):
                raise ConfigError(f"give the {kind} a folder of their own, not {written!r}")
            if places.is_user:
                yield Folder(self._at(places.data / kind), 0o700)
            if places.settings in folder.parents:
                yield Link(self._at(folder), places.data / kind)
            elif places.data not in folder.parents:
                elsewhere.append(folder)
                yield from self._open_up(folder)
        drop_in = places.units / f"hsdaemon{places.instance}.service.d/20-folders.conf"
        if elsewhere or self._at(drop_in).exists():
            yield Write(self._at(drop_in), folders_drop_in(elsewhere))

    def _open_up(self, folder: Path) -> Iterator[Step]:
        if not os.path.lexists(self._at(folder)):
            yield Folder(self._at(folder), 0o2770)
            if not self._places.is_user:
                yield Run(["chgrp", ACCOUNT, str(folder)])
        elif not self._places.is_user:
            self.notes.append(f"See that the group {ACCOUNT} may write to {folder}")

    def _start(self, config: Config, names: list[str]) -> Iterator[Step]:
        places = self._places
        for model in needed_models(config):
            model.check_libraries()  # The service will run on this Python.
            if not all(self._at(places.models / name).is_file() for name in model.files):
                program = [sys.executable, "-m", "hsdaemon", "models", "fetch", model.name]
                yield Run(["env", f"{FOLDER_VARIABLE}={places.models}", *program])
        units = [f"{name}{places.instance}.service" for name in names]
        yield Run([*places.systemctl, "daemon-reload"])
        yield Run([*places.systemctl, "enable", "--now", *units])
        self.notes += [
            f"The configuration is now {places.config}. A service that was running is left so: "
            f"`{' '.join(places.systemctl)} restart {units[0]}` takes up the changes",
            *[f"The dashboard's token is in /var/lib/hsdaemon-web{places.instance}/token"]
            * (len(units) > 1),
        ]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
