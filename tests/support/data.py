"""Where the public recordings are. They may not be redistributed, so they lie outside."""

import os
from pathlib import Path

DATA = Path(os.environ.get("HSDAEMON_DATA", Path(__file__).parents[3] / "shared" / "data"))
CACHE = Path(os.environ.get("HSDAEMON_TEST_CACHE", Path.home() / ".cache" / "hsdaemon-tests"))
"""Where the scripts in ``.ci/fetch`` put models and referees."""
