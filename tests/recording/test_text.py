from datetime import datetime, timedelta

import numpy as np
import pytest

from hsdaemon.config.file import Config
from hsdaemon.errors import RecordingError
from hsdaemon.recording.playback import Playback
from hsdaemon.recording.text import cells
from tests.support import waves
from tests.support.files import play

T = waves.clock(25, 100)
ECG = waves.ecg(T, waves.beat_times(25)).round(3)
EDA = waves.eda(T).round(3)
HEADER = "time (s),ECG (mV),EDA (µS)"
ALMOST_MIDNIGHT = datetime(2024, 2, 1, 23, 59, 50)


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELLS", 0)


def rows(time=lambda t: f"{t:.2f}"):
    return "".join(f"{time(t)},{a},{b}\n" for t, a, b in zip(T, ECG, EDA, strict=True))


def clock(form):
    return rows(lambda t: (ALMOST_MIDNIGHT + timedelta(seconds=t)).strftime(form))


def save(tmp_path, text, name="study.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


PLAIN = f"{HEADER}\n{rows()}"
SAVED = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "  "),
    "decimal commas": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"'
    + PLAIN.strip().replace(",", '","').replace(".", ",").replace("\n", '"\n"')
    + '"',
    "title": f"Pilot 3,,\nExported,2024-02-01,\n\n{PLAIN},,\n,,\n",
    "units row": f"Time,ECG,EDA\nms,mV,uS\n{rows(lambda t: round(t * 1e3))}",
    "units in names": f"time_ms,ecg_mV,eda_uS\n{rows(lambda t: round(t * 1e3))}",
    "unix milliseconds": f"timestamp,ECG [mV],EDA [uS]\n{rows(lambda t: round(17e11 + t * 1e3))}",
    "other columns": f"ECG status,resp,{HEADER}"
    + "".join(f"\nok 1,left,{r}" for r in rows().split()),
    "spelt units": f"elapsedMs,ecg_millivolts,eda_microsiemens\n{rows(lambda t: round(t * 1e3))}",
    "comma clock": f"{HEADER}\n{clock('%Y-%m-%d %H:%M:%S.%f')}".replace(",", ";").replace(".", ","),
    "typographic minus": PLAIN.replace("-", "\u2212"),
    "numpy's header": f"# {PLAIN}",
    "R's row numbers": HEADER + "".join(f'\n"{n}",{r}' for n, r in enumerate(rows().split(), 1)),
    "stated rate": "Sampling rate: 100 Hz\nn,ECG (mV),EDA (uS)\n" + rows(lambda t: 7),
    "rate in kHz": "Sample rate (kHz): 0.1\nn,ECG (mV),EDA (uS)\n" + rows(lambda t: 7),
    "rate above a K": "Sample rate: 100\nKanal,ECG (mV),EDA (uS)\n" + rows(lambda t: 7),
    "ISO": f"{HEADER}\n{clock('%Y-%m-%dT%H:%M:%S.%f+01:00')}",
    "local date": f"{HEADER}\n{clock('%d/%m/%Y %H:%M:%S.%f')}",
    "twelve hours": f"{HEADER}\n{clock('%I:%M:%S.%f %p')}",
    "minutes": f"{HEADER}\n{clock('%M:%S.%f')}",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, text):
    played, notes = play(save(tmp_path, text))
    assert (list(played), notes) == (["ecg", "eda"], [])
    assert [(each.signal.unit, each.signal.rate_hz) for each in played.values()] == [
        ("mV", pytest.approx(100)),
        ("uS", pytest.approx(100)),
    ]
    np.testing.assert_allclose(played["ecg"].times, T, atol=1e-5)
    np.testing.assert_allclose(played["ecg"].values, ECG)
    np.testing.assert_allclose(played["eda"].values, EDA)


