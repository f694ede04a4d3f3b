"""The shipped units under real systemd in private namespaces. It needs root."""

import time
from statistics import median

from benchmarks.common import report, table
from hsdaemon.engine.warm_up import warm_up
from tests.support import service_trials as trials
from tests.support.systemd import PROJECT, private_systemd

PARTITIONS_S = (6, 30)
STOPS = 5


def partitions(rig):
    for span_s in PARTITIONS_S:
        parted = trials.partition(rig, span_s)
        errors_s = parted.sample_errors_s, parted.marker_errors_s, parted.live_marker_errors_s
        worst = (f"{1000 * abs(errors).max():.2f} ms" for errors in errors_s)
        yield f"{span_s} s", *worst, f"{parted.recovery_s:.1f} s", f"{parted.lost_s:.1f} s"


def failures(rig):
    rig.hsdaemon("record", "start")
    for name, signal in [("SIGKILL", "KILL"), ("a hang of the engine", "USR1")]:
        yield f"from {name} to recording again", f"{trials.outage(rig, signal)[0]:.1f} s", ""
    stops_s = []
    for _ in range(STOPS):
        path = rig.status(trials.are_streaming)["recording"]["path"]
        stops_s.append(trials.stop(rig))
        assert all("footer" in stream for stream in rig.load(path).values())
        rig.run("systemctl", "start", "hsdaemon")
        rig.status(trials.are_streaming)
        rig.hsdaemon("record", "start")
        time.sleep(1)
    result = f"{median(stops_s):.2f} s; {max(stops_s):.2f} s"
    yield f"stop, with a complete file: median and worst of {STOPS}", result, "2 s"


def main():
    scores = ((unit.relative_to(PROJECT), trials.exposure(unit), 2.5) for unit in trials.UNITS)
    report("systemd-analyze security", scores)
    warm_up()
    with private_systemd() as rig:
        rig.skip_compiling()
        trials.start_far_sender(rig)
        rig.install(trials.FAR_SOURCES)
        columns = "Worst error: recorded sample", "Recorded marker", "Published marker"
        table(("Partition", *columns, "Streaming again after", "Lost"), partitions(rig))
        report("Under systemd", failures(rig))


if __name__ == "__main__":
    main()
