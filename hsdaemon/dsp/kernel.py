"""Compiling per-sample loops with Numba, and the records that hold their state."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Record = NDArray[Any]
"""A structured array of one element, which a kernel reads and writes by field name."""


# Numba notices a change to a kernel's own file, but not to a helper that it calls from this
# folder. Naming the cache after the folder's content keeps an update from running stale code.
_FOLDER = Path(__file__).parent
_DIGEST = crc32(b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py"))))
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR", _FOLDER / "__pycache__"), f"{_DIGEST:08x}")


class _LeanCache(FunctionCache):
    """Numba readies its whole compiler, and SciPy's BLAS, to load code that needs neither."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile ``function`` on first use and keep the result on disk.

    It holds the GIL: these loops take microseconds, less than handing the lock over would.
    """
    numba.config.CACHE_DIR = str(_CACHE)  # type: ignore[attr-defined]
    compiled: Any = numba.njit(error_model="numpy")(function)
    compiled._cache = _LeanCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


def cache_folder() -> Path:
    """Give a writable folder, shared by all the processes that share compiled code."""
    return Path(FunctionCache(cache_folder).cache_path)  # type: ignore[no-untyped-call]


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into each kernel that calls it for every sample."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def record(**fields: Any) -> Record:
    """Make a zeroed record from field names and NumPy types."""
    return np.zeros(1, np.dtype(list(fields.items()), align=True))
