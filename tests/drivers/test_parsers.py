"""Seeded properties of every parser, and the quirks of each."""

import struct
from itertools import pairwise

import numpy as np
import pytest

from hsdrivers import muse, pmd
from hsdrivers.bitalino import Bitalino
from hsdrivers.chords import Chords
from hsdrivers.cyton import Cyton
from hsdrivers.emulators.terminal import FIRMWARES
from hsdrivers.emulators.waves import Wave
from hsdrivers.heart_rate import MEASUREMENT, HeartRateParser
from hsdrivers.lines import Lines, split_line
from hsdrivers.polar import PolarParser, PulseIntervals, Waveform
from hsdrivers.sensor import Samples
from hsdrivers.shimmer3 import Inquiry, Shimmer3Parser
from hsdrivers.stream import Condition, Vitals
from tests.support.devices import made_up_waves
from tests.support.peripherals import deltas, little, muse_eeg, polar_frame

WAVES = made_up_waves()
FRAMES = 600
SEEDS = range(25)


def shimmer_parser():
    return Shimmer3Parser(Inquiry(256, b"\x12\x1c"))


SERIAL = {
    "bitalino, one port": ("bitalino", b"\x05", Bitalino(port="-").wired({0: "ecg"}).parser),
    "bitalino, six ports": ("bitalino", b"\xfd", Bitalino(port="-").parser),
    "chords": ("chords", b"", lambda: Chords(port="-").parser("UNO-R4")),
    "cyton": ("cyton", b"", lambda: Cyton(port="-").wired({8: "acc"}).parser(has_daisy=False)),
    "daisy": ("cyton-daisy", b"", lambda: Cyton(port="-").parser(has_daisy=True)),
    "shimmer3": ("shimmer3", b"", shimmer_parser),
    "lines": ("lines", b"", lambda: Lines(port="-").start(None)),
}


@pytest.fixture(params=SERIAL)
def device(request):
    name, command, make_parser = SERIAL[request.param]
    firmware = FIRMWARES[name](WAVES)
    firmware.hear(command)
    return name, firmware.frames(np.arange(FRAMES)), make_parser


def joined(readings):
    runs = [run for run in readings if isinstance(run, Samples) and len(run.values)]
    counter = runs[0].feed.counter
    counts = np.concatenate([run.counts for run in runs])
    counts = counts % counter.wrap if counter.wrap > 1 else counts
    return counts, np.vstack([run.values for run in runs])


