"""How a stretch of speech sounds to the first layers of Whisper's encoder."""

from functools import cache
from typing import Any

import numpy as np
from librosa.filters import mel as mel_filters
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from hsdaemon.perceivers.catalogue import VOICE
from hsdaemon.perceivers.runtime import open_graph
from hsdaemon.perceivers.utterances import RATE_HZ, Sound

WINDOW, STEP = 400, 160
LEVEL = 0.05
"""All speech is brought to this RMS, so that a microphone's gain cannot read as arousal."""
RANGE_BELS = 8

_TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_BANDS = mel_filters(sr=RATE_HZ, n_fft=WINDOW, n_mels=80).T


def levelled(sound: Sound) -> Sound:
    """Take away any offset, and bring sound to ``LEVEL``."""
    scaled: Sound = (sound - sound.mean()) * np.float32(LEVEL / (float(sound.std()) + 1e-9))
    return scaled


def log_mel(sound: Sound) -> NDArray[np.float32]:
    """Give Whisper's input, of shape (frames, 80), with an even number of frames."""
    padded = np.pad(sound[: len(sound) // (2 * STEP) * 2 * STEP], WINDOW // 2, "reflect")
    spectra = rfft(sliding_window_view(padded, WINDOW)[::STEP][:-1] * _TAPER)
    bels = np.log10(np.maximum(abs(spectra) ** 2 @ _BANDS, 1e-10))
    scaled: NDArray[np.float32] = np.maximum(bels, bels.max() - RANGE_BELS) / 4 + 1
    return scaled


def encode(mel: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give each layer's states, of shape (layers, frames / 2, width)."""
    states: NDArray[np.float32] = encoder().run(None, {"mel": mel[None]})[0]
    return states


def pool(states: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give the mean and the standard deviation of every state over time, as one vector."""
    return np.stack((states.mean(axis=1), states.std(axis=1)), axis=1).ravel()


@cache
def encoder() -> Any:
    """Load the graph, once for all speakers."""
    return open_graph(VOICE.paths()[0])
