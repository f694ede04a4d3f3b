"""The labelled sentences, their split, and MiniLM's view of them."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hsdaemon.perceivers.text import encode_text

FOLDS = 5
TEST_FOLD = 0


class Tokens(NamedTuple):
    """The states of all sentences' tokens, end to end."""

    states: NDArray[np.float16]
    starts: NDArray[np.int64]
    """One more than there are sentences."""

    def of(self, sentence: int) -> NDArray[np.float32]:
        """Give one sentence's."""
        return self.states[self.starts[sentence] : self.starts[sentence + 1]].astype(np.float32)


def read_sentences(text: Path) -> pd.DataFrame:
    """Join GoEmotions and EmoBank. A fold holds whole documents, and all copies of a comment."""
    table = pd.concat(
        [
            pd.read_csv(text / name / "labels.csv.gz", dtype={"text": str}).assign(corpus=name)
            for name in ("goemotions", "emobank")
        ],
        ignore_index=True,
    ).dropna(subset="text", ignore_index=True)
    groups = table["subject"].where(table["corpus"] == "emobank", table["text"])
    return table.assign(fold=[zlib.crc32(str(group).encode()) % FOLDS for group in groups])


def encode_sentences(sentences: list[str], cache: Path) -> Tokens:
    """Encode sentences, or load them from ``cache``."""
    cache.mkdir(parents=True, exist_ok=True)
    path = cache / f"words-{zlib.crc32(' '.join(sentences).encode()):08x}.npz"
    if not path.exists():
        states = [encode_text(sentence).astype(np.float16) for sentence in sentences]
        np.savez(path, states=np.concatenate(states), starts=np.cumsum([0, *map(len, states)]))
    with np.load(path) as archive:
        return Tokens(**archive)
