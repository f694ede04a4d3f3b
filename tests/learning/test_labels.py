import math

import numpy as np
import pytest

from hsdaemon.errors import HsdaemonError
from hsdaemon.learning.labels import LabelError, read_labels
from hsdaemon.learning.study import find_sources
from tests.support.files import play

HEADER = "file,subject,start,end,emotion,arousal,pleasure\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    return read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a/b.xdf,07,1.5,60,müde,-0.25,\n",
        "\ufeffStudy 3\r\n\r\nFile;Participant;Start;End;Condition;Arousal;Valence\r\n"
        "a\\b.xdf;07;1,5;60;müde;-0,25;NA\r\n;;;;;;\r\n",
        "note\tarousal\tend\tstart\tlabel\tsubject\tfile\nx\t-.25\t60\t1.5\t müde \t07\ta/b.xdf",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    ((whose, [segment]),) = read(tmp_path, text).items()
    assert (whose.file, whose.subject) == (tmp_path / "a/b.xdf", "07")
    assert (segment.start, segment.end, segment.condition) == (1.5, 60, "müde")
    assert segment.arousal == -0.25
    assert math.isnan(segment.pleasure)


def test_one_person_typed_in_several_ways_stays_one(tmp_path):
    names = ("Zoë", "ZOE\u0308.", "sub-zoë", "Zoe")
    labels = read(tmp_path, HEADER + "".join(f"{n}.xdf,{n},0,1,x\n" for n in names))
    assert {whose.subject for whose in labels} == {"Zoë", "Zoe"}


def test_a_number_that_lost_its_zeros_is_the_same_person(tmp_path):
    labels = read(tmp_path, HEADER + "".join(f"{n}.xdf,{n},0,1,x\n" for n in ("07", "7", "70")))
    assert {whose.subject for whose in labels} == {"07", "70"}


def test_a_cell_that_r_left_empty_is_no_class_day_or_seat(tmp_path):
    text = "file,subject,day,person,emotion\na,Na,NA,NA,NA\na,Na,,,none"
    ((whose, segments),) = read(tmp_path, text).items()
    assert (whose[1:], [part.condition for part in segments]) == (("Na", "", ""), ["", "none"])


def test_a_table_is_told_from_a_recording_whatever_their_names(tmp_path):
    recordings = [tmp_path / "sub-1_task-labels.xdf", tmp_path / "eda.csv"]
    for path in recordings:
        path.write_text("time,eda\n0,1\n")
    assert find_sources(recordings) == {path: {} for path in recordings}
    (tmp_path / "conditions.csv").write_text(HEADER + "eda.csv,ann,0,1,x")
    assert list(find_sources([tmp_path / "conditions.csv"])) == recordings[1:]
    (tmp_path / "empty").mkdir()
    with pytest.raises(HsdaemonError, match=r"no labels\.csv and no XDF file"):
        find_sources([tmp_path / "empty"])


def test_no_times_mean_the_whole_file(tmp_path):
    ([segment],) = read(tmp_path, "file,subject,emotion\nclip.ogg,ann,anger").values()
    assert (segment.start, segment.end) == (0, math.inf)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,start\n", "needs a header such as"),
        (HEADER, "no labels below its header"),
        (HEADER + "a,,0,1,x,,", "line 2: its subject is empty"),
        (HEADER + "a,b,0,1,x,7,", "line 2: its arousal is 7; rescale"),
        (HEADER + "\na,b,1:30,200,x,,", "line 3: its start, '1:30', is not a number of seconds"),
        (HEADER + 'a,b,0,"1,200",x,,', "may or may not be thousands"),
        (HEADER + "a,b,9,5,x,,", "is not after its start"),
        (HEADER + "a,b,0,5,x,0,5,0,5", "more cells than the header"),
        (HEADER + 'a,b,0,5,"x\nc,d,0,5,y', "stray quote"),
        ("file,subject,start,duration\n", "both a start and an end"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(LabelError, match=message):
        read(tmp_path, text)


def test_another_encoding_and_an_absent_file_are_named(tmp_path):
    with pytest.raises(LabelError, match="save it again as CSV UTF-8"):
        read(tmp_path, HEADER + "a,b,0,1,müde,,", "cp1252")
    read(tmp_path, HEADER + "gone.xdf,b,0,1,x,,")
    with pytest.raises(HsdaemonError, match=r"cannot find .*gone\.xdf"):
        find_sources([tmp_path])


def test_a_file_given_twice_counts_once(tmp_path):
    (tmp_path / "a.xdf").touch()
    (tmp_path / "link.xdf").symlink_to(tmp_path / "a.xdf")
    assert len(find_sources([tmp_path, tmp_path / "a.xdf"])) == 1


def test_an_archive_is_a_recording(tmp_path):
    np.savez(tmp_path / "a.npz", eda=np.arange(8, dtype="i2"), eda_rate=4, eda_scale=0.5)
    played = play(tmp_path / "a.npz")[0]["eda"]
    assert (played.times[-1], played.values[-1]) == (1.75, 3.5)
    np.savez(tmp_path / "a.npz", eda=np.arange(8))
    with pytest.raises(HsdaemonError, match="eda_rate"):
        play(tmp_path / "a.npz")
