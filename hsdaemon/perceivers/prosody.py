"""The features of speech that a person can read: pitch, energy, harmonicity, rate and MFCC."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.signal import find_peaks

from hsdaemon.channels.base import Features
from hsdaemon.channels.voice import MFCC
from hsdaemon.perceivers.librosa_calls import mfcc, yin
from hsdaemon.perceivers.utterances import RATE_HZ, Sound

LOWEST_HZ, HIGHEST_HZ = 60, 600
FRAME, STEP = 640, 384
LONGEST_PERIOD = math.ceil(RATE_HZ / LOWEST_HZ) + 1
WINDOW_S = 3.0
VOICED = 0.6
"""The least correlation of a voiced frame with itself one period later."""
SYLLABLE_DIP_DB, SYLLABLE_RANGE_DB = 2.0, 25.0


class Prosody:
    """Follows one utterance as it grows, measuring each frame once."""

    def __init__(self) -> None:
        self.done = 0
        self.frames = np.zeros((0, 3))
        """Pitch, periodicity and power."""

    def measure(self, utterance: Sound) -> Features:
        """Describe the last ``WINDOW_S`` of the utterance so far."""
        if len(fresh := utterance[self.done :]) >= FRAME:
            frames = _measure_frames(fresh - fresh.mean())
            self.done += STEP * len(frames)
            self.frames = np.concatenate((self.frames, frames))[-int(WINDOW_S * RATE_HZ / STEP) :]
        pitch_hz, periodicity, power = self.frames.T
        level_db, is_voiced = 10 * np.log10(power), periodicity > VOICED
        features = {"energy_db": 10 * math.log10(power.mean())}
        if is_voiced.sum() >= 3:
            # A syllable is a voiced peak of loudness (de Jong and Wempe, 2009).
            least_db = level_db.max() - SYLLABLE_RANGE_DB
            peaks = find_peaks(level_db, least_db, distance=4, prominence=SYLLABLE_DIP_DB)[0]
            ranked = sorted(pitch_hz[is_voiced].tolist())
            low, middle, high = (ranked[len(ranked) * quarter // 4] for quarter in (1, 2, 3))
            share = min(periodicity[is_voiced].mean(), 0.9999)
            features |= {
                "pitch_hz": middle,
                "pitch_spread_st": 12 * math.log2(high / low),
                "harmonicity_db": 10 * math.log10(share / (1 - share)),
                "syllables_per_s": int(is_voiced[peaks].sum()) / (len(power) * STEP / RATE_HZ),
            }
        return features


def cepstrum(mel: NDArray[np.float32]) -> Features:
    """Give the mean MFCC of Whisper's input. The zeroth, which is the level, is left out."""
    decibels = 40 * mel.mean(axis=0)[:, None]
    return dict(zip(MFCC, mfcc(S=decibels, n_mfcc=len(MFCC) + 1)[1:, 0].tolist(), strict=True))


def _measure_frames(sound: Sound) -> NDArray[np.float64]:
    pitch_hz = yin(
        sound,
        fmin=LOWEST_HZ,
        fmax=HIGHEST_HZ,
        sr=RATE_HZ,
        frame_length=FRAME,
        hop_length=STEP,
        center=False,
    )
    span = FRAME - LONGEST_PERIOD
    windows, starts = sliding_window_view(sound, span), STEP * np.arange(len(pitch_hz))
    early, late = windows[starts], windows[starts + np.rint(RATE_HZ / pitch_hz).astype(int)]
    power, late_power = ((part * part).mean(axis=1, dtype=float) + 1e-12 for part in (early, late))
    periodicity = (early * late).mean(axis=1) / np.sqrt(power * late_power)
    return np.column_stack((pitch_hz, periodicity, power))
