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


def test_the_log_gives_no_source_id_or_host_of_a_stream_that_was_only_seen(caplog):
    source = SourceHealth("lsl", "Cues", "p1")
    lines = r'source_id = "ann \"smith\"" or host = "smiths-laptop"'
    source.condition = Condition(Link.FAILED, f"several streams match; add {lines} to this")
    assert lines in source.report(None, 0.0)["detail"]
    assert 'add source_id = "..." or host = "..." to this' in caplog.text
