"""Heart-rate variability over a whole recording, by NeuroKit2 from the engine's beats."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from hsdaemon.channels.heart import SPECTRUM_WINDOW_S, Heart
from hsdaemon.dsp.kernel import Floats

LEAST_INTERVALS = 30
LONGEST_HOLE_S = 5.0
"""No spectrum is interpolated across a longer time without a normal interval."""
LEAST_POWER_MS2 = 1e-6
"""Less is rounding, as from a paced heart, and gives no ratio."""
MEASURES = {
    "intervals": ("Normal intervals", ".0f"),
    "left_out": ("Left out (%)", ".1f"),
    "MeanNN": ("Mean interval (ms)", ".0f"),
    "SDNN": ("SDNN (ms)", ".1f"),
    "RMSSD": ("RMSSD (ms)", ".1f"),
    "pNN50": ("pNN50 (%)", ".1f"),
    "HTI": ("Triangular index", ".1f"),
    "LF": ("LF (ms²)", ".0f"),
    "HF": ("HF (ms²)", ".0f"),
    "LFHF": ("LF/HF", ".2f"),
}
"""Each with its title and its format. The names in capitals are NeuroKit2's."""


def variability(beats: Floats) -> dict[str, float]:
    """Give ``MEASURES``, or none for too few beats.

    Args:
        beats: Shape (beats, 2): the time, and the interval before it in ms or NaN.
    """
    normals = np.fromiter(_normal_intervals(beats), (float, 2))
    if len(normals) < LEAST_INTERVALS:
        return {}
    import neurokit2 as nk  # Seconds to load, which a file without a heart need not pay.

    with warnings.catch_warnings(action="ignore"):  # It warns of measures that are not shown.
        in_time = nk.hrv_time(_for_neurokit(normals)).iloc[0]
        holes = np.flatnonzero(np.diff(normals[:, 0]) > LONGEST_HOLE_S)
        runs = [
            run for run in np.split(normals, holes + 1) if np.ptp(run[:, 0]) >= SPECTRUM_WINDOW_S
        ]
        spectra = [
            nk.hrv_frequency(_for_neurokit(run), normalize=False, interpolation_rate=4).iloc[0]
            for run in runs
        ]
    low = high = math.nan
    if runs:
        powers = [(spectrum["HRV_LF"], spectrum["HRV_HF"]) for spectrum in spectra]
        low, high = np.average(powers, axis=0, weights=[np.ptp(run[:, 0]) for run in runs])
    return {name: in_time.get(f"HRV_{name}") for name in MEASURES} | {
        "intervals": len(normals),
        "left_out": 100 * (1 - len(normals) / np.isfinite(beats[:, 1]).sum()),
        **{"LF": low, "HF": high, "LFHF": low / high if high > LEAST_POWER_MS2 else math.nan},
    }


def _normal_intervals(beats: Floats) -> Iterator[tuple[float, float]]:
    """Apply the live rule, and time each interval so that NeuroKit2 sees which follow another."""
    heart, clock_s, kept_at = Heart(), 0.0, -math.inf
    for t, interval_ms in beats:
        follows = heart.last_normal_s > 0
        heart.add(t, interval_ms / 1e3)
        if heart.last_normal_s > 0:
            hole_s = 0 if follows else np.clip(t - kept_at - interval_ms / 1e3, 0.1, LONGEST_HOLE_S)
            clock_s, kept_at = clock_s + hole_s + interval_ms / 1e3, t
            yield clock_s, interval_ms


def _for_neurokit(normals: Floats) -> dict[str, Floats]:
    return {
        "RRI": normals[:, 1].copy(),
        "RRI_Time": normals[:, 0] - normals[0, 0] + normals[0, 1] / 1e3,
    }
