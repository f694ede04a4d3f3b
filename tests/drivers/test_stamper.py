import math

import numpy as np
import pytest

from hsdrivers.stamper import Counter, Stamper
from tests.support.links import stamp_errors

CYTON, BITALINO = Counter(1 / 250, 256), Counter(1 / 1000, 16)
POLAR = Counter(1e-9, 1 << 62, round(1e9 / 130))


def play(counter, packets, size=5):
    """Stamp packets given as (first count, arrival), and give the stamps."""
    stamper, stamps = Stamper(counter), [np.empty(0)]
    for first, arrived in packets:
        counts = first % counter.wrap + np.arange(size) * counter.stride
        stamps += [ready for ready, _ in stamper.stamp(counts, np.zeros(size), arrived)]
    return np.concatenate(stamps)


def punctual(numbers):
    return [(5 * number, 100 + (5 * number + 4) / 250) for number in numbers]


@pytest.mark.parametrize(
    ("counter", "per_packet", "ppm", "settling_s"), [(CYTON, 5, 100, 0), (POLAR, 73, -100, 90)]
)
def test_an_hour_on_a_drifting_clock_and_a_jittery_link(counter, per_packet, ppm, settling_s):
    times, errors = stamp_errors(counter, per_packet, 3600, ppm=ppm, jitter_s=0.05)
    assert times[-1] > 3598
    assert abs(errors[times >= settling_s]).max() < 0.005


@pytest.mark.parametrize("ppm", [-5000, 5000])
def test_a_ceramic_resonator_is_followed(ppm):
    times, errors = stamp_errors(CYTON, 5, 120, ppm=ppm, jitter_s=0.02)
    assert abs(errors).max() < 0.04
    assert abs(errors[times > 30]).max() < 0.003


@pytest.mark.parametrize(("counter", "per_packet"), [(CYTON, 4), (BITALINO, 20)])
@pytest.mark.parametrize("hole_s", [0.06, 0.32, 1.024, 2.5])
def test_a_hole_has_its_true_length_however_often_the_counter_wraps(counter, per_packet, hole_s):
    def keep(t):
        return (t < 20.001) | (t > 20.001 + hole_s)

    times, errors = stamp_errors(counter, per_packet, 30, ppm=0, jitter_s=0.03, keep=keep)
    assert np.diff(times).max() > 0.8 * hole_s
    assert abs(errors).max() < 0.005


def test_a_stall_that_is_made_up_leaves_no_hole():
    packets = [(20 * n, 100 + 0.02 * n) for n in range(500)]
    stalled = [(first, 105.8 if 105 < time < 105.8 else time) for first, time in packets]
    stamps = play(BITALINO, stalled, size=20)
    assert len(stamps) == 10_000
    assert np.diff(stamps) == pytest.approx(0.001, rel=0.02)


@pytest.mark.parametrize("counter", [CYTON, Counter(1 / 250, 1 << 20)])
def test_repeated_and_swapped_packets_never_turn_time_back(counter):
    order = [*range(200), 199, 198, *range(200, 300), 301, 300, *range(302, 400)]
    arrivals = np.maximum.accumulate([time for _, time in punctual(order)])
    stamps = play(counter, zip([5 * n for n in order], arrivals.tolist(), strict=True))
    assert stamps == pytest.approx(100 + np.delete(np.arange(2000), range(1500, 1505)) / 250)


@pytest.mark.parametrize("jump_s", [3e5, -3e5, -10, 10])
def test_a_device_clock_that_jumps_is_mapped_afresh(jump_s):
    times = np.arange(0, 20, 5 / 130).tolist()
    packets = [(round((1e6 + t + jump_s * (t > 10)) * 1e9), 100 + t) for t in times]
    stamps = play(POLAR, packets)
    assert (np.diff(stamps) > 0).all()
    assert len(stamps) > 0.99 * 5 * len(times)
    assert stamps[-1] == pytest.approx(packets[-1][1], abs=0.001)


def test_a_device_that_falls_behind_is_seen_to():
    packets = [(5 * n, 100 + 0.02 * n / 0.9) for n in range(3000)]
    assert packets[-1][1] - play(CYTON, packets)[-1] > 5


def test_an_unknown_rate_is_measured():
    counter = Counter(1 / 100, 1, drift=math.inf)
    times, errors = stamp_errors(counter, 5, 60, ppm=-570_000, jitter_s=0.02)
    assert abs(errors[times > 30]).max() < 0.005


@pytest.mark.parametrize("counter", [CYTON, BITALINO, POLAR, Counter(0.01, 1, drift=math.inf)])
def test_wild_counts_and_arrivals_never_raise_or_turn_time_back(counter):
    for seed in range(20):
        random, stamper, stamps = np.random.default_rng(seed), Stamper(counter), [np.empty(0)]
        count, now = 0, 100.0
        for _ in range(500):
            size = int(random.integers(1, 9))
            is_wild = random.random() < 0.05
            count += int(random.integers(-300 * (counter.wrap > 1), 300)) * counter.stride * is_wild
            pause_s = random.choice([0, 0.3, 1.5, 40]) if random.random() < 0.03 else 0
            now += pause_s + size * counter.stride * counter.period_s * random.uniform(0, 2)
            first = count % counter.wrap if counter.wrap > 1 else count
            counts = first + np.arange(size) * counter.stride
            stamps += [ready for ready, _ in stamper.stamp(counts, np.zeros(size), now)]
            count += size * counter.stride
        assert (np.diff(np.concatenate(stamps)) > 0).all()
        assert np.concatenate(stamps)[-1] < now + 5
