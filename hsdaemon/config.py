"""The configuration: a TOML file, checked once when it is loaded."""

import os
import tomllib
from dataclasses import replace
from difflib import get_close_matches
from ipaddress import IPv4Network, ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from hsdaemon.errors import ConfigError, SignalError
from hsdaemon.signals import Kind, Site, spell_unit
from hsdaemon.wire import DEFAULT_ADDRESS
from hsdrivers.driver import Driver, find_driver
from hsdrivers.errors import DriverError

MAX_FILE_BYTES = 1 << 20
MAX_SOURCES = 256
SLOWEST_HZ, FASTEST_HZ = 0.1, 200.0

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
ColumnName = Annotated[int, Field(ge=0, strict=True)] | str


class Section(BaseModel):
    """A table of the file. A key that it does not have is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)


class SignalConfig(Section):
    """What some columns of a stream hold."""

    kind: Kind
    column: ColumnName | Annotated[list[ColumnName], Field(min_length=1)] | None = None
    """A label or a number from 0. A list for ``eeg`` and ``acc``; by default, all."""
    unit: str | None = None
    """By default, the stream's own."""
    site: Site | None = None
    name: Name | None = None
    rate_hz: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """In place of a nominal rate that is wrong."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.site and self.kind != Kind.EMG:
            raise ValueError(f"only emg has a site, and this is {self.kind}")
        try:
            spell_unit(self.kind, self.unit or "")
        except SignalError as error:
            raise ValueError(str(error)) from None
        return self


class Source(Section):
    """A device, and whose it is. The file's other keys are the driver's settings."""

    driver: str
    person: Name = "p1"
    people: Annotated[list[Name], Field(min_length=1, max_length=16)] | None = None
    """Who is in a picture, row by row from the left. Other faces are then left alone."""
    signals: list[SignalConfig] | None = None
    """By default, whatever is recognised. With none, the source is only recorded."""
    device: Driver

    @model_validator(mode="before")
    @classmethod
    def _build_device(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not isinstance(table.get("driver"), str):
            raise ValueError('name its driver, such as driver = "lsl"')
        own = {key: table[key] for key in ("driver", "person", "people", "signals") if key in table}
        if isinstance(people := own.get("people"), list) and people:
            own.setdefault("person", people[0])
        settings = {key: value for key, value in table.items() if key not in own}
        try:
            driver = find_driver(table["driver"])
        except DriverError as error:
            raise ValueError(str(error)) from None
        return own | {"device": TypeAdapter(driver).validate_python(settings)}

    @field_validator("people")
    @classmethod
    def _refuse_twins(cls, people: list[str] | None) -> list[str] | None:
        if people and len(set(people)) < len(people):
            raise ValueError("a name is listed twice")
        return people

    @field_validator("device")
    @classmethod
    def _wire(cls, device: Driver, info: ValidationInfo) -> Driver:
        kinds: dict[int | str, str] = {}
        for signal in info.data.get("signals") or ():
            columns = signal.column if isinstance(signal.column, list) else [signal.column or 0]
            kinds |= dict.fromkeys(columns, signal.kind.value)
        return device.wired(kinds)


class Fusion(Section):
    """How the channels' decisions are joined."""

    method: Literal["weighted"] = "weighted"
    smoothing_s: float = Field(default=2.0, ge=0, le=600, strict=True)
    """A longer time constant is steadier and later."""


class Speech(Section):
    """What is taken from sound besides the voice."""

    words: bool = Field(default=False, strict=True)
    """Transcribe, in memory only, and score the words. It costs far more than the voice."""


class Video(Section):
    """What is taken from pictures."""

    rate_hz: float | None = Field(default=None, ge=1, le=60, strict=True)
    """Readings a second of each face. By default 10, and 5 with more than four faces."""
    posture: bool = Field(default=True, strict=True)
    """Also follow bodies and hands."""


