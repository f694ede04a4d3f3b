"""Finding frames of a fixed size in a stream of bytes that may have holes and garbage in it."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hsdrivers.stamper import Counter, Counts

type Frames = NDArray[np.uint8]
"""Shape (frames, bytes)."""
type Inspect = Callable[[Frames], tuple[NDArray[np.bool_], Counts]]
"""Tells which frames are well formed, and gives the count of each."""

LOCK_FRAMES = 4
"""Sync bytes occur in data and short checksums pass by chance, but not this often in a row."""


class Framer:
    """Gives the same frames however the bytes are split, one frame behind the newest.

    A frame passes only once the next is seen to begin where it should, since a frame that lost
    some of its bytes may well look right.
    """

    def __init__(
        self,
        size: int,
        counter: Counter,
        inspect: Inspect,
        *,
        has_header: bool = True,
        notices: tuple[bytes, ...] = (),
    ) -> None:
        """Without a header, garbage passes for the start of a frame, so the first is dropped.

        ``notices`` are the beginnings of messages that the device puts between its frames.
        """
        self.size, self.counter, self.inspect = size, counter, inspect
        self.has_header, self.notices = has_header, notices
        self._bytes = b""
        self._last: int | None = None
        """The count of the frame before the bytes; None while searching."""

    def feed(self, data: bytes) -> Iterator[tuple[Counts, Frames]]:
        """Give each unbroken run of frames, with counts that rise past the counter's wrap."""
        self._bytes += data
        size = self.size
        while (self._last is not None or self._search()) and (
            count := len(self._bytes) // size
        ) > 1:
            assert self._last is not None
            frames = np.frombuffer(self._bytes, np.uint8, count * size).reshape(count, size)
            is_valid, counts = self.inspect(frames)
            steps = counts - np.concatenate(([self._last], counts[:-1]))
            steps %= self.counter.wrap
            is_good = is_valid & self._is_next(steps)
            passes = is_good[:-1] & is_valid[1:]
            is_whole = bool(passes.all())
            end = count - 1 if is_whole else int(passes.argmin())
            if not is_whole and self._bytes.startswith(self.notices, (end + 1) * size):
                end += int(is_good[end])
            run = self._last + steps[:end].cumsum(), frames[:end]
            self._bytes = self._bytes[end * size :]
            self._last = counts.item(end - 1) if is_whole else None
            if end:
                yield run

    def _is_next(self, steps: Counts) -> NDArray[np.bool_]:
        stride = self.counter.stride
        is_next: NDArray[np.bool_] = steps == 1 if stride == 1 else abs(steps - stride) <= 2
        return is_next

    def _search(self) -> bool:
        size, reach = self.size, LOCK_FRAMES * self.size
        if len(self._bytes) < reach:
            return False
        windows = sliding_window_view(np.frombuffer(self._bytes, np.uint8), size)
        is_valid, counts = self.inspect(windows)
        steps = (counts[size:] - counts[:-size]) % self.counter.wrap
        is_pair = is_valid[:-size] & is_valid[size:] & self._is_next(steps)
        is_lock = sliding_window_view(is_pair, reach - 2 * size + 1)[:, ::size].all(axis=1)
        if not is_lock.any():
            self._bytes = self._bytes[1 - reach :]
            return False
        start = int(is_lock.argmax()) + (0 if self.has_header else size)
        self._bytes, self._last = self._bytes[start:], counts.item(start) - self.counter.stride
        return True


def whole_numbers(octets: NDArray[np.uint8], size: int, *, order: str, signed: bool) -> Counts:
    """Read the last axis as integers of ``size`` bytes, in ``order`` "<" or ">"."""
    weights = [1 << 8 * place for place in range(size)][:: 1 if order == "<" else -1]
    grouped = octets.reshape(*octets.shape[:-1], octets.shape[-1] // size, size)
    numbers: Counts = grouped.dot(np.array(weights, np.int64))
    half = 1 << 8 * size - 1
    return (numbers ^ half) - half if signed else numbers
