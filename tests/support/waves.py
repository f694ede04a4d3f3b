"""Made-up signals whose truth is known exactly."""

import numpy as np


def clock(span_s, rate_hz):
    return np.arange(round(span_s * rate_hz)) / rate_hz


def beat_times(span_s, bpm=70.0, sway_s=0.03, sway_hz=0.25):
    """Beats whose intervals sway with breathing. The rate may be a function of time."""
    times = [0.4]
    while times[-1] < span_s:
        rate = bpm(times[-1]) if callable(bpm) else bpm
        times.append(times[-1] + 60 / rate + sway_s * np.sin(2 * np.pi * sway_hz * times[-1]))
    return np.array(times[:-1])


def noise(t, sd, seed=0):
    return np.random.default_rng(seed).normal(0, sd, len(t))


def bumps(t, times, shape):
    wave = np.zeros(len(t))
    for time in times:
        near = slice(*np.searchsorted(t, [time - 1, time + 1]))
        for delay, width, height in shape:
            wave[near] += height * np.exp(-0.5 * ((t[near] - time - delay) / width) ** 2)
    return wave


def ecg(t, beats):
    shape = [
        (-0.16, 0.02, 0.12),
        (-0.03, 0.008, -0.1),
        (0, 0.011, 1),
        (0.03, 0.009, -0.25),
        (0.24, 0.04, 0.3),
    ]
    return bumps(t, beats, shape) + noise(t, 0.01)


def ppg(t, beats):
    return bumps(t, beats, [(0.06, 0.06, 0.7), (0.17, 0.09, 0.6), (0.38, 0.13, 0.35)]) + noise(
        t, 0.005
    )


def eda(t, onsets=(), level=5.0, size=0.3):
    wave = level + noise(t, 0.002)
    for onset in onsets:
        since = np.maximum(t - onset, 0)
        wave += 2.1 * size * (np.exp(-since / 3) - np.exp(-since / 0.75))
    return wave


def rsp(t, per_min=15.0):
    return np.sin(2 * np.pi * per_min / 60 * t) + noise(t, 0.02)


def emg(t, bursts=()):
    gain = 1 + 9.0 * sum((start <= t) & (t < end) for start, end in bursts)
    return gain * noise(t, 0.005)


def eeg(t, alpha_uv=10.0, beta_uv=3.0, seed=0):
    lines = np.fft.rfftfreq(len(t), t[1] - t[0])
    pink = np.fft.irfft(np.fft.rfft(noise(t, 1, seed)) / np.sqrt(1 + lines), len(t))
    rhythms = alpha_uv * np.sin(2 * np.pi * 10 * t) + beta_uv * np.sin(2 * np.pi * 17 * t)
    return 5 * pink / pink.std() + rhythms


def hum(t, mains_hz, size):
    return size * np.sin(2 * np.pi * mains_hz * t)
