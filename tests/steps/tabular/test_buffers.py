"""The memory of an output that is gone serves the next, and that of any other never does."""

import gc

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.columns import buffers
from hitherto.testing.case import as_polars
from tests.helpers import with_peak

N = 300_000


def address(array):
    return array.ctypes.data


def test_memory_is_reused_only_once_its_last_view_is_gone():
    buffers.release_spare()
    first = buffers.output_rows(2, N)
    place, view = address(first), first[1, 5:9]
    del first
    second = buffers.output_rows(2, N)
    assert address(second) != place
    del view
    assert address(buffers.output_rows(2, N)) == place


@pytest.mark.parametrize("output", ["frame", "numpy"])
@pytest.mark.parametrize(
    "step", [ht.Col("x") + 1, ht.Lag("x", 1), ht.Fill("x"), ht.OneHot("kind")], ids=repr
)
def test_a_kept_output_survives_later_runs(step, output, flavour):
    rng = np.random.default_rng(0)
    tables = [
        flavour(pl.DataFrame({"x": rng.random(N), "kind": rng.integers(9, size=N)})) for _ in "ab"
    ]
    plan = ht.Plan([step], output=output).fit(tables[0])
    kept = plan.transform(tables[0])[5:]
    before = np.array(kept if output == "numpy" else as_polars(kept))
    gc.collect()
    plan.transform(tables[1])
    np.testing.assert_array_equal(kept if output == "numpy" else as_polars(kept), before)


@pytest.mark.parametrize("output", ["frame", "numpy"])
@pytest.mark.parametrize(
    "features",
    [[ht.OneHot("kind")], ["x", ht.Interact("x", "kind")], [ht.Words("kind", stop_words=False)]],
    ids=repr,
)
def test_what_reused_memory_held_leaves_no_trace(features, output):
    kinds = pl.Series([f"kind{letter}" for letter in "abcdefghi"]).gather(np.arange(N) % 9)
    table, plan = (
        pl.DataFrame({"x": np.arange(N) / 2, "kind": kinds}),
        ht.Plan(features, output=output),
    )
    buffers.release_spare()
    expected = np.array(plan.fit_transform(table))
    gc.collect()
    assert buffers._spare
    for pages in (pages for held in buffers._spare.values() for pages in held):
        pages.fill(7)
    np.testing.assert_array_equal(plan.transform(table), expected)


def test_spare_memory_is_bounded_and_adds_nothing_to_a_peak(monkeypatch):
    monkeypatch.setattr(buffers, "MAX_SPARE_BYTES", 20 << 20)

    def run():
        outputs = [buffers.output_rows(1, 1 << 20) for _ in range(5)]
        del outputs
        assert sum(len(pages) for held in buffers._spare.values() for pages in held) == 16 << 20
        buffers.output_rows(6, 1 << 20)

    assert with_peak(run)[1] < 51 << 20
