"""A row that is sent again is the same row."""

from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from tests.run.scenarios import SCENARIOS, assert_same, payments

pytestmark = pytest.mark.filterwarnings("ignore:.*a longer pause than any in training")


def counting(**roles):
    table = pl.DataFrame({"t": [1, 2, 3], "user": "a", "order": [1, 2, 3], "x": [1, 10, 100]})
    steps = [ht.Rolling("x", "sum", 9, min_values=1, name="sum"), ht.Lag("x", 1, name="last")]
    return ht.Live(ht.Plan(steps, time="t", by="user", **roles).fit(table))


@pytest.mark.parametrize(
    ("roles", "total"), [({}, 1111), ({"freq": None, "id": "order"}, 1111), ({"freq": None}, 2111)]
)
def test_a_retry_counts_once_unless_it_is_an_event_with_no_id(roles, total):
    live, row = counting(**roles), {"t": 4, "user": "a", "order": 4, "x": 1000}
    live.observe(row)
    assert live.features(row)["sum"] == total
    live.observe(row)
    assert live.features({"t": 5, "user": "a", "x": 0})["sum"] == total


@pytest.mark.parametrize("roles", [{}, {"id": "order"}])
def test_its_values_count_and_its_missing_ones_stay(roles):
    live, row = counting(**roles), {"t": 3, "user": "a", "order": 3}
    assert live.features(row | {"x": None}) == {"sum": 111, "last": 10}
    live.observe(row | {"x": 200})
    live.observe(row | {"x": None})
    assert live.features({"t": 4, "user": "a", "x": 0}) == {"sum": 211, "last": 200}


def test_in_a_series_a_retry_is_told_from_other_entities_at_its_time():
    table = pl.DataFrame({"t": [1, 1, 2, 2], "user": ["a", "b"] * 2, "x": 0})
    live = ht.Live(ht.Plan([ht.Rolling("x", "sum", "all", by=[])], time="t", by="user").fit(table))
    for user, x in [("a", 1), ("b", 10), ("a", 2), ("c", 100), ("b", 10)]:
        live.observe({"t": 3, "user": user, "x": x})
    assert live.features({"t": 4, "user": "a"}) == {"x_sum_all_by_all": 112}


def test_an_id_finds_a_row_whose_time_or_entity_is_corrected():
    live = counting(id="order")
    live.observe([{"t": t, "user": "a", "order": t, "x": t * 1000} for t in (4, 5)])
    moved = {"t": 6, "user": "a", "order": 4, "x": None}
    assert live.features(moved) == {"sum": 9111, "last": 5000}
    live.observe(moved)
    live.update({"order": 5, "user": "b"})
    found = live.features([{"t": 7, "user": user, "x": 0} for user in "ab"])
    assert found == [{"sum": 4111, "last": 4000}, {"sum": 5000, "last": 5000}]


def test_bad_ids_are_refused():
    live, row = counting(id="order"), {"t": 4, "user": "a", "order": 4, "x": 1}
    with pytest.raises(ht.ColumnError, match="Row 1: The row for order 4 comes twice"):
        live.observe([row, row])
    with pytest.raises(ht.ColumnError, match="'order' is missing"):
        live.observe(row | {"order": None})
    with pytest.raises(ht.HistoryError, match="no row for order 4 to update"):
        live.update({"order": 4, "x": 2})


@pytest.mark.parametrize("name", [name for name in SCENARIOS if name != "no history"])
def test_retries_of_any_age_never_count_twice(name, trims_often, tmp_path):
    (features, roles), table = SCENARIOS[name], payments(90).with_row_index("order")
    plan = ht.Plan(features, **roles, id="order").fit(table)
    live, rows, found = ht.Live(plan, None), table.to_dicts(), []
    rng = np.random.default_rng(0)
    for place, row in enumerate(rows):
        found.append(live.features(row))
        live.observe(row)
        with suppress(ht.HistoryError):
            live.observe(rows[max(place - rng.geometric(0.15), 0)])
        if place == 60:
            live.save(tmp_path / "live.json")
            live = ht.load(tmp_path / "live.json")
    assert_same(found, plan.transform(table, history=None))


def test_a_long_list_can_be_retried():
    live = counting(id="order")
    rows = [{"t": t, "user": "a", "order": t, "x": 1} for t in range(4, 300)]
    live.observe(rows)
    live.observe(rows)
    assert live.features({"t": 300, "user": "a", "x": 1})["sum"] == 9


def test_an_old_row_cannot_leave_a_window_whose_next_row_is_dropped():
    table = pl.DataFrame({"t": range(9), "x": range(9), "ok": True})
    live = ht.Live(ht.Plan([ht.Lag("x", 1, where="ok")], time="t").fit(table))
    with pytest.raises(ht.HistoryError, match="older than what is kept"):
        live.update({"t": 8, "ok": False})
