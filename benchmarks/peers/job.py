"""Our job as a lab would do it: NeuroKit2's leanest calls on the last minute, at each tick."""

import math

import msgpack
import neurokit2 as nk
import numpy as np
import zmq

RATE_HZ, TICKS_HZ, WINDOW_S, LEAST_S = 500, 10, 60, 5
SLOW = 5
"""Skin conductance and respiration need only every fifth sample."""


class Job:
    def __init__(self, address):
        self.socket = zmq.Context().socket(zmq.PUB)
        self.socket.bind(address)
        self.window, self.waiting, self.tick = np.empty((0, 4)), [], 0

    def add(self, values, newest):
        self.waiting.append(np.array(values, float))
        if (tick := math.floor(newest * TICKS_HZ)) > self.tick:
            self.window = np.concatenate([self.window, *self.waiting])[-WINDOW_S * RATE_HZ :]
            self.waiting, self.tick = [], tick
            message = {"person": "p1", "t": tick / TICKS_HZ}
            if len(self.window) > LEAST_S * RATE_HZ:
                message["features"] = _features(*self.window.T)
            self.socket.send_multipart([b"emotion/p1/", msgpack.packb(message)])


def _features(ecg, eda, rsp, emg):
    slow_hz = RATE_HZ // SLOW
    _, beats = nk.ecg_peaks(nk.ecg_clean(ecg, RATE_HZ), RATE_HZ)
    rmssd = nk.hrv_time(beats, RATE_HZ)["HRV_RMSSD"].item()
    phasic = nk.eda_phasic(nk.eda_clean(eda[::SLOW], slow_hz), slow_hz)["EDA_Phasic"].std()
    try:
        breaths = len(nk.rsp_peaks(nk.rsp_clean(rsp[::SLOW], slow_hz), slow_hz)[1]["RSP_Peaks"])
    except IndexError:  # It needs a few breaths.
        breaths = 0
    tension = nk.emg_amplitude(nk.emg_clean(emg, RATE_HZ)).mean()
    return [float(value) for value in (rmssd, phasic, breaths, tension)]
