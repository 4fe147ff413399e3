"""Sparse input stays sparse through history steps."""

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.engine import sparse
from hitherto.testing import sample_table
from tests.helpers import with_peak


def texts(n, words, seed=0):
    codes = np.random.default_rng(seed).integers(words, size=(n, 3))
    spell = str.maketrans("0123456789", "bcdfghjklm")
    return [" ".join(f"zz{code}".translate(spell) for code in row) for row in codes]


TABLE = sample_table().with_columns(
    note=pl.Series(texts(150, 90)), level=pl.Series([f"l{k * k % 71}" for k in range(150)])
)
WORDS = ht.Words("note")
STEPS = [
    ht.Rolling(WORDS, ["sum", "count", "std", "median"], [3, "4h"]),
    ht.Rolling([ht.OneHot("level"), "x", WORDS], "max", 4, min_values=0),
    ht.Rolling(ht.Rolling(WORDS, "sum", "2h"), "distinct", "all", current=False),
    ht.Rolling(WORDS, "sum", "5h", by="shop", where="flag"),
    ht.Lag(WORDS, [2, "1h"]),
    ht.Change(ht.OneHot("level"), [1, "2h"]),
]


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_it_holds_the_dense_numbers(step):
    table = TABLE.sample(fraction=1, shuffle=True, seed=0)
    table[7, "time"] = None
    found, expected = (
        ht.Plan([step], time="time", by="entity", output=output).fit_transform(table)
        for output in ("sparse", "numpy")
    )
    assert found.shape[1] > 40
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-12)


def test_later_rows_and_no_rows():
    plan = ht.Plan([STEPS[0]], time="time", by="entity", output="sparse").fit(TABLE[:100])
    whole = plan.transform(TABLE, history=None).toarray()
    np.testing.assert_allclose(plan.transform(TABLE[100:]).toarray(), whole[100:], atol=1e-12)
    assert plan.transform(TABLE[:0], history=None).shape == (0, whole.shape[1])


def test_no_dense_copy_is_made():
    table = pl.DataFrame({"note": texts(6000, 3000)})
    plan = ht.Plan([ht.Rolling(WORDS, "sum", 5)], output="sparse").fit(table)
    plan.transform(table[:9], history=None)
    found, peak = with_peak(lambda: plan.transform(table, history=None))
    assert found[4:].sum() > 14 * 5990
    assert peak < 8 * np.prod(found.shape) / 5


def test_too_many_missing_values_are_refused(monkeypatch):
    monkeypatch.setattr(sparse, "MAX_DENSE_BYTES", 1000)
    with pytest.raises(ht.PlanError, match="too many even for sparse output"):
        ht.Plan([ht.Rolling(WORDS, "sum", 5)], output="sparse").fit_transform(TABLE)
    plan = ht.Plan([ht.Rolling(WORDS, "sum", 5, min_values=0)], output="sparse")
    assert plan.fit_transform(TABLE).sum() > 0
