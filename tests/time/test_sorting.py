"""The kernels that put rows in order and find times among them, beside NumPy."""

import numpy as np
import pytest

from hitherto.columns.indexing import gather
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels.order import seek
from hitherto.testing.sizes import as_if_long
from hitherto.time.timeline import timeline_by_codes

SPREADS = {
    "even": lambda rng, n: rng.permutation(n) * 86_400,
    "tied": lambda rng, n: rng.integers(-3, 3, n),
    "bursts": lambda rng, n: rng.integers(0, 3, n) * 2**50 + 2 ** rng.integers(0, 40, n),
    "any": lambda rng, n: rng.integers(-(2**63) + 1, 2**63, n),
    "untimed": lambda rng, n: np.where(rng.random(n) < 0.2, NO_TIME, rng.integers(0, 10**6, n)),
}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize(("n", "groups"), [(17, 1), (3000, 7), (600, 900), (40_000, 1)])
def test_a_timeline_is_a_stable_sort(spread, n, groups):
    rng = np.random.default_rng(n)
    ticks, codes = SPREADS[spread](rng, n), rng.integers(0, groups, n, np.int32)
    given = ticks.copy()
    with as_if_long():
        line = timeline_by_codes(Table(n, {}, Times(given)), codes, groups, keeps_empty=True)
        rank = line.rank
    order = np.lexsort((ticks, codes))
    order = order[ticks[order] != NO_TIME]
    assert np.array_equal(given, ticks)
    assert np.array_equal(line.sorted_rows(), order)
    assert np.array_equal(line.time.ticks, ticks[order])
    assert np.array_equal(line.offsets, codes[order].searchsorted(np.arange(groups + 1)))
    assert np.array_equal(rank[order], np.arange(len(order)))
    assert (rank[ticks == NO_TIME] == -1).all()


@pytest.mark.parametrize("rising", [True, False])
@pytest.mark.parametrize(("events", "asked"), [(4, 4), (40, 200), (300, 20), (2000, 10)])
def test_seek_is_a_search_within_each_group(events, asked, rising):
    rng = np.random.default_rng(events)
    ticks = [np.sort(rng.integers(0, 500, rng.integers(events))) for _ in range(30)]
    limits = [rng.integers(-20, 520, rng.integers(asked)) for _ in ticks]
    limits = list(map(np.sort, limits)) if rising else limits
    offsets, splits = (np.cumsum([0, *map(len, parts)]) for parts in (ticks, limits))
    found = np.empty(splits[-1], np.int64)
    seek(np.concatenate(ticks), offsets, splits, np.concatenate(limits), 1, found)
    groups = zip(offsets, ticks, limits, strict=False)
    assert found.tolist() == [at + i for at, own, ends in groups for i in own.searchsorted(ends)]


@pytest.mark.parametrize("dtype", [np.float64, np.int32, bool])
def test_gather_is_numpys_take(dtype):
    rng = np.random.default_rng(0)
    values, rows = rng.integers(0, 3, 50).astype(dtype), rng.integers(-1, 50, 300)
    with as_if_long():
        found = gather(values, rows)
    assert found.dtype == dtype
    assert np.array_equal(found, values[rows])
