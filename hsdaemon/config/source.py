"""``[[source]]``: a device, its signals, and whose it is."""

from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from hsdaemon.config.section import Name, Section
from hsdaemon.errors import SignalError
from hsdaemon.signals import Kind, Site, spell_unit
from hsdrivers.driver import Driver, find_driver
from hsdrivers.errors import DriverError

ColumnName = Annotated[int, Field(ge=0, strict=True)] | str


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

    @model_validator(mode="after")
    def _reserve_group(self) -> Self:
        if "group" in (self.person, *(self.people or ())):
            raise ValueError('"group" stands for everyone; give the seat another name')
        return self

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
