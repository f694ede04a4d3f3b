"""An experiment in PsychoPy's style: it records, marks each onset, and adapts to arousal.

python experiment.py PARTICIPANT [ADDRESS]

`Window` stands in for `psychopy.visual.Window`, so that this runs without a screen.
"""

import sys
import time

from pylsl import local_clock

from hsdaemon.client import Control, Subscriber

PARTICIPANT = sys.argv[1] if len(sys.argv) > 1 else sys.exit(__doc__)
ADDRESS = sys.argv[2] if len(sys.argv) > 2 else "tcp://127.0.0.1:5570"
TRIALS, FRAMES = 3, 30


class Window:
    """A screen of 60 Hz."""

    def flip(self):
        """Wait for the next frame."""
        time.sleep(1 / 60)


window = Window()
with Control(ADDRESS) as daemon, Subscriber(ADDRESS, person="p1") as estimates:
    started = daemon.start_recording(participant=PARTICIPANT, task="sums")
    print("recording", started.path)
    for warning in started.warnings:  # Such as a disk that is nearly full.
        print("warning:", warning)
    try:
        for trial in range(1, TRIALS + 1):
            estimate = estimates.latest()
            is_current = estimate and time.time() - estimate.unix < 1
            arousal = estimate.arousal if is_current else None
            level = "easy" if arousal is not None and arousal > 0.3 else "hard"

            window.flip()
            onset = local_clock()
            for _ in range(FRAMES):
                window.flip()  # Here the stimulus is drawn.
            daemon.mark(f"trial {trial} {level}", t=onset)  # Sent late, so no frame waits for it.
            print("trial", trial, level, "arousal", arousal)
    finally:
        print("saved", daemon.stop_recording().path)
