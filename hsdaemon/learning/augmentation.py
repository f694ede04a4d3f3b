"""Speech as other people, rooms, microphones and codecs would have given it."""

import io

import numpy as np
import soundfile
import soxr
from scipy.fft import irfft, next_fast_len, rfft
from scipy.signal import fftconvolve

from hsdaemon.perceivers.utterances import RATE_HZ, Sound


def augment(sound: Sound, random: np.random.Generator) -> Sound:
    """Apply a random choice of changes. Gain is not among them: the encoder never sees it."""
    sound = soxr.resample(sound, RATE_HZ, round(RATE_HZ * random.uniform(0.87, 1.15), -2), "LQ")
    if random.random() < 0.4:
        sound = _reverberate(sound, random)
    sound = _colour(sound, random, spread_db=5)
    if random.random() < 0.6:
        noise = _colour(random.standard_normal(len(sound), np.float32), random, spread_db=12)
        sound = sound + noise * (sound.std() / noise.std() * 10 ** (-random.uniform(8, 40) / 20))
    sound = (sound / (2 * abs(sound).max())).astype(np.float32)
    return _transmit(sound, random) if random.random() < 0.2 else sound


def _colour(sound: Sound, random: np.random.Generator, spread_db: float) -> Sound:
    size = next_fast_len(len(sound), real=True)
    places = np.sqrt(np.linspace(0, 1, size // 2 + 1))
    gains_db = np.interp(places, np.linspace(0, 1, 7), random.normal(0, spread_db, 7))
    coloured: Sound = irfft(rfft(sound, size) * 10 ** (gains_db / 20), size)[: len(sound)]
    return coloured


def _reverberate(sound: Sound, random: np.random.Generator) -> Sound:
    length = int(random.uniform(0.15, 0.7) * RATE_HZ)
    echo = random.standard_normal(length) * np.logspace(0, -3, length)
    echo *= 10 ** (-random.uniform(-2, 15) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    heard: Sound = fftconvolve(sound, echo)[: len(sound)]
    return heard


def _transmit(sound: Sound, random: np.random.Generator) -> Sound:
    """Pass sound down a telephone line, or through MP3."""
    rate_hz, form, coding = [
        (8000, "WAV", "ULAW"),
        (8000, "WAV", "GSM610"),
        (RATE_HZ, "MP3", None),
    ][random.integers(3)]
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(sound, RATE_HZ, rate_hz), rate_hz, coding, format=form)
    file.seek(0)
    received: Sound = soxr.resample(soundfile.read(file, dtype="float32")[0], rate_hz, RATE_HZ)
    return received
