#!/bin/bash
# The official BIDS validator, as the referee for exports.
set -euo pipefail
target="${HSDAEMON_TEST_CACHE:-$HOME/.cache/hsdaemon-tests}/bids-validator"
if [ ! -x "$target/bin/bids-validator-deno" ]; then
    uv venv -q --clear "$target"
    uv pip install -q --python "$target" bids-validator-deno==3.0.2
fi
