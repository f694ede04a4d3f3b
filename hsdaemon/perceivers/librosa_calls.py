"""The parts of librosa that we use, loaded by one process at a time.

When two processes fill Numba's cache of librosa's loops at once, they leave halves that do not
match, and every later run crashes (numba/numba#10128).
"""

import numpy as np
from filelock import FileLock

from hsdaemon.dsp.kernel import cache_folder

with FileLock(cache_folder() / "librosa.lock"):
    from librosa.core import yin
    from librosa.feature.spectral import mfcc
    from librosa.filters import mel as mel_filters

    yin(np.ones(2048, np.float32), fmin=60, fmax=600)  # Some loops compile only when called.

__all__ = ["mel_filters", "mfcc", "yin"]
