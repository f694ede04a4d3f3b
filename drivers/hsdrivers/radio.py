"""The Bluetooth adapter that all sensors share, for one scan or connection attempt at a time."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from typing import Any, ClassVar, NamedTuple

from bleak import BleakAdapter, BleakClient, BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak.exc import BleakBluetoothNotAvailableError, BleakBluetoothNotAvailableReason, BleakError

from hsdrivers.errors import DriverError

LOOK_S = 3.0
"""A scan is renewed this often, since it ends without a word if BlueZ restarts."""
CALL_S = 5.0
CONNECT_S = 15.0
FAULTS = (BleakError, OSError, EOFError)
"""What bleak lets through. A time-out is an ``OSError``."""


class Wanted(NamedTuple):
    """A device to look for."""

    identity: str
    """Its address, or its whole advertised name."""
    services: tuple[str, ...]
    """It has one of these."""

    def matches(self, device: BLEDevice) -> bool:
        """Tell whether a device is this one."""
        return self.identity.upper() == device.address.upper() or self.identity == device.name


class Radio:
    """An event loop in a thread of its own, alive while any sensor uses it."""

    _current: ClassVar[Radio | None] = None
    _guard: ClassVar[Lock] = Lock()

    def __init__(self) -> None:
        self._users = 0
        self._loop = asyncio.new_event_loop()
        self._closing, self._turn, self._sighting = asyncio.Event(), asyncio.Lock(), asyncio.Event()
        self._wanted: list[Wanted] = []
        self._sighted: dict[Wanted, BLEDevice] = {}
        self._thread = Thread(target=self._serve, name="bluetooth", daemon=True)
        self._thread.start()

    @classmethod
    @contextmanager
    def shared(cls) -> Iterator[Radio]:
        """Use the adapter along with everyone else."""
        with cls._guard:
            radio = cls._current = cls._current or cls()
            radio._users += 1
        try:
            yield radio
        finally:
            with cls._guard:
                radio._users -= 1
                if is_last := not radio._users:
                    radio._retire()
            if is_last:
                radio._loop.call_soon_threadsafe(radio._closing.set)
                radio._thread.join(CALL_S)

    def submit[T](self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Run a coroutine on the adapter's loop."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def connect(self, wanted: Wanted, on_loss: Callable[[], None]) -> BleakClient:
        """Wait for a device for as long as it takes, and connect to it."""
        self._wanted.append(wanted)
        try:
            while True:
                async with self._turn:
                    if not self._sighted:
                        await self._look()
                    if device := self._sighted.get(wanted):
                        client = BleakClient(device, lambda _: on_loss(), timeout=CONNECT_S)
                        await asyncio.wait_for(client.connect(), CONNECT_S + CALL_S)
                        return client
                await asyncio.sleep(0)
        finally:
            self._wanted.remove(wanted)
            self._sighted.pop(wanted, None)

    async def survey(self, span_s: float) -> list[tuple[BLEDevice, AdvertisementData]]:
        """Scan for a fixed time."""
        async with self._turn, asyncio.timeout(span_s + CALL_S):
            found = await BleakScanner.discover(
                span_s, return_adv=True, bluez={"filters": {"Transport": "auto"}}
            )
        return list(found.values())

    async def _look(self) -> None:
        """Scan until any wanted device shows, or for a while."""
        self._sighting.clear()
        try:
            async with asyncio.timeout(LOOK_S + CALL_S):
                # A device whose link a killed process left standing does not advertise.
                services = [uuid for wanted in self._wanted for uuid in wanted.services]
                for device in await (await BleakAdapter.get()).get_connected_devices(services):
                    self._note(device)
                if not self._sighted:
                    async with BleakScanner(lambda device, _: self._note(device)):
                        with suppress(TimeoutError):
                            await asyncio.wait_for(self._sighting.wait(), LOOK_S)
        except FAULTS as error:
            with self._guard:  # bleak's picture of BlueZ may be stale, and lasts as the loop does.
                self._retire()
            raise DriverError(_why_unavailable(error)) from None

    def _note(self, device: BLEDevice) -> None:
        for wanted in self._wanted:
            if wanted.matches(device):
                self._sighted[wanted] = device
                self._sighting.set()

    def _retire(self) -> None:
        if Radio._current is self:
            Radio._current = None

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())


def listen(span_s: float) -> list[tuple[BLEDevice, AdvertisementData]]:
    """List all that advertises, classic Bluetooth included."""
    with Radio.shared() as radio:
        try:
            return radio.submit(radio.survey(span_s)).result()
        except FAULTS as error:
            raise DriverError(_why_unavailable(error)) from None


def _why_unavailable(error: Exception) -> str:
    """Say why the adapter cannot scan, and what to do."""
    reason = error.reason if isinstance(error, BleakBluetoothNotAvailableError) else None
    if reason == BleakBluetoothNotAvailableReason.POWERED_OFF:
        return "Bluetooth is off; run `rfkill unblock bluetooth` and `bluetoothctl power on`"
    if reason == BleakBluetoothNotAvailableReason.DENIED_BY_SYSTEM or "AccessDenied" in str(error):
        return (
            "Bluetooth is open only to the group bluetooth: run `sudo usermod -aG bluetooth $USER` "
            "and log in again, or give the service SupplementaryGroups=bluetooth"
        )
    if reason is not None:
        return "there is no Bluetooth Low Energy adapter; plug one in"
    if isinstance(error, FileNotFoundError | ConnectionError) or "ServiceUnknown" in str(error):
        return "BlueZ is not running; install bluez and run `sudo systemctl enable --now bluetooth`"
    return f"Bluetooth fails ({str(error) or 'no answer'}); try `sudo systemctl restart bluetooth`"
