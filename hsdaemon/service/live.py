"""The daemon on live sources."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from hsdaemon.config.file import Config
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.recording.names import Naming
from hsdaemon.service.acquisition import Acquisition
from hsdaemon.service.commands import Commands
from hsdaemon.service.control import serve_control
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.interpreting import serve_encoder
from hsdaemon.service.outputs.start import serve_outputs
from hsdaemon.service.perceiving import perceiving
from hsdaemon.service.publisher import Publisher
from hsdaemon.service.recorder import Recorder
from hsdaemon.service.reloading import Reloader
from hsdaemon.service.remote import serve_remote
from hsdaemon.service.resumption import Resumption
from hsdaemon.service.session import Session
from hsdaemon.service.supervisor import notify, report_to_systemd
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)


def run_live(
    config: Config,
    stop: Event,
    *,
    on_ready: Callable[[], None] = lambda: None,
    path: Path | None = None,
    reloads: SimpleQueue[int] | None = None,
) -> None:
    """Acquire, estimate, publish and record until ``stop`` is set.

    With the ``path`` of its configuration, it goes on with a recording that a crash has cut, and
    reads the file again for each item in ``reloads``.
    """
    devices = [perceiving(source, config) for source in config.source]
    with ExitStack() as stack:
        interpreting = stack.enter_context(serve_encoder(config.trend))
        publisher = stack.enter_context(Publisher(config.zmq.publish, config.zmq.keys))
        daemon = Daemon(config, publisher, path)
        stack.enter_context(serve_outputs(config))
        recorder = stack.enter_context(Recorder(config, daemon.engine))
        acquisition = stack.enter_context(Acquisition(devices))
        log.info("starting; the first start after an install takes longer, to compile")
        warm_up()
        session = Session(daemon, recorder)
        stack.enter_context(session.keeper)
        session.interpreting = interpreting
        commands = Commands(session, acquisition.submit)
        control = stack.enter_context(serve_control(config.zmq, commands))
        stack.enter_context(serve_remote(config.recording, commands))
        daemon.more_status = lambda now: recorder.report(now) | {"control": control}
        daemon.alarm_sources.append(session.keeper.alarms)
        if path:
            stack.enter_context(Resumption(session, path)).resume()
        if config.recording.autostart and not recorder.take:
            session.start_recording(Naming(), force=True)
        sys.setswitchinterval(0.0005)  # A perceiver's thread must soon yield to a tick.
        gc.freeze()  # A full collection over all that was imported would delay a tick.
        log.info("publishing at %s", config.zmq.publish)
        report_to_systemd(daemon)
        if path and reloads:
            Reloader(session, acquisition).serve(path, reloads)
        on_ready()
        _serve(session, acquisition, stop)


def _serve(session: Session, acquisition: Acquisition, stop: Event) -> None:
    deadline = 0.0
    while not stop.is_set():
        if (now := local_clock()) >= deadline:
            deadline = session.keep_time(now)
        if taken := acquisition.take(max(deadline - local_clock(), 0.0)):
            session.deliver(*taken)
    notify(STOPPING=1)
    acquisition.stop()
    for _ in range(acquisition.waiting):  # What has been received belongs in the recording.
        if taken := acquisition.take(0.0):
            session.deliver(*taken)
    session.recorder.stop()  # Its file is then finished while the devices are let go.
