"""Statistics of short windows in which NaN means that there was no signal."""

import math

import numpy as np

from hsdaemon.dsp.kernel import Floats, kernel


def ramp(value: float, zero: float, one: float) -> float:
    """Map ``zero`` to 0 and ``one`` to 1, level beyond them. Unknown counts as 0."""
    share = (value - zero) / (one - zero)
    return 1.0 if share > 1 else share if share > 0 else 0.0


@kernel
def describe(window: Floats, rate_hz: float, least: int) -> tuple[float, float, float]:
    """Return the mean, the standard deviation and the slope per second; NaN if too few."""
    count = origin = total = squares = places = place_squares = products = 0.0
    for place in range(len(window)):
        if not math.isnan(window[place]):
            if not count:
                origin = window[place]
            value = window[place] - origin
            count += 1
            total += value
            squares += value * value
            places += place
            place_squares += place * place
            products += place * value
    if count < least:
        return math.nan, math.nan, math.nan
    mean = total / count
    slope = (products - places * mean) / (place_squares - places * places / count)
    return origin + mean, math.sqrt(max(squares / count - mean * mean, 0.0)), slope * rate_hz


@kernel
def plateaus(window: Floats) -> tuple[float, float]:
    """Return the shares of a window that lie at its lowest and its highest value.

    Both are 1 for a flat line, and either is large where an amplifier clips.
    """
    lowest, highest, count = math.inf, -math.inf, 0
    for value in window:
        if not math.isnan(value):
            lowest, highest, count = min(lowest, value), max(highest, value), count + 1
    margin = 1e-9 * max(abs(lowest), abs(highest))
    low = high = 0
    for value in window:
        low += value <= lowest + margin
        high += value >= highest - margin
    return (low / count, high / count) if count else (1.0, 1.0)


@kernel
def band_powers(times: Floats, values: Floats, span_s: float, edges_hz: Floats) -> Floats:
    """Split the variance of unevenly timed values into bands, under a Hann window.

    ``times`` run from 0 to ``span_s``. A line is not removed, only the mean.
    """
    step_hz = 0.5 / span_s
    total = count = taper_squares = 0.0
    for value in values:
        if not math.isnan(value):
            total, count = total + value, count + 1
    # Each sample's term turns by its own angle from one spectral line to the next.
    terms, turns = np.zeros(len(values), np.complex128), np.zeros(len(values), np.complex128)
    for at in range(len(values)):
        if not math.isnan(values[at]):
            angle = math.pi * step_hz * times[at]
            half_turn = complex(math.cos(angle), math.sin(angle))
            turns[at] = half_turn * half_turn
            taper = turns[at].imag ** 2
            taper_squares += taper * taper
            terms[at] = half_turn * taper * (values[at] - total / count)
    powers = np.zeros(len(edges_hz) - 1)
    scale = 2 * step_hz * span_s / (len(values) * taper_squares)
    for line in range(int(edges_hz[-1] / step_hz + 0.5)):
        height = 0j
        for at in range(len(terms)):
            height += terms[at]
            terms[at] *= turns[at]
        for band in range(len(powers)):
            if edges_hz[band] <= (line + 0.5) * step_hz < edges_hz[band + 1]:
                powers[band] += scale * (height.real**2 + height.imag**2)
    return powers


@kernel
def strongest_correlation(first: Floats, second: Floats, max_lag: int) -> tuple[float, float]:
    """Return the correlation of largest size and how many places ``second`` lags at it."""
    best = best_lag = math.nan
    first_origin = second_origin = 0.0
    for place in range(len(first)):
        if not math.isnan(first[place] + second[place]):
            first_origin, second_origin = first[place], second[place]
            break
    for lag in range(-max_lag, max_lag + 1):
        count = xs = ys = xx = yy = xy = 0.0
        for place in range(max(0, -lag), min(len(first), len(first) - lag)):
            x, y = first[place] - first_origin, second[place + lag] - second_origin
            if not math.isnan(x + y):
                count, xs, ys = count + 1, xs + x, ys + y
                xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
        spread = (xx - xs * xs / count) * (yy - ys * ys / count)
        if count >= len(first) / 2 and spread > 0:
            correlation = (xy - xs * ys / count) / math.sqrt(spread)
            if not abs(correlation) <= abs(best):
                best, best_lag = correlation, float(lag)
    return best, best_lag
