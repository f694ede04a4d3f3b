"""Beats, pulse rate and breathing rate against marked recordings, through the engine."""

import warnings

import neurokit2 as nk
import numpy as np

from benchmarks.common import PHYSIO, report
from hsdaemon.learning.corpus import play, read_sessions, read_signals
from hsdaemon.learning.scores import over_people
from tests.support.engine import count_matches, drive, trailing_rate


def each(corpus, *kinds):
    for session in read_sessions(PHYSIO / corpus):
        with np.load(session.parts[0][0]) as archive:
            yield session, drive(play(session, kinds=kinds)), archive


def beat_errors():
    errors, beats = np.zeros(2, int), 0
    for session, run, truth in each("mitdb", "ecg"):
        rate_hz, ecg = read_signals(session.parts[0][0])["ecg"]
        with warnings.catch_warnings(action="ignore"):
            _, peaks = nk.ecg_peaks(nk.ecg_clean(ecg[:, 0], rate_hz), rate_hz)
        marked = truth["beats"]
        for at, found in enumerate((run.times("beat"), peaks["ECG_R_Peaks"] / rate_hz)):
            errors[at] += len(found) + len(marked) - 2 * count_matches(found, marked, 0.05)
        beats += len(marked)
    ours, theirs = errors
    return f"{ours} in {beats} beats; NeuroKit2 {theirs}; ratio {ours / theirs:.2f}"


def rate_error(rows):
    """Score (subject, truth, estimate) where there is an answer, and with the last one held."""
    people, held_errors = {}, []
    for subject, truth, estimate in rows:
        people.setdefault(subject, []).append((truth, estimate))
        known = np.flatnonzero(np.isfinite(estimate))
        last = np.searchsorted(known, np.arange(len(truth)), "right") - 1
        held_errors.append(abs(estimate[known[np.maximum(last, 0)]] - truth))
    pairs = [tuple(np.hstack(parts)) for parts in people.values()]
    error = over_people(lambda truth, estimate: np.nanmean(abs(estimate - truth)), pairs)
    answered = np.isfinite(np.concatenate([estimate for _, estimate in pairs])).mean()
    return f"{error}; answers {answered:.1%}; {np.nanmean(np.concatenate(held_errors)):.2f} if held"


def marsh(kind, feature, marks, window_s):
    for session, run, truth in each("marsh", kind):
        rates = trailing_rate(truth[marks], run.t, window_s)
        yield session.subject, rates[window_s:], run.feature(feature)[window_s:]


def troika():
    for session, run, truth in each("troika", "ppg", "acc"):
        ends = np.searchsorted(run.t, truth["ref_hr_time"] + 4).clip(max=len(run.t) - 1)
        yield session.subject, truth["ref_hr"], run.feature("ppg.heart_rate_bpm")[ends]


def main():
    pulse = marsh("ppg", "ppg.heart_rate_bpm", "beats", 8)
    breathing = marsh("rsp", "rsp.rate_per_min", "breaths", 60)
    report(
        "Signals",
        [
            ("MIT-BIH: missed and false beats, 50 ms", beat_errors(), "ratio 0.5"),
            ("MARSH: pulse-rate error, bpm", rate_error(pulse), "0.6"),
            ("TROIKA: pulse-rate error, bpm", rate_error(troika()), "5"),
            ("MARSH: breathing-rate error, a minute", rate_error(breathing), "0.7"),
        ],
    )


if __name__ == "__main__":
    main()
