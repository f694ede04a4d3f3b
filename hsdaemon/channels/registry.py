"""Which channel serves which kind of signal."""

from hsdaemon.channels.acc import Acceleration
from hsdaemon.channels.ambient import Light, Noise, RoomTemperature
from hsdaemon.channels.base import Channel
from hsdaemon.channels.ecg import Ecg
from hsdaemon.channels.eda import Eda
from hsdaemon.channels.eeg import Eeg
from hsdaemon.channels.emg import Emg
from hsdaemon.channels.face import Face
from hsdaemon.channels.hr import ReadyRate
from hsdaemon.channels.markers import Markers
from hsdaemon.channels.posture import Posture
from hsdaemon.channels.ppg import Ppg
from hsdaemon.channels.rises import Rises
from hsdaemon.channels.rr import Intervals
from hsdaemon.channels.rsp import Respiration
from hsdaemon.channels.temp import Temperature
from hsdaemon.channels.told import TOLD
from hsdaemon.channels.voice import Voice
from hsdaemon.channels.words import Words
from hsdaemon.signals import Kind

CHANNELS: dict[str, type[Channel]] = {
    **TOLD,
    Kind.ACC: Acceleration,
    Kind.ECG: Ecg,
    Kind.RR: Intervals,
    Kind.PPG: Ppg,
    Kind.HR: ReadyRate,
    Kind.EDA: Eda,
    Kind.RSP: Respiration,
    Kind.EMG: Emg,
    Kind.TEMP: Temperature,
    Kind.EEG: Eeg,
    Kind.LIGHT: Light,
    Kind.NOISE: Noise,
    Kind.ROOM_TEMP: RoomTemperature,
    "voice": Voice,
    "words": Words,
    Kind.MARKERS: Markers,
    "face": Face,
    "posture": Posture,
    "trend": Rises,
}
"""In the order that they advance: a channel comes after any that it reads."""
