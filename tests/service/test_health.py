from hsdaemon.channels.voice import Voice
from hsdaemon.channels.words import Words
from hsdaemon.service.health import SourceHealth, StreamHealth
from hsdrivers.stream import Condition, Link


def test_a_slow_transcription_is_no_silence_but_a_stopped_voice_is():
    assert not StreamHealth(Words.stream("words", "Mic", "p1"), 0, []).is_silent(15)
    assert StreamHealth(Voice.stream("voice", "Mic", "p1"), 0, []).is_silent(15)


def test_retries_that_fail_in_two_ways_are_logged_once_an_outage(caplog):
    source, outage = SourceHealth("polar", "Strap", "p1"), ["no adapter", "no answer"] * 3
    for detail in [*outage, None, *outage]:
        source.condition = detail and Condition(Link.FAILED, detail)
        source.report(None, 0)
    warned = [r.getMessage().rpartition(": ")[2] for r in caplog.records if r.levelname != "INFO"]
    assert warned == ["no adapter", "no answer"] * 2
