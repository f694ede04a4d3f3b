"""CPU and peak memory of ``analyze``, report included, on files of one and of eight hours."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import report

HOURS = (1, 8)


def write(path, hours):
    """XDF holds the signals of ``benchmarks.cpu``; the others ECG, EDA and breathing at 250 Hz."""
    import edfio
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    from benchmarks.cpu import RATES_HZ, simulate
    from tests.support import waves
    from tests.support.xdf import Recorded, write_xdf

    span_s, minutes = hours * 3600, simulate(600)
    onsets = np.arange(0.0, span_s, 120)
    texts = [("rest", "task")[number % 2] for number in range(len(onsets))]
    if path.suffix == ".xdf":
        streams = [
            Recorded(kind, kind, hz, waves.clock(span_s, hz), np.resize(minutes[kind], span_s * hz))
            for kind, hz in RATES_HZ.items()
        ]
        write_xdf(path, *streams, Recorded("task", "Markers", 0, onsets, texts))
        return
    t = waves.clock(span_s, 250)
    columns = {
        kind: np.interp(t % 600, waves.clock(600, RATES_HZ[kind]), minutes[kind]).round(4)
        for kind in ("ECG", "EDA", "RSP")
    }
    if path.suffix == ".csv":
        conditions = pa.array(texts).take((t // 120).astype(int))
        csv.write_csv(pa.table({"time": t.round(3), **columns, "condition": conditions}), path)
    else:
        signals = [edfio.EdfSignal(values, 250, label=kind) for kind, values in columns.items()]
        notes = [edfio.EdfAnnotation(t, None, text) for t, text in zip(onsets, texts, strict=True)]
        edfio.Edf(signals, annotations=notes).write(path)


def measure(folder, suffix, hours):
    """Give the file's size in MB, and the command's CPU seconds and peak memory in MB."""
    path = Path(folder, f"long{suffix}")
    # A child inherits its parent's peak memory, so the file is written by another process.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write, path, hours).result()
    command = [sys.executable, "-m", "hsdaemon", "analyze", path, "--out", folder, "--again"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.stderr.read().decode())
    return path.stat().st_size / 1e6, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    rows = []
    for suffix in (".xdf", ".csv", ".edf"):
        for hours in HOURS:
            with tempfile.TemporaryDirectory() as folder:
                size_mb, cpu_s, peak_mb = measure(folder, suffix, hours)
            rows.append(
                (
                    f"{suffix[1:].upper()}, {hours} h, {size_mb:.0f} MB",
                    f"{cpu_s:.1f} s, {peak_mb:.0f} MB",
                    "in proportion, under 500 MB" if hours == HOURS[-1] else "",
                )
            )
    report("Long files", rows)


if __name__ == "__main__":
    main()
