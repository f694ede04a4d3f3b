"""CPU per estimate through the ``analyze`` command, against NeuroKit2 on a 60 s window."""

import resource
import tempfile
import time
from pathlib import Path

import neurokit2 as nk
import numpy as np

from benchmarks.common import report
from tests.support import waves
from tests.support.daemon import hsdaemon
from tests.support.xdf import Recorded, write_xdf

RATES_HZ = {"ECG": 500, "EDA": 100, "RSP": 100, "EMG": 1000}


def simulate(span_s):
    t = {kind: waves.clock(span_s, rate_hz) for kind, rate_hz in RATES_HZ.items()}
    return {
        "ECG": waves.ecg(t["ECG"], waves.beat_times(span_s)),
        "EDA": np.resize(waves.eda(t["EDA"][:6000], [5, 17, 30]), len(t["EDA"])),
        "RSP": waves.rsp(t["RSP"]),
        "EMG": waves.emg(t["EMG"]) * np.where(t["EMG"] % 15 > 13, 10, 1),
    }


def record(path, span_s):
    streams = [
        Recorded(kind, kind, RATES_HZ[kind], 1000 + waves.clock(span_s, RATES_HZ[kind]), values)
        for kind, values in simulate(span_s).items()
    ]
    return write_xdf(path, *streams)


def neurokit_s(window):
    start = time.process_time()
    for _ in range(20):
        _, peaks = nk.ecg_peaks(nk.ecg_clean(window["ECG"], 500), 500)
        nk.hrv_time(peaks, 500)
        nk.eda_phasic(nk.eda_clean(window["EDA"], 100), 100)
        nk.rsp_peaks(nk.rsp_clean(window["RSP"], 100), 100)
        nk.emg_amplitude(nk.emg_clean(window["EMG"], 1000))
    return (time.process_time() - start) / 20


def analyze_s(path, rate_hz):
    """Give the whole process's CPU, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = hsdaemon(
        "analyze", path, "--out", path.parent, "--rate", rate_hz, "--no-report", "--again"
    )
    done.check_returncode()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    window = simulate(60)
    with tempfile.TemporaryDirectory() as folder:
        short, long = record(Path(folder, "a.xdf"), 600), record(Path(folder, "b.xdf"), 7200)
        rounds = [
            [neurokit_s(window), *(analyze_s(p, hz) for hz in (10, 1) for p in (short, long))]
            for _ in range(3)
        ]
    peer_s, short_s, long_s, slow_short_s, slow_s = np.median(rounds, axis=0)

    def per_estimate(cpu_s):
        return f"{cpu_s * 1e6:.0f} µs, {peer_s / cpu_s:.0f} times less"

    report(
        "CPU",
        [
            ("NeuroKit2, per update", f"{peer_s * 1e3:.1f} ms", ""),
            ("per estimate, 2 h file, with start-up", per_estimate(long_s / 72000), "200 times"),
            ("per estimate, 10 min file, with start-up", per_estimate(short_s / 6000), ""),
            ("per further estimate", per_estimate((long_s - short_s) / 66000), ""),
            ("2 h at one estimate a second", f"{7200 / slow_s:.0f} times real time", "3000"),
            (
                "each further hour of that",
                f"{6600 / (slow_s - slow_short_s):.0f} times real time",
                "",
            ),
        ],
    )


if __name__ == "__main__":
    main()
