"""Agreement between two judges who label the same things."""

from collections import Counter
from collections.abc import Hashable, Sequence


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Give Cohen's kappa; None where both judges gave one and the same label throughout."""
    firsts, seconds = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    by_chance = sum(count * seconds[label] for label, count in firsts.items())
    agreed, total = sum(first == second for first, second in pairs), len(pairs)
    return (agreed * total - by_chance) / (total**2 - by_chance) if by_chance < total**2 else None