REFUSED = {
    "no table with rows": HEADER,
    "no column is headed time": "ECG,EDA\n" + "0.1,5\n" * 9,
    "'time' rises by 4 a row": "time,ECG\n" + "".join(f"{4 * n},0.1\n" for n in range(9)),
    "do not rise": "time,ECG\n" + "1.58936E+12,0.1\n" * 9,
    "line 2 has more values": PLAIN.replace(".", ","),
    "line 2, column 'EDA': '5.0 uS'": "t,EDA\n" + "".join(f"{n / 4},5.0 uS\n" for n in range(9)),
    "thousands separator": "RR;note\n" + "987;a\n1,023;b\n" * 9,
    "line 3 has '1,000', which could be": "t (ms)\tECG\n0\t5\n1,000\t7\n2,000\t6\n3,000\t5\n",
    "line 2 has '5,123', which": "t (ms),EDA\n" + "".join(f'{n},"5,123"\n' for n in range(9)),
    "no rate is stated": "sample_rate,ECG1\n" + "250,0.1\n" * 9,
    "in line 2502": PLAIN + "1,2,3,4,5,6\n",
}


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=REFUSED)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, message, text):
    with pytest.raises(RecordingError, match=f"study.csv: .*{message}"):
        play(save(tmp_path, text))


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN, encoding="utf-16")
    with pytest.raises(RecordingError, match="not UTF-8"):
        play(tmp_path / "a.csv")


def test_a_spoilt_cell_is_a_missing_sample_with_a_note(tmp_path):
    text = PLAIN.replace(f"\n15.00,{ECG[1500]},", "\n15.00,#DIV/0!,")
    played, [note] = play(save(tmp_path, text))
    assert "line 1502, column 'ECG': '#DIV/0!'" in note
    np.testing.assert_allclose(played["ecg"].values, np.where(T == 15, np.nan, ECG))


@pytest.mark.parametrize("first_row", ["0,#N/A!,", '0,0.5,"two\nlines"'])
def test_a_spoilt_first_row_is_not_taken_for_the_header(tmp_path, first_row):
    rest = "".join(f"{n / 100},0.1,\n" for n in range(1, 50))
    played, _ = play(save(tmp_path, f"time,ECG,event\n{first_row}\n{rest}"))
    assert played["ecg"].times[-1] == 0.49


@pytest.mark.parametrize("written", ["1,200.5", "1.200,5", "1\xa0200,5", "1'200.5"])
def test_thousands_separators_beside_decimals(tmp_path, written):
    text = "t\tGSR (kOhm)\ttrigger\n" + "".join(f"{n / 4}\t{written}\t0\n" for n in range(40))
    played, _ = play(save(tmp_path, f"{text}Total\t\t7\n"))
    assert (list(played), set(played["eda"].values)) == (["eda"], {1200.5})


@pytest.mark.parametrize("mistyped", ["150.0", "1.5", "15e40"])
def test_one_mistyped_time_costs_only_its_row(tmp_path, mistyped):
    played, [note] = play(save(tmp_path, PLAIN.replace("\n15.00,", f"\n{mistyped},")))
    assert "line 1502, column 'time'" in note
    np.testing.assert_allclose(played["ecg"].times, T[T != 15])


def test_times_too_large_to_tick_through_are_refused(tmp_path):
    (tmp_path / "EDA.csv").write_text("1700000000\n4\n1\n1\n")
    (tmp_path / "tags.csv").write_text("17e40\n")
    with pytest.raises(RecordingError, match="impossible time"):
        play(tmp_path)


def test_a_number_with_both_marks_settles_the_others(tmp_path):
    text = "t (ms);PPG;GSR (kOhm)\n" + "".join(f"{20 * n};21,994;1,200.5\n" for n in range(40))
    assert set(play(save(tmp_path, text))[0]["ppg"].values) == {21994}


@pytest.mark.parametrize("row", ["{n};5,123", "0,{n}\t5,123", "12:00:0{n},5\t5,123"])
def test_semicolons_or_a_plain_decimal_comma_settle_the_others(tmp_path, row):
    header = "t (s);EDA\n" if ";" in row else "t (s)\tEDA\n"
    text = header + "".join(row.format(n=n) + "\n" for n in range(9))
    assert set(play(save(tmp_path, text))[0]["eda"].values) == {5.123}


