#!/bin/bash
# The voice and words models, where the tests look for them.
set -euo pipefail
HSDAEMON_MODELS="$HSDAEMON_TEST_CACHE/models" hsdaemon models fetch voice transcriber words
