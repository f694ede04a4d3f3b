import itertools

import msgpack
import numpy as np
import pytest

from hsdaemon.engine.engine import Engine
from tests.support import waves
from tests.support.engine import drive, inputs, run_engine, track


@pytest.fixture(scope="module")
def tracks():
    """Every kind of signal, with jittered stamps and a hole."""
    beats = waves.beat_times(80)
    makers = {
        "ecg": (250, lambda t: waves.ecg(t, beats)),
        "ppg": (64, lambda t: waves.ppg(t, beats) + np.sin(11 * t) * (t > 55)),
        "acc": (32, lambda t: np.column_stack((np.sin(11 * t) * (t > 55), t * 0, t * 0 + 1))),
        "eda": (4, lambda t: waves.eda(t, [15, 30, 60])),
        "rsp": (25, waves.rsp),
        "emg": (200, lambda t: waves.emg(t, [(20, 22)])),
        "temp": (4, lambda t: 33 + t / 100),
        "eeg": (128, waves.eeg),
    }
    made = [track("rr", np.ceil(beats[1:]), np.diff(beats), 0)]
    made.append(track("markers", [3.3, 70.0], np.array(["start", "end"], object), 0))
    for kind, (rate_hz, make) in makers.items():
        t = waves.clock(80, rate_hz)
        kept = (t < 40) | (t > 43)
        made.append(track(kind, (t + waves.noise(t, 0.0005))[kept], make(t)[kept], rate_hz))
    return made


def assert_same(one, other):
    assert sorted(one.events) == sorted(other.events)
    rows = dict(zip(other.t, other.features, strict=True))
    shared = [(row, rows[t]) for t, row in zip(one.t, one.features, strict=True) if t in rows]
    assert len(shared) >= 10
    for row, other_row in shared:
        for channel, features in row.items():
            assert features == pytest.approx(other_row[channel], rel=1e-7, abs=1e-9, nan_ok=True), (
                channel
            )


@pytest.mark.parametrize("size", [1, 73, 5000])
def test_the_length_of_chunks_changes_nothing(tracks, size):
    whole, cut = run_engine(*tracks), run_engine(*tracks, cut=lambda: size)
    assert_same(whole, cut)
    np.testing.assert_array_equal(whole.axis(), cut.axis())


@pytest.mark.parametrize("seed", range(5))
def test_random_cuts_change_nothing(tracks, seed):
    random = np.random.default_rng(seed)
    assert_same(run_engine(*tracks), run_engine(*tracks, cut=lambda: int(random.geometric(0.02))))


@pytest.mark.parametrize("rate_hz", [0.2, 7, 100])
def test_the_rate_of_ticks_changes_no_event_and_no_feature(tracks, rate_hz):
    assert_same(run_engine(*tracks, extra_s=5), run_engine(*tracks, rate_hz=rate_hz, extra_s=5))


@pytest.mark.parametrize("stop", [12, 35, 400, 445, 600])
def test_a_saved_engine_goes_on_exactly(tracks, stop):
    items = inputs(*tracks)
    engine = Engine()
    drive(itertools.islice(items, stop), engine)
    copy = Engine.restore(msgpack.unpackb(msgpack.packb(engine.save())))
    rest = list(items)
    one, other = drive(rest, engine), drive(rest, copy)
    assert msgpack.packb([one.estimates, one.events, one.features]) == msgpack.packb(
        [other.estimates, other.events, other.features]
    )


def test_the_augsburg_and_cross_signal_features_all_come(tracks):
    last = run_engine(*tracks).features[-2]
    series = {
        "eda": ["phasic_{}_us", "phasic_{}_norm", "level_{}_us", "level_{}_norm"],
        "rsp": ["rate_{}_per_min", "amplitude_{}_au"],
        "ecg": ["heart_rate_{}_bpm"],
        "emg": ["level_{}_mv", "level_{}_norm"],
    }
    names = [(c, name.format(s)) for c in series for name in series[c] for s in ("mean", "sd")]
    names += [
        (c, name.format("slope") + "_per_s")
        for c in series
        for name in series[c]
        if (c, name[0]) != ("eda", "l")
    ]
    names += [("rsp", f"band{band}_share") for band in range(1, 5)]
    assert len(names) == 29
    assert np.isfinite([last[channel][name] for channel, name in names]).all()
    assert np.isfinite(list(last["cross"].values())).all()
    assert len(last["cross"]) == 8