@pytest.mark.parametrize(
    ("rate", "value", "rate_hz"),
    [("1,000", "0.5", 1000), ("1.000", "0,5", 1000), ("4.000", "0.5", 4), ("62,5", "7", 62.5)],
)
def test_a_stated_rate_is_written_as_the_other_numbers_are(tmp_path, rate, value, rate_hz):
    text = f"Sampling rate: {rate} Hz\nEDA;n\n" + f"{value};1\n" * 40
    assert play(save(tmp_path, text))[0]["eda"].signal.rate_hz == rate_hz


def test_a_clock_does_not_hide_the_semicolons_beside_it(tmp_path):
    text = "who;time;EDA\n" + "".join(f"Ann;10:00:0{n}.180;5,7\n" for n in range(9))
    assert set(play(save(tmp_path, text))[0]["eda"].values) == {5.7}


def test_a_condition_called_max_is_no_row_of_totals(tmp_path):
    lines = (
        f"{'max' if t >= 5 else 'rest'},{row}" for t, row in zip(T, rows().split(), strict=True)
    )
    played, _ = play(save(tmp_path, "\n".join([f"condition,{HEADER}", *lines, "Mean,9,9,9"])))
    np.testing.assert_allclose(played["ecg"].times, T)


def test_time_that_starts_again_keeps_every_row(tmp_path):
    played, [note] = play(save(tmp_path, PLAIN + rows()))
    assert "jumps back at line 2502" in note
    np.testing.assert_allclose(played["ecg"].times, [*T, *(T + T[-1] + 2)])


def test_slow_columns_and_markers_have_their_own_times(tmp_path):
    lines = [
        f"{t:.2f},{ECG[n]},{'' if n % 25 else EDA[n]},{'None' * (n in (300, 2000))},"
        f"{'rest' * (500 <= n < 1200)},Ann"
        for n, t in enumerate(T)
    ]
    path = save(tmp_path, "\n".join(["t,ECG,EDA,Event,Condition,who", *lines]))
    played, _ = play(path)
    assert played["eda"].signal.rate_hz == 4
    np.testing.assert_allclose(played["eda"].values, EDA[::25])
    with Playback(path, Config()) as playback:
        assert [line.markers for line in playback.markers()] == [
            [(3, "None", None), (20, "None", None)],
            [(5, "rest", 12)],
        ]


def test_a_bare_list_of_intervals_is_timed_by_itself(tmp_path):
    played, _ = play(save(tmp_path, "0,8\n0,9\n1\n0,7\n".replace(",", "."), "ann_rr.txt"))
    np.testing.assert_allclose(played["rr"].times, [0.8, 1.7, 2.7, 3.4])


def test_one_column_with_decimal_commas_and_a_configured_rate(tmp_path):
    path = save(tmp_path, "ECG\n" + "\n".join(map(str, ECG)).replace(".", ","))
    played, _ = play(path, 'source = [{driver="file", signals=[{kind="ecg", rate_hz=100}]}]')
    np.testing.assert_allclose(played["ecg"].values, ECG)
    np.testing.assert_allclose(played["ecg"].times, T)


def test_the_configuration_names_the_files_own_columns(tmp_path):
    path = save(tmp_path, f"time,left (mV),right\n{rows()}")
    assert "its columns 1 'left', 2 'right'" in play(path)[1][0]
    played, _ = play(
        path,
        """source = [
            {driver="file", person="ann", signals=[{kind="ecg", column="left (mV)"}]},
            {driver="file", name="stu*", person="bo", signals=[{kind="eda", column=2}]},
            {driver="file", name="other*", person="cy", signals=[{kind="eda", column=2}]},
        ]""",
    )
    assert list(played) == ["ann.ecg", "bo.eda"]
    np.testing.assert_allclose(played["bo.eda"].values, EDA)
    with pytest.raises(RecordingError, match="no single column 'middle'"):
        play(path, 'source = [{driver="file", signals=[{kind="ecg", column="middle"}]}]')


def test_a_devices_source_is_not_applied_to_a_table(tmp_path):
    live = 'source = [{driver="lsl", stream="amp", signals=[{kind="emg", column=1}]}]'
    played, [note] = play(save(tmp_path, PLAIN), live)
    assert list(played) == ["ecg", "eda"]
    assert 'driver = "file"' in note
