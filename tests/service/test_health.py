from hsdaemon.channels.voice import Voice
from hsdaemon.channels.words import Words
from hsdaemon.service.health import StreamHealth


def test_a_slow_transcription_is_no_silence_but_a_stopped_voice_is():
    assert not StreamHealth(Words.stream("words", "Mic", "p1"), 0, []).is_silent(15)
    assert StreamHealth(Voice.stream("voice", "Mic", "p1"), 0, []).is_silent(15)
