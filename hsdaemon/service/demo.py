"""The demo's set-up."""

from concurrent.futures import Future
from contextlib import AbstractContextManager

from hsdaemon.config.file import Config
from hsdaemon.config.web import Server
from hsdaemon.service.companion import companion
from hsdaemon.wire import DEFAULT_ADDRESS
from hsdrivers.simulated import simulate_cycle

LEADS_S = {"p1": 62.0, "p2": 40.0}
"""Each begins at another point of the cycle, so that one is stressed while the other rests."""


def demo_config() -> Config:
    """Configure two simulated participants, and simulate them now so that data comes at once."""
    sources = [
        {"driver": "simulated", "person": person, "seed": seed, "lead_s": lead_s}
        for seed, (person, lead_s) in enumerate(LEADS_S.items())
    ]
    for seed in range(len(sources)):
        simulate_cycle(seed)
    return Config.model_validate({"source": sources})


def demo_dashboard() -> AbstractContextManager[Future[str]]:
    """Start the dashboard on any free port, which leaves the usual one to ``hsdaemon web``."""
    return companion(
        "dashboard", "hsdaemon.web.dashboard:open_dashboard", Server(), DEFAULT_ADDRESS
    )
