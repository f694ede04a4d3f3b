"""A synthetic voice, and lips drawn from its loudness."""

import numpy as np
import pandas as pd
import pytest

from hsdaemon.channels.perceived import person_of
from hsdaemon.channels.turns import Turns
from hsdaemon.config.file import Config
from hsdaemon.perceivers.floor import Floor
from hsdaemon.perceivers.hearing import Sharing, Wiring, is_shared
from hsdaemon.perceivers.voice import VoicePerceiver
from hsdaemon.perceivers.words import WordsPerceiver
from hsdrivers.stream import Chunk, Stream
from tests.support.sound import RATE_HZ, silence, spoken

pytestmark = pytest.mark.usefixtures("sound_models")

FIRST, SECOND = "I love this, it is wonderful news.", "I hate this, it is terrible news."


def conversation():
    """The second voice follows the first without a pause."""
    first, second = (np.trim_zeros(spoken(text).round(3)) for text in (FIRST, SECOND))
    return np.concatenate((first, second, silence(1.5))), len(first) / RATE_HZ


def floor_of(sound, **spans):
    floor = Floor()
    for t in np.arange(0, len(sound) / RATE_HZ, 0.1).tolist():
        gap = min(float(sound[round(t * RATE_HZ) :][:1600].std()), 0.08)
        for person, (start, end) in spans.items():
            floor.note(person, t, gap * (start <= t < end))
    return floor


def hear(sound, sharing, make=VoicePerceiver, length=8000):
    """Give each person's rows that have scores."""
    perceiver, stamps = (
        make(Wiring("mic", "room", (0,), RATE_HZ, sharing=sharing)),
        np.arange(len(sound)) / RATE_HZ,
    )
    pieces = (
        Chunk("", stamps[at:][:length], sound[at:][:length, None])
        for at in range(0, len(sound), length)
    )
    items = [item for piece in pieces for item in perceiver.perceive(piece)] + [*perceiver.finish()]
    streams = {item.key: item for item in items if isinstance(item, Stream)}
    rows = pd.DataFrame(
        [
            [person_of(streams[c.stream]), *c.stamps, *c.values[0]]
            for c in items
            if isinstance(c, Chunk)
        ],
        columns=["person", "t", *(column.label for column in perceiver.stream.columns)],
    )
    return rows.dropna(subset="anger_score")


def test_each_voice_goes_to_the_mouth_that_moves_and_takes_none_of_the_last_one_s_speech():
    sound, change = conversation()
    floor = floor_of(sound, ann=(0, change), bob=(change, 99), cat=(0, 0))
    rows = hear(sound, Sharing(floor))
    assert set(rows.person[rows.t < change]) == {"ann"}
    assert set(rows.person[rows.t > change + 0.5]) == {"bob"}
    bob = rows[rows.person == "bob"]
    assert (bob.t - bob.since_s).min() > change - 0.6
    pd.testing.assert_frame_equal(rows, hear(sound, Sharing(floor), length=333))


def test_words_go_to_who_said_them_though_the_next_is_already_speaking():
    sound, change = conversation()
    rows = hear(sound, Sharing(floor_of(sound, ann=(0, change), bob=(change, 99))), WordsPerceiver)
    assert rows.person.tolist() == ["ann", "bob"]
    assert rows.pleasure_score.iloc[0] > 0 > rows.pleasure_score.iloc[1]


@pytest.mark.parametrize(
    ("spans", "options", "expected"),
    [
        ({"ann": (0, 0), "bob": (0, 0)}, {}, "room"),
        ({"ann": (0, 99), "bob": (0, 99)}, {}, "room"),
        ({}, {}, "room"),
        ({"ann": (0, 99), "bob": (0, 0)}, {"people": ["bob"]}, "room"),
        ({"ann": (0, 0)}, {"sole": "ann"}, "ann"),
        ({"ann": (0, 0), "bob": (0, 99)}, {"sole": "ann"}, "bob"),
    ],
)
def test_unclear_speech_is_the_room_s_unless_only_one_is_there(spans, options, expected):
    sound = spoken(FIRST)
    assert set(hear(sound, Sharing(floor_of(sound, **spans), **options)).person) == {expected}


def test_which_microphones_are_shared():
    def shared(*microphones):
        tables = [{"driver": "microphone", **table} for table in microphones]
        sources = Config.model_validate({"source": tables}).source
        return [is_shared(source, sources) for source in sources]

    assert shared({}) == [True]
    assert shared({"person": "p1"}) == [False]
    assert shared({}, {"person": "room"}, {"people": ["a", "b"]}) == [False, True, True]


def test_a_turn_lasts_from_the_first_speech_to_the_last():
    turns, events = Turns(), []
    for hop, share in enumerate([np.nan, 0, 0.5, 1, 0.8, 0.25, 0, 1]):
        turns.take(0.48 * hop, share, "voice", events)
    turns.close("voice", events)
    assert np.array([(e.t, e.value) for e in events]) == pytest.approx(
        np.array([(0.72, 1.32), (2.88, 0.48)])
    )
