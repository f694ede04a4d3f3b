import numpy as np
import pytest

from hsdaemon.dsp.history import History
from hsdaemon.dsp.ring import RingBuffer


@pytest.mark.parametrize("seed", range(20))
def test_a_ring_behaves_as_a_bounded_list(seed):
    random = np.random.default_rng(seed)
    ring, model, total = RingBuffer(2, max_values=1024), [], 0
    for _ in range(300):
        count = int(random.choice([1, 3, 63, 64, 65, 200, 700]))
        stamps = np.arange(total, total + count, dtype=float)
        ring.append(stamps, np.column_stack((stamps, -stamps)))
        model, total = [*model, *stamps][-512:], total + count
        kept, values = ring.waiting()
        assert kept.tolist() == model == (-values[:, 1]).tolist()
        assert ring.end == total
        taken = random.integers(len(model) + 1)
        ring.start, model = ring.start + taken, model[taken:]


@pytest.mark.parametrize("seed", range(5))
def test_a_history_shows_the_last_values_with_nan_for_gaps(seed):
    random = np.random.default_rng(seed)
    history, model = History(2, 10), [np.nan] * 20
    for _ in range(200):
        values, gap_s = random.random(random.integers(20)), int(random.integers(15))
        history.extend(values)
        history.interrupt(gap_s)
        history.push(1.5)
        model += [*values, *[np.nan] * (2 * gap_s), 1.5]
        np.testing.assert_array_equal(history.last(10), model[-20:])
        np.testing.assert_array_equal(history.last(4, skip_s=3), model[-14:-6])
