import av
import numpy as np
import pytest

from hsdaemon.recording.verify import verify
from tests.support.daemon import Daemon, lsl_source
from tests.support.outlets import playing
from tests.support.sound import RATE_HZ, Analysed, spoken
from tests.support.xdf import load


@pytest.mark.usefixtures("models")
def test_a_voice_replays_and_is_analysed_from_its_features_alone(tmp_path):
    config = lsl_source("Room", "ann", 'signals = [{ kind = "audio" }]')
    counts = (spoken() * 32767).astype(np.int16)
    with (
        playing("Room", "Sound", RATE_HZ, counts, format="int16"),
        Daemon(tmp_path, f"{config}[recording]\nraw_media = true") as daemon,
        daemon.listen("emotion/ann/") as listener,
    ):
        began = listener.first(lambda message: message["emotion"], 150)["t"]
        with daemon.control() as control:
            assert "'Room'" not in " ".join(control.start_recording().warnings)
            listener.first(lambda message: message["t"] > began + 4)
            control.stop_recording()
    [path], [sound] = tmp_path.rglob("*.xdf"), tmp_path.rglob("*.mka")
    assert max(len(stream["time_stamps"]) for stream in load(path).values()) < 1000
    verdict = verify(path)
    assert (verdict.problems, verdict.estimates.largest_difference) == ([], 0)
    assert verdict.estimates.compared > 10
    assert Analysed(path, tmp_path / "out").people["ann"]["emotion"]
    with av.open(sound) as container:
        stored = np.hstack([frame.to_ndarray() for frame in container.decode()])
    assert stored.size > RATE_HZ
    assert set(np.unique(stored * 32768)) <= set(counts.tolist())
