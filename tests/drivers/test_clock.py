import numpy as np
import pylsl
import pytest

from hsdrivers.clock import ArrivalCheck, local_clock, unbroken_runs

ARRIVALS = 5000 + np.arange(0, 3600, 0.1)


def mend(stamps):
    check = ArrivalCheck(is_regular=True)
    pairs = zip(stamps.tolist(), ARRIVALS.tolist(), strict=True)
    return np.array([stamp + check.shift_for(stamp, stamp, now) for stamp, now in pairs])


def test_our_clock_is_lsls():
    assert local_clock() <= pylsl.local_clock() <= local_clock()


@pytest.mark.parametrize("jump_s", [1.8e9, 3e5, -3e5, -10])
@pytest.mark.parametrize("since", [0, 6000])
def test_stamps_on_another_clock_are_placed_by_arrival(jump_s, since):
    late_s = 10 if (jump_s, since) == (-10, 0) else 0  # That one may be true.
    assert mend(ARRIVALS + jump_s * (since <= ARRIVALS)) == pytest.approx(
        ARRIVALS - late_s, abs=0.001
    )


def test_a_sender_that_counts_on_a_fast_crystal_never_gets_ahead():
    assert mend(ARRIVALS + 1e-4 * (ARRIVALS - 5000)) == pytest.approx(ARRIVALS, abs=0.051)


def test_a_sender_that_falls_behind_is_seen_to():
    stamps = 5000 + 0.9 * (ARRIVALS - 5000)
    np.testing.assert_array_equal(mend(stamps), stamps)


def test_runs_end_at_jumps_and_skip_what_is_no_number():
    runs = unbroken_runs(np.array([1, 2, 900, 901, np.nan, 902, 3]))
    assert [(run.start, run.stop) for run in runs] == [(0, 2), (2, 4), (5, 6), (6, 7)]
