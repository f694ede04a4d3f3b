"""A fake BlueZ on a private D-Bus, for unmodified bleak to talk to."""

import asyncio
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import pytest
from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from tests.support.daemon import running

ADAPTER = "/org/bluez/hci0"
BUS = """<busconfig><type>custom</type><listen>unix:path={}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow user="*"/><allow own="*"/><allow send_destination="*"/>
<allow receive_sender="*"/></policy></busconfig>"""
SIGNATURES = {"Adapter": "o", "Device": "o", "Service": "o", "RSSI": "n", "MTU": "q"}


class RefusedError(Exception):
    """Raised by a peripheral, it becomes BlueZ's error."""


@contextmanager
def private_bus():
    """Point this process and its children at an empty system bus of their own."""
    if not shutil.which("dbus-daemon"):
        pytest.skip("dbus-daemon is not installed")
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder, "bus.conf").write_text(BUS.format(f"{folder}/bus"))
        command = ["dbus-daemon", f"--config-file={folder}/bus.conf", "--nofork", "--print-address"]
        with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as bus:
            patch.setenv("DBUS_SYSTEM_BUS_ADDRESS", bus.stdout.readline().decode().strip())
            yield


def variants(properties):
    types = {str: "s", bool: "b", list: "as", bytes: "ay"}
    return {
        name: Variant(SIGNATURES.get(name) or types[type(value)], value)
        for name, value in properties.items()
    }


class Bluez:
    """Serves while it is entered. Leaving it is the death of bluetoothd."""

    def __init__(self, *peripherals, powered=True):
        self.peripherals = {f"{ADAPTER}/dev_{p.address.replace(':', '_')}": p for p in peripherals}
        adapter = {"Address": "00:00:00:00:00:01", "Powered": powered, "Roles": ["central"]}
        self.objects = {}
        self.adapter = adapter
        self.scanners = set()
        self.connecting = self.overlaps = 0

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        asyncio.run_coroutine_threadsafe(self._open(), self.loop).result(10)
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self.loop).result(10)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def power(self, peripheral, is_on):
        """Switch a peripheral on or off, which drops its link."""

        async def switch():
            peripheral.is_on = is_on
            if not is_on:
                self._drop(next(at for at, p in self.peripherals.items() if p is peripheral))

        asyncio.run_coroutine_threadsafe(switch(), self.loop).result(10)

    async def _open(self):
        self.bus = await MessageBus(os.environ["DBUS_SYSTEM_BUS_ADDRESS"]).connect()
        self.bus.add_message_handler(self._answer)
        await self.bus.request_name("org.bluez")
        self._add(ADAPTER, "Adapter1", self.adapter)
        self.advertising = asyncio.create_task(self._advertise())

    async def _close(self):
        self.advertising.cancel()
        for peripheral in self.peripherals.values():
            peripheral.disconnect()
        self.bus.disconnect()
        await self.bus.wait_for_disconnect()

    async def _advertise(self):
        while True:
            await asyncio.sleep(0.1)
            for path, peripheral in self.peripherals.items():
                if self.scanners and peripheral.is_on and not peripheral.is_connected:
                    if path not in self.objects:
                        self._add(path, "Device1", self._device(peripheral))
                    self._change(path, RSSI=-60)

    @staticmethod
    def _device(peripheral):
        names = {"Address": peripheral.address, "Name": peripheral.name, "Alias": peripheral.name}
        states = dict.fromkeys(("Connected", "Paired", "ServicesResolved"), False)
        return names | states | {"Adapter": ADAPTER, "UUIDs": peripheral.advertised, "RSSI": -60}

    def _signal(self, path, interface, member, signature, *body):
        interface = f"org.freedesktop.DBus.{interface}"
        self.bus.send(Message.new_signal(path, interface, member, signature, list(body)))

    def _add(self, path, interface, properties):
        self.objects[path] = {f"org.bluez.{interface}": variants(properties)}
        self._signal(
            "/", "ObjectManager", "InterfacesAdded", "oa{sa{sv}}", path, self.objects[path]
        )

    def _change(self, path, **properties):
        [(interface, known)] = self.objects[path].items()
        known |= (changed := variants(properties))
        self._signal(path, "Properties", "PropertiesChanged", "sa{sv}as", interface, changed, [])

    def _connect(self, path):
        peripheral, paths = self.peripherals[path], {}
        if not peripheral.is_on:
            raise RefusedError("Failed", "Software caused connection abort")
        self.overlaps += bool(self.scanners)
        self._change(path, Connected=True)
        service = f"{path}/service0001"
        described = {"UUID": peripheral.advertised[0], "Device": path, "Primary": True}
        self._add(service, "GattService1", described)
        for handle, uuid in enumerate(peripheral.characteristics, 2):
            paths[uuid] = f"{service}/char{handle:04x}"
            flags = ["read", "write", "write-without-response", "notify"]
            described = {"UUID": uuid, "Service": service, "Flags": flags, "Value": b"", "MTU": 247}
            self._add(paths[uuid], "GattCharacteristic1", described)
        peripheral.connect(lambda uuid, data: self._change(paths[uuid], Value=bytes(data)))
        self._change(path, ServicesResolved=True)

    def _drop(self, path):
        if not self.peripherals[path].is_connected:
            return
        self.peripherals[path].disconnect()
        self._change(path, ServicesResolved=False)
        for child in sorted((at for at in self.objects if at.startswith(f"{path}/")), reverse=True):
            interfaces = list(self.objects.pop(child))
            self._signal("/", "ObjectManager", "InterfacesRemoved", "oas", child, interfaces)
        self._change(path, Connected=False)

    def _answer(self, call):
        if call.message_type != MessageType.METHOD_CALL:
            return None
        try:
            return Message.new_method_return(call, *self._obey(call))
        except RefusedError as error:
            return Message.new_error(call, f"org.bluez.Error.{error.args[0]}", error.args[1])

    def _obey(self, call):
        if call.member == "GetManagedObjects":
            return "a{oa{sa{sv}}}", [self.objects]
        if call.path not in self.objects:
            raise RefusedError("Failed", "Not connected")
        peripheral = self.peripherals.get(call.path.partition("/service")[0])
        [properties] = self.objects[call.path].values()
        match call.member:
            case "StartDiscovery":
                if call.sender in self.scanners:
                    raise RefusedError("InProgress", "Operation already in progress")
                self.scanners.add(call.sender)
            case "StopDiscovery":
                self.scanners.discard(call.sender)
            case "Connect":
                self._connect(call.path)
            case "Disconnect":
                self._drop(call.path)
            case "StartNotify":
                peripheral.subscribe(properties["UUID"].value)
            case "ReadValue":
                return "ay", [peripheral.read(properties["UUID"].value)]
            case "WriteValue":
                peripheral.write(properties["UUID"].value, bytes(call.body[0]))
        return ()
