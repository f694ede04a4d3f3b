import json
import zipfile

import bioread
import edfio
import numpy as np
import pytest

from hsdaemon.analysis.analyze import analyze
from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.recording import biopac, edf
from hsdaemon.recording.playback import Playback
from tests.support import waves
from tests.support.files import play

EXPORTS = {
    "Polar_Sense_HR.txt": ({"hr"}, ("hr", 45, 60)),
    "Polar_Sense_PPG.txt": ({"ppg", "ppg_2", "ppg_3"}, ("ppg", 45, 60)),
    "Polar_Sense_PPI.txt": ({"rr"}, ("rr", 45, 60)),
    "biopac_physio_compressed.acq": ({"ecg", "eda", "rsp"}, ("ecg", 50, 100)),
    "biopac_r42.acq": ({"ecg", "emg", "eda"}, None),
    "eeg_139ch.edf": ({"eeg"}, None),
    "empatica_e4.zip": ({"ppg", "eda", "temp", "acc"}, ("ppg", 55, 100)),
    "openbci_gui_2017.txt": ({"eeg", "acc"}, None),
    "opensignals_bitalino.txt": ({"ecg"}, ("ecg", 55, 100)),
    "shimmer_consensys_ecg.csv": ({"emg", "emg_2"}, None),
    "shimmer_consensys_ppg.csv": ({"ppg"}, None),
}


@pytest.fixture
def exports(data):
    return data / "physio/vendor_exports"


@pytest.mark.parametrize("name", EXPORTS)
def test_each_real_export_is_analysed_with_no_configuration(exports, tmp_path, name):
    channels, heart = EXPORTS[name]
    outcome = analyze(exports / name, tmp_path, Config(rate_hz=1), with_report=False)
    assert outcome.error is None
    assert {column.partition(".")[0] for column in outcome.meanings} == channels
    if heart:
        channel, least, most = heart
        assert least < outcome.epochs[0][f"{channel}.heart_rate_bpm"] < most


@pytest.mark.parametrize("name", ["biopac_r42.acq", "biopac_physio_compressed.acq"])
def test_biopac_read_piecemeal_equals_bioread_read_whole(exports, monkeypatch, name):
    monkeypatch.setattr(biopac, "BLOCK_SAMPLES", 1000)
    played, _ = play(exports / name)
    whole = {channel.name: channel for channel in bioread.read(exports / name).channels}
    for each in (played["ecg"], played["eda"]):
        channel = whole[each.signal.labels[0]]
        np.testing.assert_allclose(each.values, channel.data)
        np.testing.assert_allclose(each.times, channel.time_index, atol=2e-3)
    assert "differentiated" not in played["eda"].signal.labels[0]


def test_polars_own_doubts_are_respected(exports):
    played, _ = play(exports / "Polar_Sense_PPI.txt")
    assert len(played["rr"].values) == 421


def test_railed_openbci_inputs_do_not_spoil_the_rest(exports):
    played, [note] = play(exports / "openbci_gui_2017.txt")
    assert played["eeg"].values.shape == (3496, 2)
    assert "[3, 4, 5, 6, 7, 8] begin at the rail" in note
    assert np.linalg.norm(played["acc"].values, axis=1) == pytest.approx(1, abs=0.1)


def test_a_newer_openbci_file_with_lost_samples_and_a_marker(tmp_path):
    kept = [n for n in range(600) if not 250 <= n < 260]
    (tmp_path / "a.txt").write_text(
        "%OpenBCI Raw EXG Data\n%Number of channels = 2\n%Sample Rate = 250 Hz\n"
        "Sample Index, EXG Channel 0, EXG Channel 1, Other, Timestamp, Marker Channel\n"
        + "".join(f"{n % 256}.0, {n}, 1, 0, 1.7E9, {3.0 * (n == 500)}\n" for n in kept)
    )
    played, _ = play(tmp_path / "a.txt")
    np.testing.assert_allclose(played["eeg"].times, np.array(kept) / 250)
    assert (played["markers"].times.tolist(), played["markers"].values.tolist()) == ([2], ["3"])


def test_opensignals_counts_become_units_and_skipped_counts_a_hole(tmp_path):
    device = {
        **{"device": "bitalino_rev", "sampling rate": 100, "resolution": [4, 1, 10, 10]},
        **{"column": ["nSeq", "O1", "A1", "A2"], "label": ["A1", "A2"]},
        "sensor": ["ECGBIT", "EDABITREV"],
    }
    (tmp_path / "a.txt").write_text(
        f"# OpenSignals Text File Format\n# {json.dumps({'mac': device})}\n# EndOfHeader\n"
        + "".join(f"{n % 16}\t0\t768\t256\t\n" for n in (*range(40), *range(45, 60)))
    )
    played, _ = play(tmp_path / "a.txt")
    assert {name: (p.values[0], p.signal.unit) for name, p in played.items()} == {
        "ecg": (pytest.approx(0.75), "mV"),
        "eda": (pytest.approx(6.25), "uS"),
    }
    assert played["ecg"].times[39:41] == pytest.approx([0.39, 0.45])


