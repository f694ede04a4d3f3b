#!/bin/bash
# The mediapipe package, as the referee of the blendshapes. It brings an OpenCV of its own.
set -euo pipefail
folder="$HSDAEMON_TEST_CACHE/mediapipe"
[ -x "$folder/bin/python" ] || uv venv -q "$folder"
uv pip install -q --no-config --python "$folder" --no-deps mediapipe==1.5.0
uv pip install -q --no-config --python "$folder" \
    absl-py certifi flatbuffers matplotlib numpy opencv-python-headless
