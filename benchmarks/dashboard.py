"""What ``hsdaemon web`` costs, and how much later than ZeroMQ its WebSocket gives an estimate."""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
from websockets.sync.client import connect

from benchmarks.rig import cpu_s, memory_mb, spread
from tests.support.daemon import Daemon
from tests.support.web import dashboard, socket_address

PEOPLE = 2, 20
SPAN_S = 12
TOPICS = "&".join(f"topic={kind}/" for kind in ("status", "emotion", "event", "group", "trace"))


def gather(receive):
    """Only note when each message comes, so that reading one delays no other."""
    arrivals, end = [], time.perf_counter() + SPAN_S
    while time.perf_counter() < end:
        arrivals.append((receive(), time.perf_counter()))
    return arrivals


def delays_ms(daemon, address):
    with (
        daemon.listen("emotion/") as direct,
        connect(socket_address(address, TOPICS, "/feed"), proxy=None, max_size=None) as client,
        ThreadPoolExecutor() as pool,
    ):
        packed, texts = pool.map(gather, (lambda: direct.socket.recv_multipart()[1], client.recv))
    first = {(m["person"], m["seq"]): at for raw, at in packed if (m := msgpack.unpackb(raw))}
    return [
        1e3 * (at - first[m["person"], m["seq"]])
        for text, at in texts
        if (m := json.loads(text))["topic"].startswith("emotion/")
        and (m["person"], m["seq"]) in first
    ]


def measure(people, folder):
    sources = (f'[[source]]\ndriver = "simulated"\nperson = "p{n + 1}"\n' for n in range(people))
    with Daemon(folder, "".join(sources)) as daemon, dashboard(daemon.config) as (web, address):
        with daemon.listen(f"emotion/p{people}/") as last:
            last.first(lambda message: message["state"] == "ok", 300)
        time.sleep(3)
        pids = web.pid, daemon.process.pid
        start = list(map(cpu_s, pids))
        time.sleep(SPAN_S)
        middle = list(map(cpu_s, pids))
        delays = delays_ms(daemon, address)
        shares = [
            f"{(then - first) / SPAN_S:.1%}, {(now - then) / SPAN_S:.1%}"
            for first, then, now in zip(start, middle, map(cpu_s, pids), strict=True)
        ]
        return [str(people), *shares, f"{memory_mb(web.pid):.0f} MB", spread(delays)]


def main():
    rows = []
    for people in PEOPLE:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(people, Path(folder)))
    print(
        "\n| People | `web`'s share of a core: no page, one page | The daemon's | `web`'s memory "
        "| Later than ZeroMQ: median, 99th percentile |\n|---|---|---|---|---|"
    )
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
