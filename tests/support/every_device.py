"""Stand-ins for a Bluetooth strap, a microphone and a camera, all at once."""

from contextlib import contextmanager, nullcontext

import numpy as np

from tests.support.bluez import Bluez, private_bus
from tests.support.peripherals import Strap
from tests.support.sound import Pulse, silence, spoken
from tests.support.video import MjpegCamera, scene, smiling_head

PERCEIVED = {"face", "posture", "voice", "words"}
SETTINGS = """
[speech]
words = true

[video]
rate_hz = 1

[[source]]
driver = "heart-rate"
address = "{strap}"

[[source]]
driver = "microphone"
device = "pulse"
person = "p1"

[[source]]
driver = "camera"
device = "{camera}"
"""


@contextmanager
def every_device(folder, *, camera_network=nullcontext, bus=private_bus):
    """Give their part of a configuration, the sound server, and the camera."""
    strap, pulse = Strap(), Pulse(folder)
    speech = np.tile(np.append(spoken("Thank you, I love this present."), silence(8)), 30)
    with camera_network():
        camera = MjpegCamera([scene((smiling_head(), 300))])
    with bus(), Bluez(strap), camera, pulse.plugged(), pulse.playing(speech):
        yield SETTINGS.format(strap=strap.address, camera=camera.address), pulse, camera


def await_channels(listen, wanted):
    """Wait until each of some channels has been fed, and something said has been transcribed."""

    def is_complete(status):
        streams = (stream for source in status["sources"] for stream in source["streams"])
        return wanted <= {name for s in streams if s["samples"] for name in s["channels"]}

    with listen("status/") as statuses:
        statuses.until(is_complete, 120)
    with listen("emotion/p1/") as estimates:
        estimates.until(lambda estimate: estimate["channels"].get("words", {}).get("quality"), 150)
