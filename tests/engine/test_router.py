import re
import tomllib

import pytest

from hsdaemon.config.file import Config
from hsdaemon.engine.router import Router
from hsdrivers.stream import Column, Stream


def stream(name, kind, *columns, rate_hz=250, format="float32"):
    return Stream(name, kind, rate_hz, tuple(Column(*text.split("|")) for text in columns), format)


def router(*signals):
    sources = [{"driver": "lsl", "stream": "s", "signals": listed} for listed in signals]
    return Router(Config.model_validate({"source": sources}).source)


APPLICATIONS = [
    (
        stream(
            "OpenSignals",
            "98:D3:B1:FD:3C:C2",
            "nSeq",
            "RESPBIT0|V",
            "ECGBIT1|mV",
            "LUX2|%",
            "PULSEOXI3|%",
            "EDABITREV4|uS",
            "RAW5",
        ),
        {"rsp": (1,), "ecg": (2,), "eda": (5,)},
    ),
    (stream("Muse", "EEG", "TP9", "AF7", "AF8", "TP10", "Right AUX"), {"eeg": (0, 1, 2, 3)}),
    (stream("Muse", "PPG", "PPG1|mmHg", "PPG2|mmHg"), {"ppg": (0,), "ppg_2": (1,)}),
    (stream("Muse", "ACC", "X|g", "Y|g", "Z|g"), {"acc": (0, 1, 2)}),
    (stream("Muse_EEG", "EEG", "EEG_TP9||EEG", "AUX_1||EEG"), {"eeg": (0,)}),
    (stream("Muse_ACCGYRO", "Motion", "ACC_X|a.u.", "ACC_Y", "GYRO_X"), {"acc": (0, 1)}),
    (stream("Muse_OPTICS", "OPTICS", "OPTICS_LO_AMB", "OPTICS_LO_IR"), {"ppg": (1,)}),
    (stream("EDA", "EDA", ""), {"eda": (0,)}),
    (stream("PPG_IR", "PPGInfrared", ""), {"ppg": (0,)}),
    (stream("TEMP1", "Temperature", ""), {"temp": (0,)}),
    (stream("ACC_X", "AccelerometerX", ""), {"acc": (0,)}),
    (stream("Polar H10 85_ecg", "ECG", "ECG|microvolts"), {"ecg": (0,)}),
    (stream("Polar", "HeartRate", "HR|bpm", "RR|ms", rate_hz=0), {"rr": (1,)}),
    (stream("Strap", "HR", "HR|bpm", rate_hz=0), {"hr": (0,)}),
    (stream("Shimmer", "Sensor", "GSR_Range", "GSR|kOhms", "ECG_Status"), {"eda": (1,)}),
    (
        stream("amp", "EEG", "Fz", "A17", "ECG", "HEOG", "TRIGGER"),
        {"eeg": (0, 1), "ecg": (2,), "markers": (4,)},
    ),
    (stream("Blinky", "Markers", "", rate_hz=0, format="int32"), {"markers": (0,)}),
    (stream("PsychoPy", "", "", rate_hz=0, format="string"), {"markers": (0,)}),
]


@pytest.mark.parametrize(("found", "expected"), APPLICATIONS)
def test_the_labels_of_real_applications(found, expected):
    route, problems = Router([]).route("key", found, None)
    assert {signal.name: signal.columns for signal in route.signals} == expected
    assert not problems


@pytest.mark.parametrize(
    "found",
    [
        stream("obci_eeg1", "EEG", *[""] * 8),
        stream("BioAmpDataStream", "EXG", ""),
        stream("HR", "HeartRate", "", rate_hz=0),
        stream("Muse", "GYRO", "X", "Y", "Z"),
        stream("leads", "ECG", "", ""),
        stream("strap", "ECG", "battery"),
        stream("EmotivDataStream-Contact-Quality", "Contact-Quality", "AF3", "F7"),
    ],
)
def test_an_unclear_stream_gets_the_line_that_settles_it(found):
    route, [problem] = Router([]).route("key", found, None)
    assert not route.signals
    line = tomllib.loads(re.search(r"signals = .*\]", problem)[0])
    route, problems = router(line["signals"]).route("key", found, 0)
    assert [signal.kind for signal in route.signals] == ["ecg"]
    assert not problems


@pytest.mark.parametrize(
    ("written", "unit"),
    [
        ("µS", "uS"),
        ("microsiemens", "uS"),
        ("micro Siemens", "uS"),
        ("kΩ", "kOhm"),
        ("a.u.", "raw"),
    ],
)
def test_units_however_they_are_written(written, unit):
    route, _ = Router([]).route("key", stream("s", "", f"EDA|{written}"), None)
    assert route.signals[0].unit == unit


def test_one_unusable_column_leaves_the_others():
    route, [problem] = Router([]).route("key", stream("s", "", "ECG", "EDA|V"), None)
    assert [signal.name for signal in route.signals] == ["ecg"]
    assert 'signals = [{ kind = "eda", column = "EDA", unit = "..." }]' in problem


def test_a_wrong_column_names_those_there_are():
    _, [problem] = router([{"kind": "ecg", "column": "ECG9"}]).route(
        "key", stream("s", "", "a", "b"), 0
    )
    assert "'ECG9'" in problem
    assert "'a', 'b'" in problem


def test_facial_sites_come_from_labels():
    route, _ = Router([]).route("key", stream("s", "EMG", "Corrugator", "EMG_cheek", "arm"), None)
    assert [(s.name, s.site) for s in route.signals] == [
        ("emg", "brow"),
        ("emg_2", "cheek"),
        ("emg_3", None),
    ]


def test_names_follow_the_configuration_and_outlast_restarts():
    routes = router([{"kind": "emg"}], [{"kind": "emg"}], [{"kind": "emg", "name": "jaw"}])
    names = [routes.route(str(n), stream("s", "", ""), n)[0].signals[0].name for n in (2, 1, 0, 1)]
    assert names == ["jaw", "emg_2", "emg", "emg_2"]


def test_a_stream_of_too_many_channels_is_refused():
    route, [problem] = router(None).route("key", stream("Grid", "EMG", *["EMG"] * 4096), 0)
    assert not route.signals
    assert "4096 signals; choose up to 256" in problem
