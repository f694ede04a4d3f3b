#!/bin/bash
# Other people's drivers, which read our emulators. They pin old packages, so they live apart.
set -euo pipefail
environment="${HSDAEMON_TEST_CACHE:-$HOME/.cache/hsdaemon-tests}/device-referees"
uv venv -q --allow-existing "$environment"
uv pip install -q --python "$environment" brainflow==5.24.0 pyshimmer==1.0.0 pyserial 'setuptools<81'
# Its PyBluez does not build, and a serial port does not need it.
uv pip install -q --python "$environment" --no-deps bitalino==1.2.6
