"""The demo's set-up."""

from hsdaemon.config.file import Config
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
