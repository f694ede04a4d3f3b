"""Measurements of speed and accuracy. Run one with ``python -m benchmarks.NAME``."""

import os

# As the command line does, for the benchmarks that call the product in their own process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
