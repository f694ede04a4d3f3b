"""Bytes from makers' documents and from other people's drivers."""

import json

import numpy as np
import pytest
from pytest import approx

from hsdrivers import bitalino, chords, cyton, muse, pmd, shimmer3
from hsdrivers.heart_rate import Measurement
from hsdrivers.polar import PulseIntervals, Waveform

POLAR_TYPES = {"ecg": 0, "ppg": 1, "acc": 2, "ppi": 3, "magnetometer": 6}


@pytest.fixture
def vectors(data):
    def each(device):
        listed = json.loads((data.parent / "devices/vectors" / f"{device}.json").read_text())
        assert listed["vectors"]
        return [(v, bytes.fromhex(v["hex"]), v["expected"]) for v in listed["vectors"]]

    return each


def frame(data):
    return np.frombuffer(data, np.uint8)[None]


def test_bitalino(vectors):
    for vector, data, expected in vectors("bitalino"):
        [is_valid], [count] = bitalino.inspect(frame(data))
        assert len(data) == bitalino.FRAME_BYTES[vector["channels"]]
        [analog], [pins] = bitalino.unpack(frame(data), vector["channels"])
        found = {"seq": count, "digital_i1_i2_o1_o2": pins.tolist(), "analog": analog.tolist()}
        assert (found if is_valid else {"error": True}) == expected


def test_chords(vectors):
    for vector, data, expected in vectors("chords"):
        [is_valid], [count] = chords.inspect(frame(data))
        assert is_valid
        assert {"counter": count, "values": chords.unpack(frame(data))[0].tolist()} == expected
        assert chords.BOARDS[vector["board"]].channels == len(expected["values"])


def test_cyton(vectors):
    for _, data, expected in vectors("cyton"):
        [is_valid], [count] = cyton.inspect(frame(data))
        assert (is_valid, count) == (True, expected["counter"])
        assert cyton.microvolts(frame(data))[0] == approx(expected["microvolts_gain24"], abs=1e-5)
        acceleration = expected.get("accel_g", [np.nan] * 3)
        assert cyton.acceleration(frame(data))[0] == approx(acceleration, nan_ok=True)


def test_heart_rate(vectors):
    for _, data, expected in vectors("heart-rate"):
        keys = () if "error" in expected else ("bpm", "contact", "energy_kj", "rr_ms")
        assert Measurement.decode(data) == (tuple(expected[key] for key in keys) or None)


def test_muse(vectors):
    for vector, data, expected in vectors("muse"):
        kind = vector["characteristic"]
        if kind == "telemetry":
            assert muse.battery_pct(data) == expected["battery_percent"]
            continue
        parser, layout = muse.MuseParser([kind]), muse.LAYOUTS[kind]
        [run] = [r for n in layout.numbers for r in parser.parse(muse.characteristic(n), data)]
        assert run.counts[0] == expected["counter"] * layout.per_packet
        if kind == "acc":
            assert run.values == approx(np.array(expected["samples"]))
        else:
            assert (expected.get("microvolts", expected["raw"]) == run.values.T).all()


def test_polar(vectors):
    def named(settings):
        return {setting.name.lower(): list(values) for setting, values in settings.items()}

    for vector, data, expected in vectors("polar-pmd"):
        if vector["layer"] == "data":
            check_polar_frame(vector, pmd.Frame.decode(data), expected)
        elif vector["layer"] == "delta-payload":
            samples = pmd.expand(data, vector["channels"], vector["reference_bytes"])
            assert samples.tolist() == expected["samples"]
        elif vector["layer"] == "settings":
            assert named(pmd.decode_settings(data)) == expected
        elif "features" in expected:
            assert pmd.offered_kinds(data) == expected["features"]
        else:
            reply = pmd.Reply.decode(data)
            assert reply.type == POLAR_TYPES[expected.pop("measurement")]
            head = {"op": reply.operation, "status": reply.status, "more": reply.has_more}
            assert head | named(pmd.decode_settings(reply.parameters)) == expected


def check_polar_frame(vector, found, expected):
    kind, samples = expected["measurement"], expected["samples"]
    frame_type = expected["frame_type"] | 0x80 * expected["compressed"]
    assert found[:3] == (POLAR_TYPES[kind], expected["timestamp_ns"], frame_type)
    if kind == "ppi":
        assert found.samples[:, :3].tolist() == [list(s.values())[:3] for s in samples]
        *vitals, run = PulseIntervals().read(found)
        assert run.values[:, 0].tolist() == [s["pp_ms"] for s in samples if not s["blocked"]]
        assert [v.has_contact for v in vitals] == [True] * samples[-1]["contact_supported"]
    else:
        factor = vector.get("factor", 1.0)
        [run] = Waveform(kind, 50, factor).read(found)
        to_mg = 1000 if vector.get("unit_after_factor") == "g" else 1
        assert run.values == approx(np.array(samples) * factor * to_mg)


def test_shimmer3(vectors):
    for vector, data, expected in vectors("shimmer3"):
        if "firmware_id" in expected:
            assert shimmer3.firmware(data) == tuple(expected.values())
        elif vector["layer"] == "reply":
            ticks, channels = shimmer3.Inquiry.decode(data)
            assert (32768 / ticks, list(channels)) == (expected["rate_hz"], expected["channel_ids"])
        else:
            # The parser believes a frame only among others, so follow it with later copies.
            ticks = [(expected["ticks"] + 256 * n) % 2**24 for n in range(1, 5)]
            stream = data + b"".join(b"\0" + t.to_bytes(3, "little") + data[4:] for t in ticks)
            parser = shimmer3.Shimmer3Parser(shimmer3.Inquiry(256, bytes(vector["channel_ids"])))
            *_, run = parser.parse(stream)
            assert run.counts[0] == expected["ticks"]
            assert run.values[0, 0] == approx(expected["ppg_raw"] * 3000 / 4095)
            if "microsiemens" in expected:
                assert run.values[0, 1] == approx(expected["microsiemens"] or 0.0)
