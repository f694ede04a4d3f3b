import datetime as dt

import pytest
from openpyxl import Workbook

from hsdaemon.analysis.agreement.grids import LARGEST_MB
from hsdaemon.analysis.agreement.sheets import read_ratings
from hsdaemon.analysis.agreement.words import person_named
from hsdaemon.errors import RecordingError

MEANT = [(83.5, "p1", "anger"), (125, "p2", "happiness"), (125, "p3", "happiness"), "mixed"]


def read(tmp_path, text, name="ann.csv"):
    path = tmp_path / name
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_ratings(path)


def gist(ratings):
    return [r.tone or (r.t, person_named(r.person), r.emotion) for r in ratings]


@pytest.mark.parametrize(
    "text",
    [
        'time,person,emotion,tone\n83.5,p1,anger,\n125,"p2, p3",happiness,\n,,,mixed',
        "\ufeffsep=;\r\nTime (s);Who;Emotion\r\n83,5;P1;Angry \r\n125;2 and 3;Happy\r\n;;Mixed",
        "Emotion study\n\nRater\tAnn\nTimestamp\tActor\tEmotion\tNotes\n1:23.5\tp1\tannoyed\tloud\n"
        "\n0:02:05\tp2/p3\tjoy\nend\t\tmixed\nTotal\t2",
        ",Start (ms),Participant,Label,Final tone\n,83500,1,anger,NA\n,125000,2+3,amused,NA\n"
        ",NA,NA,NA,mixed",
        "when|speaker|feeling\n1m 23.5s|person 1|mad\nwhen|speaker|feeling\n125 s|p2 & p3|pleased\n"
        "|final tone|mixed",
    ],
)
def test_sheets_as_people_write_them(tmp_path, text):
    assert gist(read(tmp_path, text)) == MEANT


def test_a_name_stands_for_the_rows_below_it_and_formulas_stay_text(tmp_path):
    ratings = read(tmp_path, "clip,coder,t,emotion\na,Nan,1,fear\n,,2,sad\nb,'=Bo,3,bored\n")
    assert [rating[:5] for rating in ratings] == [
        ("a", "Nan", 1, "", "fear"),
        ("a", "Nan", 2, "", "sadness"),
        ("b", "=Bo", 3, "", "bored"),
    ]


@pytest.mark.parametrize("time", ["1,204.5", "1.204,5", "1 204,5", "1.2045E+03", "20:04,5"])
def test_a_time_in_any_spelling(tmp_path, time):
    assert gist(read(tmp_path, f"t;who;emotion\n{time};Group.;Fear.")) == [
        (1204.5, "group", "fear")
    ]


def test_someone_may_be_called_tone(tmp_path):
    text = "t,person,emotion\n5,Tone,fear\n9,tone,mixed"
    assert gist(read(tmp_path, text)) == [(5, "tone", "fear"), "mixed"]


def test_a_column_for_each_rater(tmp_path):
    ratings = read(tmp_path, "Meeting,Ann,Bo,Notes\none,positive,neutral,long\ntwo,,mixed,\n")
    assert [(r.video, r.rater, r.tone) for r in ratings] == [
        ("one", "Ann", "positive"),
        ("one", "Bo", "neutral"),
        ("two", "Bo", "mixed"),
    ]
    ratings = read(tmp_path, "file,Ann,Bo\none,neutral,sad\n")
    assert [rating.emotion for rating in ratings] == ["neutral", "sadness"]


def test_a_workbook_with_a_sheet_for_each_rater_and_times_as_excel_holds_them(tmp_path):
    book = Workbook()
    book.active.append(["Mark each shift of emotion."])
    typed = {
        "Ann": [(dt.time(1, 23), "h:mm"), (dt.timedelta(hours=25, minutes=10), "[h]:mm:ss")],
        "Bo": [(dt.time(0, 1, 23), "h:mm:ss"), (dt.time(0, 25, 10), "mm:ss.0")],
        "Cy": [(83, "General"), ("25:10", "@")],
    }
    for rater, times in typed.items():
        sheet = book.create_sheet(rater)
        sheet.append(["Time", "Person", "Emotion"])
        for value, form in times:
            sheet.append([value, 1, "Sad"])
            sheet.cell(sheet.max_row, 1).number_format = form
    book.save(tmp_path / "all.xlsx")
    ratings = read_ratings(tmp_path / "all.xlsx")
    assert [(r.rater, r.t) for r in ratings] == [(name, t) for name in typed for t in (83, 1510)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,emotion\n01:23:00,fear\n02:10:00,sad", "takes 1:23 for hours"),
        ("t,emotion\n5,fear\nsoon,sad", "line 3: 'soon' is no time"),
        ("t;emotion\n983;fear\n1,204;sad", "thousands separator"),
        ("t;emotion\n1,295.25;fear\n2,400;sad", "'2,400' may have a thousands separator"),
        ("t,emotion\n-5,fear", "is no time"),
        ("time (mm:ss),emotion\n1.23,fear", "minutes or seconds"),
        ("t,emotion\n5,fear\n,sad", "line 3: 'sad' has no time"),
        ("t,who,emotion\n5,,fear", "has no person"),
        ("t,emotion\n5,", "no emotion"),
        ("t,emotion\n5,fear/anger", "should be one emotion"),
        ("t,emotion\n5,5,fear", "should be one emotion"),
        ('t,emotion,note\n5,fear,"oh no\n9,sad,', "stray quote"),
        ("tone\nlovely", "is none of positive"),
        ("5,p1,fear", "no header"),
        ("", "no header"),
        ("t,emotion\n5,ärger".encode("cp1252"), "not UTF-8"),
        pytest.param(" " * (LARGEST_MB * 10**6 + 1), "the limit is", id="large"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(RecordingError, match=rf"ann\.csv: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "damaged"), ("a.ods", "save it as")])
def test_other_files_are_refused(tmp_path, name, message):
    with pytest.raises(RecordingError, match=message):
        read(tmp_path, "t,emotion", name)
