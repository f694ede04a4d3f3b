"""From salient features to sentences: the template, with one part for each kind of channel."""

from collections.abc import Mapping, Sequence

import numpy as np

from hsdaemon.config.lexicon import Entry, Lexicon
from hsdaemon.dsp.kernel import Floats
from hsdaemon.dynamics.salience import mark_salient

NOTHING_SALIENT = "Nothing stands out."
MOST_SHOWN = 3
"""Of each kind's cues in ``why``. The lexicon's order decides which."""
MOST_KEPT = 256
TITLES = {
    "eda": "Skin",
    "rsp": "Breath",
    "emg": "Muscle",
    "brow_emg": "Brow",
    "cheek_emg": "Cheek",
    "temp": "Temperature",
    "eeg": "Brain waves",
    "acc": "Movement",
}

type Cues = tuple[tuple[str, str], ...]
"""The salient features of one kind, each with ``high`` or ``low``."""


class Wording:
    """Finds the cues among one person's inputs, and puts them in words."""

    def __init__(self, lexicon: Lexicon, inputs: Sequence[str]) -> None:
        self.lexicon = lexicon
        self.features: list[tuple[str, str]] = []
        places, rows = {name: at for at, name in enumerate(inputs)}, list[tuple[int, ...]]()
        for kind, entries in lexicon.items():
            own = {name: entry for name, entry in entries.items() if f"{kind}.{name}" in places}
            end = len(rows) + len(own)
            rows += [
                (places[f"{kind}.{n}"], end, bool(e.high), bool(e.low)) for n, e in own.items()
            ]
            self.features += [(kind, name) for name in own]
        self.worded = np.array(rows, np.int64).reshape(-1, 4)
        self.marks = np.zeros(len(rows), np.int8)
        self.explanations: dict[bytes, str] = {}

    def cues(self, departures: Floats, side: int) -> dict[str, Cues]:
        """Give the cues of the earlier (0) or later (1) window, for the kinds that have any."""
        mark_salient(departures, side, self.worded, self.marks)
        found: dict[str, Cues] = {}
        for (kind, name), mark in zip(self.features, self.marks.tolist(), strict=True):
            if mark:
                found[kind] = (*found.get(kind, ()), (name, "high" if mark > 0 else "low"))
        return found

    def explain(self, departures: Floats) -> str | None:
        """Give ``why`` for the later window, or None if no feature of it is known."""
        if not mark_salient(departures, 1, self.worded, self.marks):
            return None
        if (why := self.explanations.get(key := self.marks.tobytes())) is None:
            if len(self.explanations) >= MOST_KEPT:
                self.explanations.clear()
            parts = []
            for kind, cues in self.cues(departures, 1).items():
                entries = self.lexicon[kind]
                if shown := phrases(entries, tuple(c for c in cues if entries[c[0]].shown)):
                    parts.append(sentence(kind, shown[:MOST_SHOWN]))
            why = self.explanations[key] = " ".join(parts) or NOTHING_SALIENT
        return why


def phrases(entries: Mapping[str, Entry], cues: Cues) -> list[str]:
    """Give the words of some cues. The two sides of a face may share theirs, and count once."""
    return list(dict.fromkeys(getattr(entries[name], direction) for name, direction in cues))


def sentence(kind: str, said: Sequence[str]) -> str:
    """Fill the template's part for one kind."""
    return f"{TITLES.get(kind, kind.title())}: {'; '.join(said) or 'nothing stands out'}."
