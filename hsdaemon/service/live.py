"""The daemon on live sources."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Event
from typing import Any

from hsdaemon.config.file import Config
from hsdaemon.engine.warm_up import warm_up
from hsdaemon.recording.names import Naming
from hsdaemon.service.acquisition import Acquisition
from hsdaemon.service.commands import Commands
from hsdaemon.service.control import serve_control
from hsdaemon.service.daemon import Daemon
from hsdaemon.service.outputs.start import serve_outputs
from hsdaemon.service.perceiving import perceiving
from hsdaemon.service.publisher import Publisher
from hsdaemon.service.recorder import Recorder
from hsdaemon.service.remote import serve_remote
from hsdaemon.service.session import Session
from hsdrivers.clock import local_clock

log = logging.getLogger(__name__)


def run_live(config: Config, stop: Event, *, on_ready: Callable[[], None] = lambda: None) -> None:
    """Acquire, estimate, publish and record until ``stop`` is set."""
    devices = [perceiving(source, config) for source in config.source]
    with ExitStack() as stack:
        daemon = Daemon(config, stack.enter_context(Publisher(config.zmq.publish, config.zmq.keys)))
        stack.enter_context(serve_outputs(config))
        recorder = stack.enter_context(Recorder(config, daemon.engine))
        acquisition = stack.enter_context(Acquisition(devices))
        log.info("starting; the first start after an install takes longer, to compile")
        warm_up()
        session = Session(daemon, recorder)
        stack.enter_context(session.keeper)
        commands = Commands(session, acquisition.submit)
        control = stack.enter_context(serve_control(config.zmq, commands))
        stack.enter_context(serve_remote(config.recording, commands))
        daemon.more_status = partial(_more_status, session, control)
        if config.recording.autostart:
            session.start_recording(Naming(), force=True)
        sys.setswitchinterval(0.0005)  # A perceiver's thread must soon yield to a tick.
        gc.freeze()  # A full collection over all that was imported would delay a tick.
        log.info("publishing at %s", config.zmq.publish)
        on_ready()
        _serve(session, acquisition, stop)


def _more_status(session: Session, control: str, now: float) -> dict[str, Any]:
    report = session.recorder.report(now)
    return report | {"alarms": report["alarms"] + session.keeper.alarms(now), "control": control}


def _serve(session: Session, acquisition: Acquisition, stop: Event) -> None:
    deadline = 0.0
    while not stop.is_set():
        if (now := local_clock()) >= deadline:
            deadline = session.keep_time(now)
        if taken := acquisition.take(max(deadline - local_clock(), 0.0)):
            session.deliver(*taken)
    for _ in range(acquisition.waiting):  # What has been received belongs in the recording.
        if taken := acquisition.take(0.0):
            session.deliver(*taken)