class Zmq(Section):
    """Where messages are published, and commands taken."""

    publish: str = DEFAULT_ADDRESS
    control: str | None = None
    """By default, an ipc socket that only the daemon's user and group can open."""

    @field_validator("publish", "control")
    @classmethod
    def _keep_local(cls, address: str, info: ValidationInfo) -> str:
        if address.startswith("ipc://") and (path := address.removeprefix("ipc://")):
            return f"ipc://{Path(info.context or '', path)}"
        parts = urlsplit(address)
        if parts.scheme != "tcp" or not parts.hostname or not parts.port or parts.path:
            raise ValueError(f"{address!r} should look like {DEFAULT_ADDRESS} or ipc://PATH")
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
        if not (host.startswith("127.") and ip_address(host)):
            raise ValueError(f"{address!r} would be open to other machines; use 127.0.0.1")
        return f"tcp://{host}:{parts.port}"


class Recording(Section):
    """Where recordings go, and what starts them."""

    directory: Path = Field(default=Path("recordings"), validate_default=True)
    autostart: bool = Field(default=False, strict=True)
    """Record from the start, and from each new participant on."""
    raw_media: bool = Field(default=False, strict=True)
    """Also store sound and pictures, in files beside the recording."""
    remote_port: int | None = Field(default=None, ge=1, le=65535, strict=True)
    """Take LabRecorder's remote-control commands here. Its own port is 22345."""
    remote_hosts: list[IPv4Network] = []
    """Other machines that may use that port. It has no password."""

    @field_validator("directory")
    @classmethod
    def _anchor(cls, directory: Path, info: ValidationInfo) -> Path:
        if not str(directory).isprintable():
            raise ValueError(f"{str(directory)!r} is no folder; put backslashes in single quotes")
        return Path(info.context or "", os.path.expanduser(directory)).absolute()  # noqa: PTH111


class Config(Section):
    """The whole file."""

    rate_hz: float = Field(default=10.0, ge=SLOWEST_HZ, le=FASTEST_HZ, strict=True)
    """Estimates a second, per person. It changes no event and no feature."""
    source: list[Source] = Field(default=[], max_length=MAX_SOURCES)
    fusion: Fusion = Fusion()
    speech: Speech = Speech()
    video: Video = Video()
    zmq: Zmq = Zmq()
    recording: Recording = Field(default={}, validate_default=True)

    @field_validator("source")
    @classmethod
    def _tell_ticks(cls, sources: list[Source], info: ValidationInfo) -> list[Source]:
        """Give ``rate_hz`` to the drivers that save work by knowing when ticks fall."""

        def told(device: Any) -> Any:
            knows = getattr(device, "tick_hz", None) == 0
            return replace(device, tick_hz=info.data.get("rate_hz", 0)) if knows else device

        return [source.model_copy(update={"device": told(source.device)}) for source in sources]


def load_config(path: Path | None) -> Config:
    """Read and check a file; without one, give the defaults."""
    if path is None:
        return Config()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is larger than the 1 MB that a configuration may be")
        table = tomllib.loads(content.decode("utf-8-sig"))
        return Config.model_validate(table, context=path.absolute().parent)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        problems = dict(reversed([explain(problem) for problem in error.errors()]))
        lines = [f"{path}: {place}: {problem}" for place, problem in reversed(problems.items())]
        raise ConfigError("\n".join(lines)) from None


def explain(problem: ErrorDetails) -> tuple[str, str]:
    """Name the place as its writer would, and say what is wrong there."""
    path = list(problem["loc"])
    path = path[: path.index("column") + 1] if "column" in path else path
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in path)[2:]
    match problem["type"]:
        case "extra_forbidden" | "unexpected_keyword_argument":
            keys = {key for section in Section.__subclasses__() for key in section.model_fields}
            near = get_close_matches(str(path[-1]).lower(), (keys | {"stream"}) - {path[-1]}, 1)
            return place, "there is no such key here" + (f"; is it {near[0]}?" if near else "")
        case "value_error":
            return place, str(problem["ctx"]["error"])
        case "missing":
            return place, "this key is needed"
        case "list_type" if path == ["source"]:
            return place, "write [[source]], with two pairs of brackets"
        case "string_pattern_mismatch":
            return place, f"{problem['input']!r} should be up to 40 letters, digits, - and _"
    return place, f"{problem['msg'].replace('Input', 'it')}, not {problem['input']!r}"
