"""What it costs the daemon to record 64 channels at 2 kHz, and whether any sample is lost."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pylsl

from benchmarks.common import report
from hsdaemon.recording.xdf import open_indexed
from hsdaemon.recording.xdf_samples import read_batches
from tests.support.daemon import Daemon, lsl_source
from tests.support.outlets import outlet

COLUMNS, RATE_HZ = 64, 2000
SETTLING_S, MEASURED_S = 4, 20
ECG = 'signals = [{ kind = "ecg", column = 1 }]'
CASES = {
    "only recorded, sent every 20 ms": ("signals = []", 40),
    "only recorded, sent every 1 ms": ("signals = []", 2),
    "with one analysed as ECG, sent every 20 ms": (ECG, 40),
    "with one analysed as ECG, sent every 1 ms": (ECG, 2),
}


def cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(signals, chunk):
    """Give the whole daemon's share of a core, and the samples missing from its file."""
    total = (SETTLING_S + MEASURED_S) * RATE_HZ
    values = np.random.default_rng(0).normal(size=(total, COLUMNS)).astype(np.float32)
    target = outlet("Amplifier", "EXG", RATE_HZ, [("", "")] * COLUMNS)
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(Path(folder), lsl_source("Amplifier", more=signals)) as daemon,
        daemon.control() as control,
    ):
        daemon.status(lambda message: message["sources"][0]["streams"])
        path = Path(control.start_recording(force=True).path)
        start = pylsl.local_clock()
        for first in range(0, total, chunk):
            newest = start + (first + chunk) / RATE_HZ
            time.sleep(max(newest - pylsl.local_clock(), 0))
            target.push_chunk(values[first : first + chunk], newest)
            if first == SETTLING_S * RATE_HZ:
                before_s = cpu_s(daemon.process.pid)
        share = (cpu_s(daemon.process.pid) - before_s) / MEASURED_S
        time.sleep(1)
        control.stop_recording()
        with open_indexed(path) as (file, index):
            stream = next(s for s in index.streams if s.stream.name == "Amplifier")
            kept = np.concatenate([batch.values for batch in read_batches(file, stream, [])])
    return share, "none lost" if np.array_equal(kept, values) else f"{len(kept)} of {total} kept"


def main():
    results = {case: measure(*settings) for case, settings in CASES.items()}
    report(
        "Recording 64 channels at 2 kHz",
        [
            (case, f"{share:.1%} of a core, {loss}", "5 %")
            for case, (share, loss) in results.items()
        ],
    )


if __name__ == "__main__":
    main()
