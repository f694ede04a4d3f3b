"""Scoring the feeling in a sentence, from MiniLM's states and a small head."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hsdaemon.models.heads import Head
from hsdaemon.perceivers.catalogue import WORDS
from hsdaemon.perceivers.runtime import open_graph, unloadable

MOST_TOKENS = 96


def encode_text(text: str) -> NDArray[np.float32]:
    """Give the states of a sentence's tokens, of shape (tokens, width)."""
    graph, tokenizer = text_encoder()
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    states: NDArray[np.float32] = graph.run(None, inputs)[0][0]
    return states


def summarise(states: NDArray[np.float32], head: Head) -> NDArray[np.float32]:
    """Run detectors over the tokens. Give the most and the mean of each, and the mean state."""
    found = np.maximum(states @ head["detectors"] + head["thresholds"], 0)
    return np.concatenate((found.max(axis=0), found.mean(axis=0), states.mean(axis=0)))


def score_text(text: str, head: Head) -> NDArray[np.float32]:
    """Give the logits of the seven emotions, and then the three axes."""
    return summarise(encode_text(text), head) @ head["weights"] + head["offsets"]


@cache
def text_encoder() -> tuple[Any, Any]:
    """Load the graph and its tokenizer, once for all speakers."""
    graph, vocabulary = WORDS.paths()
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
    except Exception as error:  # It raises nothing narrower.
        raise unloadable(vocabulary) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    return open_graph(graph), tokenizer
