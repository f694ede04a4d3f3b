"""Moving an estimate."""

from collections.abc import Mapping

from hsdaemon.affect import Axes


def shifted(axes: Axes, shifts: Mapping[str, float]) -> Axes:
    """Move means, within their range."""
    if not shifts:
        return axes
    return {
        axis: (min(max(mean + shifts.get(axis, 0.0), -1.0), 1.0), sd)
        for axis, (mean, sd) in axes.items()
    }
