import pytest

from hsdrivers.stream import Column, Stream


@pytest.mark.parametrize(
    ("kind", "is_private"),
    [("Audio", True), ("microphone", True), ("VideoRaw", True), ("AudioMarkers", False)],
)
def test_sound_and_pictures_are_known_by_their_type(kind, is_private):
    assert Stream("s", kind, 0, (Column(),) * 100).holds_media == is_private
