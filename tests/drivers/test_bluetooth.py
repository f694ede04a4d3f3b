"""Unmodified bleak against a fake BlueZ."""

import asyncio

import numpy as np
import pytest

from hsdrivers.heart_rate import HeartRate
from hsdrivers.muse import Muse
from hsdrivers.polar import Polar
from hsdrivers.stream import Link, Vitals
from tests.support.bluez import Bluez, RefusedError, private_bus
from tests.support.devices import Tap, resources
from tests.support.peripherals import H10, HEART, Headband, Strap, Verity, muse_uuid


@pytest.fixture(autouse=True)
def _bus():
    with private_bus():
        yield


def quick_strap():
    return Strap(beats=np.arange(0, 600, 0.25), period_s=0.3)


def test_sensors_share_the_adapter_and_leave_a_neighbour_alone():
    h10, headband, strap = H10(), Headband(), quick_strap()
    neighbour = H10("A0:9E:1A:00:00:02", "Polar H10 0002")
    drivers = (
        HeartRate(address="C0:00:00:00:00:99"),  # Absent, and so always scanning.
        Polar(address=h10.address.lower()),
        Muse(name=headband.name, streams=("eeg", "ppg")),
        HeartRate(address=strap.address),
    )
    with Bluez(neighbour, h10, headband, strap) as bluez:
        with Tap(*drivers) as tap:
            stamps, ecg = tap.samples("ECG", 290)
            acceleration, eeg = tap.samples("ACC", 1)[1], tap.samples("EEG", 600)
            pulse, intervals = tap.samples("PPG", 1)[1], tap.samples("RR", 1)[1]
        assert not any(device.is_connected for device in (h10, headband, strap))
    assert ecg[:, 0] == pytest.approx(1000 * np.sin(np.arange(len(ecg)) / 130.26), abs=1)
    assert np.diff(stamps) == pytest.approx(1 / 130.26, rel=0.02)
    assert (acceleration == [0, 30, 990]).all()
    assert (eeg[1] == [0, 125, 250, 375]).all()
    assert np.diff(eeg[0]) == pytest.approx(1 / 256, rel=0.02)  # Across the counter's wrap.
    assert (pulse == 65536).all()
    assert (intervals == 250).all()
    assert (neighbour.connections, bluez.overlaps) == (0, 0)
    assert bytes.fromhex("02000001820001010e00") in h10.written
    assert h10.written[-2:] == [b"\x03\x00", b"\x03\x02"]
    assert headband.written[-2:] == [b"\x02k\n", b"\x02h\n"]
    assert drivers[1].delivers(tap.streams["ECG"])
    assert not Polar(address=neighbour.address).delivers(tap.streams["ECG"])


def test_a_verity_sense_gives_pulse_acceleration_and_intervals():
    verity = Verity()
    with Bluez(verity), Tap(Polar(address=verity.address, streams=("ppg", "acc", "rr"))) as tap:
        pulse = tap.samples("PPG", 70)[1]
        assert pulse[:, 0] == pytest.approx(np.sin(7 * np.arange(len(pulse)) / 55), abs=0.001)
        assert (tap.samples("ACC", 1)[1] == [0, 0, 1000]).all()
        assert (tap.samples("RR", 1)[1] == 800).all()
        assert tap.vitals == Vitals(87, True)


def test_a_polar_with_old_firmware_and_a_locked_battery_level_gives_intervals():
    def refuse(_):
        raise RefusedError("NotPermitted", "Not paired")

    strap = quick_strap()
    strap.read = refuse
    with Bluez(strap), Tap(Polar(address=strap.address)) as tap:
        assert (tap.samples("RR", 1)[1] == 250).all()


def test_a_link_and_a_measurement_left_by_a_killed_process_are_taken_over():
    h10 = H10()

    async def leave_standing():
        bluez._add(path := next(iter(bluez.peripherals)), "Device1", bluez._device(h10))
        bluez._connect(path)
        h10.begin(0, 130)

    with Bluez(h10) as bluez:
        asyncio.run_coroutine_threadsafe(leave_standing(), bluez.loop).result()
        with Tap(Polar(address=h10.address).wired({0: "ecg"})) as tap:
            tap.data()
    assert [command[0] for command in h10.written] == [1, 2, 3, 2, 3]


def test_a_sensor_that_loses_power_or_falls_silent_is_subscribed_to_once_again():
    strap, counts = quick_strap(), []
    with Bluez(strap) as bluez, Tap(HeartRate(address=strap.address)) as tap:
        for _ in range(5):
            tap.data()
            counts.append(resources()[:2])
            bluez.power(strap, False)
            assert tap.condition("switched off").link == Link.WAITING
            bluez.power(strap, True)
        tap.data()
        assert tap.vitals == Vitals(87, True)
        strap.is_mute = True
        assert tap.condition().link == Link.SILENT
        tap.data()
        assert (strap.connections, strap.subscribed) == (7, [HEART])
    assert np.all(np.array(counts[-1]) <= counts[0])


def test_bluez_may_start_late_be_off_and_die():
    strap = quick_strap()
    with Tap(HeartRate(address=strap.address)) as tap:
        tap.condition("systemctl enable --now bluetooth")
        with Bluez(strap, powered=False):
            tap.condition("bluetoothctl power on")
        with Bluez(strap):
            tap.data()
        with Bluez(strap):
            tap.condition()
            tap.data()


class Athena(Headband):
    characteristics = (muse_uuid(1), muse_uuid(0x13))


@pytest.mark.parametrize(
    ("device", "state", "driver", "words"),
    [
        (H10, {"status": 13}, Polar, "on its charger"),
        (H10, {"wants_pairing": True}, Polar, "bluetoothctl pair A0:9E"),
        (H10, {}, lambda address: Polar(address=address, streams=("ppg",)), "it has ecg, acc"),
        (Athena, {}, Muse, "Athena"),
        (Strap, {}, Muse, "no Muse"),
        (Headband, {}, HeartRate, "no heart-rate service"),
    ],
)
def test_a_refusal_names_its_cause(device, state, driver, words):
    vars(peripheral := device()).update(state)
    with Bluez(peripheral), Tap(driver(address=peripheral.address)) as tap:
        assert tap.condition(words).link == Link.FAILED
