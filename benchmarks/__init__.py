"""Measurements of speed and accuracy. Run one with ``python -m benchmarks.NAME``."""

import compileall
import os
from pathlib import Path

# As the command line does, for the benchmarks that call the product in their own process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# As an installer does. A clone has no bytecode where Python is told to write none.
for package in ("hsdaemon", "drivers"):
    compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
