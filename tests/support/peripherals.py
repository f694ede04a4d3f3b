"""Bluetooth sensors for the fake BlueZ. They encode by themselves, sharing nothing with drivers."""

import asyncio
import struct
import time
from itertools import count

import numpy as np

from tests.support.bluez import RefusedError


def standard(number):
    return f"0000{number:04x}-0000-1000-8000-00805f9b34fb"


def muse_uuid(number):
    return f"273e{number:04x}-4c4d-454d-96be-f03bac821358"


HEART, BATTERY = standard(0x2A37), standard(0x2A19)
PMD, PMD_CONTROL, PMD_DATA = (f"fb005c8{n}-02e7-f387-1cad-8acd2d8df0c8" for n in range(3))
POLAR_EPOCH_NS = 599_616_000 * 10**9


def little(samples, size):
    return b"".join(int(v).to_bytes(size, "little", signed=True) for v in np.ravel(samples))


def polar_frame(kind, time_ns, frame_type, payload):
    return struct.pack("<BQB", kind, time_ns, frame_type) + payload


def deltas(samples, size, width=12):
    steps = np.diff(samples, axis=0).ravel().tolist()
    packed = sum((step % (1 << width)) << width * at for at, step in enumerate(steps))
    block = packed.to_bytes(-(-width * len(steps) // 8), "little")
    return little(samples[0], size) + bytes([width, len(samples) - 1]) + block


def muse_eeg(number, counts):
    return struct.pack(">H", number % 65536) + bytes.fromhex("".join(f"{c:03x}" for c in counts))


class Peripheral:
    advertised = characteristics = ()

    def __init__(self, address, name):
        self.address, self.name = address, name
        self.is_on, self.is_connected, self.is_mute = True, False, False
        self.connections = 0
        self.written, self.subscribed, self.tasks = [], [], {}

    def connect(self, notify):
        self._notify, self.is_connected, self.subscribed = notify, True, []
        self.connections += 1

    def disconnect(self):
        self.is_connected = self.is_mute = False
        for key in list(self.tasks):
            self.halt(key)

    def subscribe(self, uuid):
        self.subscribed.append(uuid)

    def read(self, uuid):
        return bytes([87])

    def write(self, uuid, data):
        self.written.append(data)

    def notify(self, uuid, data):
        if uuid in self.subscribed and not self.is_mute:
            self._notify(uuid, data)

    def every(self, key, period_s, send):
        async def repeat():
            began = time.monotonic()
            for number in count():
                await asyncio.sleep(began + (number + 1) * period_s - time.monotonic())
                send(number)

        self.halt(key)
        self.tasks[key] = asyncio.create_task(repeat())

    def halt(self, key):
        if task := self.tasks.pop(key, None):
            task.cancel()


class Strap(Peripheral):
    advertised, characteristics = [standard(0x180D)], (HEART, BATTERY)

    def __init__(self, address="C0:00:00:00:00:01", name="Strap 1", beats=None, period_s=1.0):
        super().__init__(address, name)
        self.beats = np.arange(0, 3600, 0.75) if beats is None else beats
        self.period_s = period_s

    def subscribe(self, uuid):
        super().subscribe(uuid)
        if uuid == HEART:
            self.every(HEART, self.period_s, self._send_intervals)

    def _send_intervals(self, number):
        due = self.beats[1:] // self.period_s == number
        raw = np.rint(np.diff(self.beats)[due] * 1024)
        self.notify(HEART, bytes([0x16, 80]) + little(raw, 2))


class H10(Strap):
    characteristics = (HEART, BATTERY, PMD_CONTROL, PMD_DATA)
    features = 0b0101
    offers = {0: "0001820001010e00", 2: "0004190032006400c800010110000203020004000800"}  # noqa: RUF012
    started = "01"

    def __init__(self, address="A0:9E:1A:00:00:01", name="Polar H10 0001", ecg_mv=np.sin):
        super().__init__(address, name)
        self.ecg_mv, self.status, self.wants_pairing = ecg_mv, 0, False

    def read(self, uuid):
        return bytes([0x0F, self.features]) + bytes(15) if uuid == PMD_CONTROL else bytes([87])

    def write(self, uuid, data):
        if self.wants_pairing:
            raise RefusedError("Failed", "Operation failed with ATT error: 0x05")
        super().write(uuid, data)
        operation, kind = data[:2]
        status = self.status or (6 if operation == 2 and kind in self.tasks else 0)
        parameters = bytes.fromhex({1: self.offers.get(kind), 2: self.started, 3: ""}[operation])
        # In two parts, as a long reply comes.
        for more, part in ((1, parameters[:3]), (0, parameters[3:]))[bool(status) :]:
            self.notify(PMD_CONTROL, bytes([0xF0, operation, kind, status, more]) + part)
        if operation == 3:
            self.halt(kind)
        elif operation == 2 and not status:
            self.begin(kind, int.from_bytes(data[4:6], "little"))

    def begin(self, kind, rate_hz):
        if kind == 0:
            self.stream(0, 130.26, 73, 0, lambda t: little(self.ecg_mv(t) * 1000, 3))
        else:
            self.stream(2, rate_hz * 1.02, 36, 1, lambda t: little([[0, 30, 990]] * len(t), 2))

    def stream(self, kind, rate_hz, size, frame_type, encode):
        def send(number):
            t = (number * size + np.arange(size)) / rate_hz
            time_ns = POLAR_EPOCH_NS + round(t[-1] * 1e9)
            self.notify(PMD_DATA, polar_frame(kind, time_ns, frame_type, encode(t)))

        self.every(kind, size / rate_hz, send)


class Verity(H10):
    features = 0b1110
    offers = {1: "0001370001011600040104", 2: "000134000101100002010800040103"}  # noqa: RUF012
    started = "0501" + struct.pack("<f", 2**-12).hex()

    def begin(self, kind, rate_hz):
        if kind == 1:
            pulse = lambda t: np.outer(4096 * np.sin(7 * t), [1, 1, 1, 0]).astype(int)  # noqa: E731
            self.stream(1, 55, 35, 0x80, lambda t: deltas(pulse(t), 3))
        elif kind == 2:
            self.stream(2, 52, 40, 0x80, lambda t: deltas(np.tile([0, 0, 4096], (len(t), 1)), 2))
        else:
            beats = struct.pack("<BHHB", 0, 800, 10, 6) + struct.pack("<BHHB", 0, 300, 90, 7)
            self.every(3, 0.5, lambda _: self.notify(PMD_DATA, polar_frame(3, 0, 0, beats)))


class Headband(Peripheral):
    advertised = [standard(0xFE8D)]  # noqa: RUF012
    characteristics = tuple(map(muse_uuid, (1, 3, 4, 5, 6, 7, 9, 10, 11, 15, 16, 17)))

    def __init__(self, address="00:55:DA:00:00:01", name="Muse-0001"):
        super().__init__(address, name)

    def write(self, uuid, data):
        super().write(uuid, data)
        if data == b"\x02h\n":
            for key in list(self.tasks):
                self.halt(key)
        elif data == b"\x02d\n":
            self.every("eeg", 12 / 256, self._send_eeg)
            self.every("acc", 3 / 52, self._sender([10], struct.pack(">3h", 0, 0, 16384) * 3))
            self.every("telemetry", 0.1, self._sender([11], struct.pack(">H16x", 64 * 512)))
            if b"\x04p50\n" in self.written:
                self.every("ppg", 6 / 64, self._sender([15, 16, 17], b"\x01\x00\x00" * 6))

    def _send_eeg(self, number):
        for place in (3, 1, 0, 2):
            self.notify(muse_uuid(3 + place), muse_eeg(65500 + number, [2048 + 256 * place] * 12))

    def _sender(self, places, payload):
        def send(number):
            for place in places:
                self.notify(muse_uuid(place), struct.pack(">H", number % 65536) + payload)

        return send
