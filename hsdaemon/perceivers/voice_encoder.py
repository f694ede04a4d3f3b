"""How a stretch of speech sounds to the first layers of Whisper's encoder."""

from functools import cache
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from hsdaemon.perceivers.catalogue import VOICE
from hsdaemon.perceivers.librosa_calls import mel_filters
from hsdaemon.perceivers.runtime import open_graph
from hsdaemon.perceivers.utterances import RATE_HZ, Sound

WINDOW, STEP = 400, 160
LEVEL = 0.05
"""All speech is brought to this RMS, so that a microphone's gain cannot read as arousal."""
RANGE_BELS = 8

_TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_BANDS = mel_filters(sr=RATE_HZ, n_fft=WINDOW, n_mels=80).T.copy()


def levelled(sound: Sound) -> Sound:
    """Take away any offset, and bring sound to ``LEVEL``."""
    scaled: Sound = (sound - sound.mean()) * np.float32(LEVEL / (float(sound.std()) + 1e-9))
    return scaled


def log_mel(sound: Sound) -> NDArray[np.float32]:
    """Give Whisper's input, of shape (frames, 80), with an even number of frames."""
    padded = np.pad(sound[: len(sound) // (2 * STEP) * 2 * STEP], WINDOW // 2, "reflect")
    spectra = rfft(sliding_window_view(padded, WINDOW)[::STEP][:-1] * _TAPER)
    bels = np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ _BANDS, 1e-10))
    scaled: NDArray[np.float32] = np.maximum(bels, bels.max() - RANGE_BELS) / 4 + 1
    return scaled


class Encoding(NamedTuple):
    """Sums over the frames of a stretch of speech, so that stretches can be joined cheaply."""

    frames: int
    states: NDArray[np.float64]
    squares: NDArray[np.float64]
    timed: NDArray[np.float64]
    """Of each state times the number of its frame."""
    units: NDArray[np.float64]


def encode(mel: NDArray[np.float32]) -> Encoding:
    """Run the encoder."""
    states, units = encoder().run(None, {"mel": mel[None]})
    frames = states.shape[1]
    factors = np.stack((np.ones(frames), np.arange(frames)), dtype=np.float32)
    plain, timed = (factors @ states).astype(float).swapaxes(0, 1)
    squares = np.einsum("lfw,lfw->lw", states, states).astype(float)
    return Encoding(frames, plain, squares, timed, frames * units)


def pool(last: Encoding, earlier: Encoding | None = None) -> NDArray[np.float32]:
    """Make one vector of the states' mean, spread and trend, and the hidden units' mean."""
    if earlier:
        last = last._replace(timed=last.timed + earlier.frames * last.states)
        last = Encoding(*map(add, earlier, last, strict=True))
    mean = last.states / last.frames
    spread = np.sqrt(np.maximum(last.squares / last.frames - mean**2, 0))
    trend = 2 * last.timed / last.frames / (last.frames - 1) - mean
    parts = mean, spread, trend, last.units / last.frames
    return np.concatenate(parts, axis=None, dtype=np.float32)


@cache
def encoder() -> Any:
    """Load the graph, once for all speakers."""
    return open_graph(VOICE.paths()[0])