def test_shimmer_gives_one_channel_for_each_sensor(tmp_path):
    names = "Timestamp_Unix_CAL GSR_Range_CAL GSR_Skin_Conductance_CAL GSR_Skin_Resistance_CAL"
    header = "\t".join(f"ECG7_{name}" for name in names.split())
    rows = "".join(f"{17e11 + 20 * n}\t1\t5\t200\t\n" for n in range(50))
    (tmp_path / "a.csv").write_text(f'"sep=\t"\n{header}\t\nms\tno_units\tuS\tkOhms\t\n{rows}')
    played, _ = play(tmp_path / "a.csv")
    assert [(name, p.signal.unit, p.signal.rate_hz) for name, p in played.items()] == [
        ("eda", "uS", 50)
    ]


def test_an_empatica_session_as_a_zip_a_folder_or_one_file(tmp_path):
    members = {
        "EDA.csv": "1700000002.0\n4.0\n" + "1.5\n" * 8,
        "ACC.csv": "1700000000.0, 1700000000.0, 1700000000.0\n32.0, 32.0, 32.0\n" + "0,32,64\n" * 9,
        "IBI.csv": "",
        "tags.csv": "1700000003.5\n",
    }
    (tmp_path / "S1").mkdir()
    with zipfile.ZipFile(tmp_path / "S1.zip", "w") as archive:
        for name, text in members.items():
            (tmp_path / "S1" / name).write_text(text)
            archive.writestr(f"S1/{name}", text)
            archive.writestr(f"__MACOSX/S1/._{name}", "junk")
    for path in (tmp_path / "S1", tmp_path / "S1.zip"):
        played, _ = play(path)
        assert played["eda"].times[:2].tolist() == [2, 2.25]
        assert played["acc"].values[0].tolist() == [0, 0.5, 1]
        assert played["markers"].times.tolist() == [3.5]
    assert play(tmp_path / "S1/EDA.csv")[0]["eda"].values.tolist() == [1.5] * 8


def write_edf(path, kind=edfio.Edf, signal=edfio.EdfSignal):
    ecg, eda = waves.ecg(waves.clock(20, 200), waves.beat_times(20)), waves.eda(waves.clock(20, 4))
    signals = [
        signal(ecg, 200, label="ECG II", physical_dimension="mV"),
        signal(eda, 4, label="GSR", physical_dimension="uS"),
    ]
    notes = [edfio.EdfAnnotation(1.5, None, "go"), edfio.EdfAnnotation(12.25, 3, "später")]
    kind(signals, annotations=notes).write(path)
    return ecg, eda


@pytest.mark.parametrize(
    ("name", "classes"), [("a.edf", ()), ("a.bdf", (edfio.Bdf, edfio.BdfSignal))]
)
def test_edf_and_bdf_at_mixed_rates_with_annotations(tmp_path, monkeypatch, name, classes):
    monkeypatch.setattr(edf, "BLOCK_BYTES", 2000)
    ecg, eda = write_edf(tmp_path / name, *classes)
    played, _ = play(tmp_path / name)
    np.testing.assert_allclose(played["ecg"].values, ecg, atol=1e-4)
    np.testing.assert_allclose(played["ecg"].times, waves.clock(20, 200))
    np.testing.assert_allclose(played["eda"].values, eda, atol=1e-4)
    with Playback(tmp_path / name, Config()) as playback:
        assert playback.markers()[0].markers == [(1.5, "go", None), (12.25, "später", 15.25)]


def test_a_discontinuous_edf_keeps_its_hole(tmp_path):
    write_edf(path := tmp_path / "a.edf")
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(15, 20):
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 50))
    path.write_bytes(content)
    t = waves.clock(20, 200)
    np.testing.assert_allclose(play(path)[0]["ecg"].times, t + 50 * (t >= 15))


def test_a_cut_edf_gives_its_whole_records(tmp_path):
    write_edf(path := tmp_path / "a.edf")
    path.write_bytes(path.read_bytes()[:-100])
    played, [note] = play(path)
    assert (len(played["eda"].times), note) == (76, "it is cut short after 19 of its 20 records")


@pytest.mark.parametrize("suffix", [".edf", ".acq", ".zip", ".csv", ".xlsx"])
@pytest.mark.parametrize("content", [b"", b"hello", b"0       " + bytes(range(256)) * 9])
def test_a_file_that_is_not_what_it_says_gives_one_message(tmp_path, capfd, suffix, content):
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    with pytest.raises(RecordingError, match=f"^cannot read {path}: it"):
        play(path)
    assert capfd.readouterr().err == ""
