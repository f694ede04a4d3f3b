"""How a stretch of speech sounds to the first layers of Whisper's encoder."""

from functools import cache
from typing import Any, NamedTuple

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


class Encoding(NamedTuple):
    """What the encoder makes of a stretch of speech."""

    states: NDArray[np.float32]
    """Of shape (layers, frames, width)."""
    units: NDArray[np.float32]
    """The mean activity of the layers' hidden units."""


def encode(mel: NDArray[np.float32]) -> Encoding:
    """Run the encoder."""
    return Encoding(*encoder().run(None, {"mel": mel[None]}))


def pool(*parts: Encoding) -> NDArray[np.float32]:
    """Make one vector of successive stretches: states' mean, spread and trend, and units."""
    states = np.concatenate([part.states for part in parts], axis=1)
    frames = states.shape[1]
    units = np.sum([part.units * (part.states.shape[1] / frames) for part in parts], axis=0)
    trend = np.linspace(-1, 1, frames, dtype=np.float32) @ states / frames
    return np.concatenate((states.mean(axis=1), states.std(axis=1), trend, units), axis=None)


@cache
def encoder() -> Any:
    """Load the graph, once for all speakers."""
    return open_graph(VOICE.paths()[0])
