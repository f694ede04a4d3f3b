"""Decisions from published cues, for signals that no labelled data covers."""

import math

from hsdaemon.affect import Decision

RULE_SD = 0.7
"""Wide, because no rule has been checked against ratings. Any learned model outweighs it."""
RULE_REACH = 0.8


def by_rule(**evidence: float) -> Decision:
    """Turn evidence for each axis into a decision, leaving out what is NaN."""
    return Decision(
        {
            axis: (RULE_REACH * math.tanh(amount / RULE_REACH), RULE_SD)
            for axis, amount in evidence.items()
            if not math.isnan(amount)
        }
    )
