#!/bin/bash
# The peers pin packages of their own, so each gets an environment.
set -euo pipefail
folder="${HSDAEMON_TEST_CACHE:-$HOME/.cache/hsdaemon-tests}"
uv venv -q --allow-existing "$folder/ezmsg"
uv pip install -q --no-config --compile-bytecode --python "$folder/ezmsg" \
    ezmsg==3.10.0b5 ezmsg-lsl==1.17.1 msgpack neurokit2==0.3.0 pyzmq
uv venv -q --allow-existing "$folder/timeflux"
uv pip install -q --no-config --compile-bytecode --python "$folder/timeflux" \
    timeflux==0.17.2 pylsl==1.16.2 msgpack neurokit2==0.2.12
