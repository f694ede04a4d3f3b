"""One connection to an LSL outlet."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock
from xml.etree import ElementTree

import numpy as np
import pylsl
from pylsl import util

from hsdrivers.clock import ArrivalCheck, local_clock, unbroken_runs
from hsdrivers.errors import DriverError
from hsdrivers.stream import Chunk, Stream

log = logging.getLogger(__name__)

TIMEOUT_S = 2.0
BUFFER_S = 60
"""LSL's default of six minutes costs memory for nothing. An overflow shows as a gap."""
CORRECT_EVERY_S = 5.0
SETTLING_S = 1.0
"""How long discovery takes to find all there is, and so any rival."""
LIST_FRESH_S = 0.1

type Listing = dict[str, tuple[pylsl.StreamInfo, Stream]]
"""What discovery says of each outlet, by its unique id."""


class InletLostError(DriverError):
    """The outlet is gone, or does not answer."""


class _Search:
    """One background search, and one reading of its results, for all sources."""

    def __init__(self) -> None:
        self.resolver: pylsl.ContinuousResolver | None = None
        self._lock = Lock()
        self._listing: Listing = {}
        self._listed_at = -math.inf

    def listing(self) -> Listing:
        """Tell what is on the network. Do not change the result."""
        with self._lock:
            self.resolver = self.resolver or pylsl.ContinuousResolver()
            if local_clock() - self._listed_at > LIST_FRESH_S:
                found = {info.uid(): info for info in self.resolver.results()}
                known, self._listed_at = self._listing, local_clock()
                self._listing = {u: known.get(u) or (i, describe(i)) for u, i in found.items()}
            return self._listing


_search = _Search()
listing = _search.listing


def visible_streams() -> list[pylsl.StreamInfo]:
    """List the streams on the network."""
    return [info for info, _ in listing().values()]


def survey() -> list[Stream]:
    """Describe others' streams on the network, searching once if no source is searching."""
    found = visible_streams() if _search.resolver else pylsl.resolve_streams(SETTLING_S)
    return [stream for stream in map(describe, found) if not stream.is_output]


def describe(info: pylsl.StreamInfo) -> Stream:
    """Describe a discovered stream. Its columns are known only once it is opened."""
    kind = "string" if info.channel_format() == pylsl.cf_string else ""
    return Stream(
        info.name(), info.type(), info.nominal_srate(), (), kind, info.source_id(), info.hostname()
    )


class Inlet:
    """Pulls chunks with their raw stamps, and the offset that puts them on our clock."""

    def __init__(self, info: pylsl.StreamInfo) -> None:
        # Left to recover by itself, liblsl hides a loss and never notices a new shape.
        self._inlet = pylsl.StreamInlet(info, max_buflen=BUFFER_S, recover=False)
        try:
            header = self._inlet.info(TIMEOUT_S).as_xml()
            self.stream = Stream.from_header(ElementTree.fromstring(header))
            self._inlet.open_stream(TIMEOUT_S)
            self._correction_s: float = self._inlet.time_correction(TIMEOUT_S)
        except (util.LostError, util.TimeoutError) as error:
            raise InletLostError(str(error)) from error
        except (ValueError, ElementTree.ParseError) as error:
            raise DriverError(f"the stream's description cannot be used: {error}") from error
        self._key = self.stream.key
        self._heard_at = self._corrected_at = local_clock()
        self._check = ArrivalCheck(is_regular=self.stream.is_regular)
        self._is_off_clock = False
        self.newest = 0.0
        """The last sample's time on our clock."""
        self._most = max(round(self.stream.rate_hz), 64)

    def silence_s(self) -> float:
        """Tell how long ago the last sample came."""
        return local_clock() - self._heard_at

    def pull(self, timeout_s: float, least: int = 1) -> Iterator[Chunk]:
        """Wait for the first samples, and take all that have come with them."""
        # Taken by itself, a last marker is not thrown away with its outlet's closing.
        most = 1 if self.stream.holds_markers else self._most
        while True:
            try:
                values, stamps = self._inlet.pull_chunk(
                    timeout_s, most, min_samples=min(least, most), as_numpy=True
                )
            except util.LostError as error:
                raise InletLostError(str(error)) from error
            if not len(stamps):
                return
            self._heard_at = now = local_clock()
            if now - self._corrected_at > CORRECT_EVERY_S:
                self._correct(now)
            if values.dtype == object:
                values = np.array(
                    [[text.decode(errors="replace") for text in row] for row in values], object
                )
            for run in unbroken_runs(stamps):
                first, last = stamps.item(run.start), stamps.item(run.stop - 1)
                offset_s = self._correction_s
                offset_s += self._check.shift_for(first + offset_s, last + offset_s, now)
                self.newest = last + offset_s
                # Copies, since the pulled arrays are views of much larger ones.
                yield Chunk(self._key, stamps[run].copy(), values[run].copy(), offset_s)
            if len(stamps) < most:
                return
            timeout_s, most = 0.0, self._most

    def close(self) -> None:
        """Drop the connection."""
        self._inlet.close_stream()

    def _correct(self, now: float) -> None:
        self._corrected_at = now
        with suppress(util.LostError, util.TimeoutError):  # The next pull tells of a loss.
            self._correction_s = self._inlet.time_correction(0.0)
        if (abs(self._check.shift_s) > 1) != self._is_off_clock:
            self._is_off_clock = not self._is_off_clock
            how = (
                "not on LSL's clock; placing them by arrival"
                if self._is_off_clock
                else "right again"
            )
            log.warning("the stamps of a stream of type %r are %s", self.stream.type, how)
