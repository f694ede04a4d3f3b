"""Run all the benchmarks, or some kinds or names of them, one after another."""

import subprocess
import sys
import time

KINDS = {
    "speed": (
        *("live", "cpu", "commands", "studio", "dashboard", "recording", "long_files"),
        *("speech_cost", "video", "meeting_speed", "trends_cost"),
    ),
    "accuracy": (
        *("signals", "affect", "fusion", "person", "training", "trends"),
        *("voice", "words", "faces", "rooms", "dialogues"),
    ),
    "endurance": ("devices", "kills", "service", "week", "endurance"),
}


def main(asked):
    failed = []
    for name in (name for word in asked or KINDS for name in KINDS.get(word, [word])):
        print(f"\n## benchmarks.{name}", flush=True)
        began = time.monotonic()
        # Each has a process of its own, so that one's memory and threads do not count in the next.
        done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], stderr=subprocess.PIPE)
        if done.returncode:
            failed.append(name)
            sys.stderr.buffer.write(done.stderr)
        print(f"\nIt took {time.monotonic() - began:.0f} s.")
    sys.exit(f"failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main(sys.argv[1:])