def parse(parser, data, random=None):
    cuts = [] if random is None else sorted(random.integers(0, len(data), len(data) // 20))
    pieces = [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]
    return [reading for piece in pieces for reading in parser.parse(piece)]


def rows(counts, values):
    return {row.tobytes() for row in np.c_[counts, values]}


def damage(data, random):
    """Lose some bytes, put in garbage, or both, in the middle third."""
    at = random.integers(len(data) // 3, len(data) // 2)
    lost, garbage = [(random.integers(1, 200), 0), (0, random.integers(1, 200)), (90, 50)][at % 3]
    return data[:at] + random.bytes(garbage) + data[at + lost :]


def test_any_split_gives_the_same_samples(device):
    _, data, make_parser = device
    assert len(joined(parse(make_parser(), data))[0]) >= FRAMES / 2 - 2
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        sent = damage(data, random) if seed % 2 else data
        whole, split = parse(make_parser(), sent), parse(make_parser(), sent, random)
        np.testing.assert_equal(joined(split), joined(whole))


def test_frames_are_found_again_and_the_loss_shows(device):
    name, data, make_parser = device
    parser = make_parser()
    true_counts, truth = joined(parse(parser, data))
    for seed in SEEDS:
        counts, values = joined(parse(make_parser(), damage(data, np.random.default_rng(seed))))
        lost, third = len(truth) - len(values), len(truth) // 4
        assert -1 <= lost <= 200 * len(truth) / len(data) + 4
        np.testing.assert_equal(values[-third:], truth[-third:])
        if name != "lines":  # Lines have no counter to show a loss by, and no check.
            wrap, stride = parser.feed.counter.wrap, parser.feed.counter.stride
            assert ((np.diff(counts) - stride) % wrap).sum() == lost * stride % wrap
            # Without a checksum, one frame with garbage inside may pass.
            assert len(rows(counts, values) - rows(true_counts, truth)) <= (name != "bitalino")


@pytest.mark.parametrize("filler", [None, b"\0", b"\xff", b"\xa0\xc0", b"1,2,"])
def test_garbage_gives_no_samples_and_is_not_kept(device, filler):
    parser = device[2]()
    data = filler * 50_000 if filler else np.random.default_rng(0).bytes(100_000)
    readings = [r for at in range(0, len(data), 997) for r in parser.parse(data[at : at + 997])]
    assert not [reading for reading in readings if isinstance(reading, Samples)]
    kept = vars(getattr(parser, "framer", parser)).values()
    assert sum(len(part) for part in kept if isinstance(part, bytes)) < 2000


def test_a_daisy_never_pairs_halves_of_different_samples():
    ramp = [Wave("eeg", 250, np.arange(FRAMES) // 2 * 1.0)] * 16
    numbers = np.delete(np.arange(FRAMES), [100, 201, 300, 301, 302])
    data = FIRMWARES["cyton-daisy"](ramp).frames(numbers)
    _, values = joined(parse(Cyton(port="-").parser(has_daisy=True), data))
    assert np.ptp(values, axis=1).max() == 0
    assert set(range(FRAMES // 2 - 1)) - set(values[:, 0].round()) == {0, 50, 100, 150, 151}


@pytest.mark.parametrize("status", [b"\xff\x8a\x71\x00", b"\x8a\x71\x21", b"\xff\x8a\x71\x00\x00"])
def test_a_shimmers_status_message_costs_no_sample(status):
    data = FIRMWARES["shimmer3"](WAVES).frames(np.arange(100))
    interrupted = parse(shimmer_parser(), data[:400] + status + data[400:])
    np.testing.assert_equal(joined(interrupted), joined(parse(shimmer_parser(), data)))


def test_a_shimmers_change_of_range_is_blanked_and_an_open_circuit_is_no_contact():
    levels = np.repeat([5.0, 30.0, 0.0], 100)
    data = FIRMWARES["shimmer3"]([Wave("eda", 128, levels)]).frames(np.arange(300))
    readings = parse(shimmer_parser(), data, np.random.default_rng(0))
    conductance = joined(readings)[1][:, 1]
    assert np.flatnonzero(np.isnan(conductance)).tolist() == [*range(100, 113), *range(200, 213)]
    assert conductance[[50, 150, 250]] == pytest.approx([5, 30, 0], abs=0.05)
    contact = [reading.has_contact for reading in readings if isinstance(reading, Vitals)]
    assert (contact[0], contact[-1]) == (True, False)


@pytest.mark.parametrize(
    ("line", "labels", "values"),
    [
        (b"512", [b""], [512]),
        (b"1, -2.5,3e2,", [b""] * 3, [1, -2.5, 300]),
        (b"1\t2  3 ,4", [b""] * 4, [1, 2, 3, 4]),
        (b"ecg:512 GSR: 3.5", [b"ecg", b"GSR"], [512, 3.5]),
        (b"nan,inf,ovf,!,1e999", [b""] * 5, [np.nan] * 5),
        *[(line, [], []) for line in (b"Ready 1", b"1,,2", b"1.2.3", b"12\xff", b"1,5;2,5")],
    ],
)
def test_lines_as_sketches_print_them(line, labels, values):
    np.testing.assert_equal(split_line(line), (tuple(labels), values))


def test_lines_pass_over_a_banner_and_tell_of_loose_leads_and_a_wrong_baud_rate():
    parser = Lines(port="-").start(None)
    *_, run = parser.parse(b"12\r\nAD8232 ready\r\n" + b"ecg:500\r\n" * 4 + b"oops\r\necg:7\r\n")
    assert (run.values[:, 0].tolist(), np.diff(run.counts).tolist()) == ([500, 500, 7], [1, 2])
    assert run.feed.columns[0].label == "ecg"
    vitals, run = parser.parse(b"!\r\n")
    assert vitals.has_contact is False
    assert np.isnan(run.values).all()
    [complaint] = parser.parse(b"\xf8\x80" * 2000)
    assert "115200 baud" in complaint.detail


def bluetooth_cases():
    ramp = np.arange(2000).reshape(-1, 20)
    ecg = [polar_frame(0, round(r[-1] / 130 * 1e9), 0, little(r, 3)) for r in ramp]
    acc = [polar_frame(2, round(r[-1] / 52 * 1e9), 0x81, deltas(np.c_[r, r, r], 2)) for r in ramp]
    ppi = [polar_frame(3, 0, 0, struct.pack("<BHHB", 0, 700 + n, 9, 6)) for n in range(100)]
    eeg = [
        (muse.characteristic(3 + place), muse_eeg(65500 + n, range(12 * n, 12 * n + 12)))
        for n in range(100)
        for place in range(4)
    ]
    heart = [(MEASUREMENT, struct.pack("<BBH", 0x10, 70, 800 + n)) for n in range(100)]
    return {
        "ecg": (lambda: PolarParser({"ecg": Waveform("ecg", 130)}), [(pmd.DATA, f) for f in ecg]),
        "acc": (lambda: PolarParser({"acc": Waveform("acc", 52)}), [(pmd.DATA, f) for f in acc]),
        "ppi": (lambda: PolarParser({"rr": PulseIntervals()}), [(pmd.DATA, f) for f in ppi]),
        "muse": (lambda: muse.MuseParser(["eeg"]), eeg),
        "heart rate": (HeartRateParser, heart),
    }


BLUETOOTH = bluetooth_cases()


def runs_of(parser, packets):
    return [r for packet in packets for r in parser.parse(*packet) if isinstance(r, Samples)]


@pytest.mark.parametrize("name", BLUETOOTH)
def test_mangled_notifications_never_raise_and_the_next_ones_are_read(name):
    make_parser, packets = BLUETOOTH[name]
    truth = runs_of(make_parser(), packets)
    for seed in SEEDS:
        random, mangled = np.random.default_rng(seed), []
        for uuid, data in packets[: len(packets) // 2]:
            at, length = random.integers(0, len(data), 2)
            tail = data[at + length :] if random.random() < 0.7 else b""
            mangled.append((uuid, data[:at] + random.bytes(length) + tail))
        runs = runs_of(make_parser(), mangled + packets[len(packets) // 2 :])
        for run, true in zip(runs[-40:], truth[-40:], strict=True):
            np.testing.assert_equal(run[1:], true[1:])


@pytest.mark.parametrize(("name", "period_ns"), [("ecg", 1e9 / 130), ("acc", 1e9 / 52)])
def test_a_lost_polar_frame_is_a_hole_and_is_not_spread_over(name, period_ns):
    make_parser, packets = BLUETOOTH[name]
    runs = runs_of(make_parser(), packets[:30] + packets[31:])
    assert len(runs) == 99
    for run in runs:
        assert run.counts == pytest.approx(run.values[:, 0] * period_ns, abs=100)


def test_a_muse_electrode_whose_packet_is_lost_is_unknown_and_not_zero():
    make_parser, packets = BLUETOOTH["muse"]
    counts, values = joined(runs_of(make_parser(), packets[:41] + packets[42:80] + packets[84:]))
    assert np.argwhere(np.isnan(values)).tolist() == [[row, 1] for row in range(120, 132)]
    assert sorted(set(np.diff(counts) % (12 << 16))) == [1, 13]


def strap_readings(*packets):
    parser = HeartRateParser()
    return [r for packet in packets for r in parser.parse(MEASUREMENT, bytes.fromhex(packet))]


def test_a_strap_off_the_skin_says_so_once():
    [complaint] = [r for r in strap_readings(*["14480003"] * 30) if isinstance(r, Condition)]
    assert "moisten" in complaint.detail


def test_only_a_device_without_intervals_gives_its_rate():
    def given(*packets):
        runs = [r for r in strap_readings(*packets) if isinstance(r, Samples) and len(r.values)]
        return {(run.feed.type, run.values.item()) for run in runs}

    assert given(*["0048"] * 30) == {("HR", 72)}
    assert given("10480003", *["0048"] * 30) == {("RR", 750)}
