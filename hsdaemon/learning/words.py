"""Training the words' head: ``python -m hsdaemon.learning.words TEXT_FOLDER CACHE_FOLDER``.

It needs PyTorch (the ``training`` group). One fold of GoEmotions is never trained on.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from hsdaemon.affect import AXES, EMOTIONS
from hsdaemon.learning.text_corpus import TEST_FOLD, Tokens, encode_sentences, read_sentences
from hsdaemon.models.heads import WORDS_HEAD, Head, write_head
from hsdaemon.perceivers.text import summarise

DETECTORS = 896
EPOCHS, BATCH = 5, 64
BALANCE = 0.1
"""The power of the classes' shares that is divided out, so that rare ones are named at all."""
AXES_RIDGE = 10_000.0
AXES_SCALE = 2.0
"""EmoBank's mean ratings keep to the middle of their scale; listeners' use all of it."""
SDS = (0.6, 0.4, 0.7)
"""Set by judgement, wide where the head correlates little with EmoBank's ratings."""


def train_detectors(table: pd.DataFrame, tokens: Tokens) -> dict[str, NDArray[np.float32]]:
    """Fit the detectors and the emotions' weights. The 28 fine labels help as extra tasks."""
    import torch
    from torch.nn import functional

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    coarse = table["ekman"].str.get_dummies()[list(EMOTIONS)].to_numpy(np.float32)
    fine = table["fine"].str.get_dummies().to_numpy(np.float32)
    rows = np.flatnonzero((table["corpus"] == "goemotions") & (table["fold"] != TEST_FOLD))
    sample = tokens.states[::20].astype(np.float32)
    mean, sd = sample.mean(axis=0), sample.std(axis=0) + 0.02
    states, lengths = torch.from_numpy(tokens.states), np.diff(tokens.starts)
    detect = torch.nn.Linear(len(mean), DETECTORS)
    weigh = torch.nn.Linear(2 * DETECTORS + len(mean), len(EMOTIONS) + fine.shape[1])
    optimiser = torch.optim.AdamW(
        [*detect.parameters(), *weigh.parameters()], weight_decay=0.2, fused=True
    )
    count = len(rows) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, EPOCHS * count, pct_start=0.1)
    shift, scale = torch.from_numpy(mean).half(), torch.from_numpy(1 / sd).half()

    def forward(batch: NDArray[np.int64]) -> Any:
        steps = np.arange(lengths[batch].max())
        is_real = steps < lengths[batch, None]
        x = (states[tokens.starts[batch, None] + steps * is_real] - shift) * scale
        shares = torch.from_numpy((is_real / lengths[batch, None])[:, None].astype(np.float32))
        kept = functional.dropout(torch.ones(len(batch), 1, len(mean)), 0.2)
        x = x.float() * kept
        with torch.autocast("cpu", torch.bfloat16):
            found = detect(x).relu().float()
        pooled = torch.cat((found.max(dim=1)[0], (shares @ found)[:, 0], (shares @ x)[:, 0]), 1)
        return weigh(functional.dropout(pooled, 0.3))

    for _ in range(EPOCHS):
        by_length = rows[np.argsort(lengths[rows] + 3 * random.random(len(rows)))]
        batches = np.array_split(by_length, count)
        for batch in (batches[at] for at in random.permutation(count)):
            logits, hints = forward(batch).split([len(EMOTIONS), fine.shape[1]], dim=1)
            shares = coarse[batch] / coarse[batch].sum(axis=1, keepdims=True)
            loss = functional.cross_entropy(logits, torch.from_numpy(shares))
            loss += 10 * functional.binary_cross_entropy_with_logits(
                hints, torch.tensor(fine[batch])
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    detectors = (detect.weight.detach().numpy().T / sd[:, None]).astype(np.float16)
    weights = weigh.weight.detach().numpy()[: len(EMOTIONS)].T.copy()
    weights[2 * DETECTORS :] /= sd[:, None]
    offsets = weigh.bias.detach().numpy()[: len(EMOTIONS)] - mean @ weights[2 * DETECTORS :]
    offsets -= BALANCE * np.log(coarse[rows].mean(axis=0))
    thresholds = detect.bias.detach().numpy() - mean @ detectors
    return {
        "detectors": detectors,
        "thresholds": thresholds,
        "weights": weights,
        "offsets": offsets,
    }


def fit_axes(
    summaries: NDArray[np.float32], ratings: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the weights and offsets from sentences' summaries to the axes."""
    sd = summaries.std(axis=0) + 0.01
    ridge = Ridge(AXES_RIDGE).fit(summaries / sd, AXES_SCALE * ratings)
    return ridge.coef_.T / sd[:, None], ridge.intercept_


def main(text: Path, cache: Path) -> None:
    """Train, and replace the shipped head."""
    table = read_sentences(text)
    tokens = encode_sentences(list(table["text"]), cache)
    head = train_detectors(table, tokens)
    widened: Head = {name: part.astype(np.float32) for name, part in head.items()}
    rated = table[table["corpus"] == "emobank"]
    summaries = np.array([summarise(tokens.of(row), widened) for row in rated.index])
    axes = fit_axes(summaries, rated[list(AXES)].to_numpy())
    for name, part in zip(("weights", "offsets"), axes, strict=True):
        head[name] = np.concatenate((head[name], part), axis=-1, dtype=np.float32)
    write_head(head | {"sds": np.array(SDS, np.float32)}, WORDS_HEAD)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
