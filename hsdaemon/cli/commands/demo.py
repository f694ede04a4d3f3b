"""``hsdaemon demo``."""

import logging
from threading import Thread

from hsdaemon.cli.common import start_log, stop_on_signals

TITLE = "Simulated participants: rest, stress, recovery"


def demo() -> None:
    """Run the daemon on simulated participants, and watch it here and in a browser."""
    stop = stop_on_signals()
    start_log(logging.WARNING)
    print(f"{TITLE}. Ctrl-C stops.\nStarting; the first time takes longer, to compile.", flush=True)
    from hsdaemon.cli.view import show
    from hsdaemon.service.demo import demo_config, demo_dashboard
    from hsdaemon.service.live import run_live

    with demo_dashboard() as dashboard:
        config = demo_config()
        print(f"Dashboard: {dashboard.result()}", flush=True)
        view = Thread(target=show, args=(config.zmq.publish, stop, TITLE))
        try:
            run_live(config, stop, on_ready=view.start)
        finally:
            stop.set()
            if view.is_alive():
                view.join()
