import datetime as dt
import pickle
from pathlib import Path

import polars as pl
import pytest

import hitherto as ht
from tests.run.scenarios import assert_same, churn, payments
from tests.sources.reference import world

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(further past|longer pause):hitherto.HithertoWarning"
)


def replay(live, rows, events, source, time="time", lead=dt.timedelta(0), halfway=None):
    """Each row's features, asked once the events up to `lead` after it have been observed."""
    found, waiting = [], events.to_dicts()
    for row in rows.to_dicts():
        while waiting and _moment(waiting[0][time]) <= _moment(row["time"]) + lead:
            live.observe(waiting.pop(0), source=source)
        found.append(live.features(row))
        live.observe(row)
        if halfway and len(found) == len(rows) // 2:
            live = halfway(live)
    return found, live


def _moment(time):
    return time if isinstance(time, dt.datetime) else dt.datetime.combine(time, dt.time())


def kept_rows(live, source):
    rows = [
        live._state.entities(each).values() for each in live._groupings if each.source == source
    ]
    return max(sum(entity.table.n for entity in entities) for entities in rows)


def reloaded(folder):
    def reload(live):
        live.save(folder / "live.json")
        return pickle.loads(pickle.dumps(ht.load(folder / "live.json")))

    return reload


@pytest.mark.parametrize("seed", range(12))
def test_whole_tables_give_the_slow_answer(seed):
    case = world(seed, in_order=True)
    live, found = ht.Live(case.plan.fit(case.rows, sources=case.tables), history=None), []
    for row in case.rows.to_dicts():
        found.append(live.features(row))
        live.observe(row)
    assert_same(found, case.expected)


@pytest.mark.parametrize("seed", range(12, 36))
def test_tables_observed_row_by_row_do(seed, trims_often, tmp_path):
    case = world(seed, in_order=True)
    plan = case.plan.fit(case.rows, sources=case.tables)
    store = tmp_path / "state.db" if seed % 4 == 0 else None
    live = ht.Live(plan, None, dict.fromkeys(case.tables), store)
    live.observe(case.tables["products"].to_dicts(), source="products")
    live.observe(case.tables["users"], source="users")

    def reopened(live):
        live.close()
        return ht.Live(plan, store=store)

    halfway = reopened if store else reloaded(tmp_path)
    found, live = replay(
        live, case.rows, case.tables["orders"], "orders", "placed", halfway=halfway
    )
    live.close()
    assert_same(found, case.expected)


def test_cutoffs_read_the_log_and_events_extend_it(tmp_path):
    plan, log, cutoffs = churn()
    live = ht.Live(plan, sources={"log": log[:50]})
    found, _ = replay(live, cutoffs[30:], log[50:], "log", halfway=reloaded(tmp_path))
    assert_same(found, plan.transform(cutoffs[30:]))


def _plan(features, source=None, **roles):
    source = source or ht.Source("time", columns={"level": ht.Ewm("x", 3), "gap": ht.Since()})
    return ht.Plan(features, time="time", by="card", sources={"log": source}, **roles)


LOG = payments(240).drop("y")
CUTOFFS = payments(240, seed=1).select("time", "card", "shop").gather_every(4)
SPENT = ht.Rolling("log.x", "sum", "9h")
PLANS = {
    "checkpoints": _plan(
        [ht.Ewm("log.x", "3h"), ht.Rolling("log.x", "max", "all", by="shop"), ht.Since("log")],
        horizon="2h",
        known="shop",
    ),
    "columns": _plan([ht.Rolling("log.level", "sum", [3, "all"]), ht.Last("log.gap")]),
    "conditions": _plan(
        [
            ht.Lag("log.x", 2, where=ht.Col("log.kind") == "fuel"),
            ht.Rolling("log.x", "sum", "all", where=ht.Col("log.gap") > 0),
        ]
    ),
    "step keys": _plan(
        [ht.Rolling("log.x", "sum", ["9h", "all"], by=["card", ht.Calendar("weekday")])]
    ),
    "over a source": _plan([ht.Lag(SPENT, 2), ht.Ewm(SPENT, 2)]),
    "a label's past": _plan(
        [ht.Rolling("spent", "mean", ["1d", "all"])],
        target=ht.Ahead("log.x", "sum", "5h", name="spent"),
    ),
    "planned": _plan(
        [ht.Ahead("log.x", "sum", "5h"), ht.Last("log.x"), ht.Rolling("log", "count", "3h")],
        ht.Source("time", known=True),
    ),
}


@pytest.mark.parametrize("name", PLANS)
def test_a_source_is_trimmed_to_what_steps_read(name, trims_often, tmp_path):
    plan = PLANS[name].fit(CUTOFFS, sources={"log": LOG})
    live, lead = ht.Live(plan, None, {"log": None}), dt.timedelta(hours=9 * (name == "planned"))
    found, live = replay(live, CUTOFFS, LOG, "log", lead=lead, halfway=reloaded(tmp_path))
    assert_same(found, plan.transform(CUTOFFS))
    assert kept_rows(live, "log") < len(LOG) * 0.7
    with pytest.raises(ht.HistoryError, match="older than what is kept"):
        live.features(CUTOFFS.row(0, named=True) | {"card": "ann"})


def test_a_schedule_is_read_far_ahead_and_is_not_trimmed_before_its_time(trims_often):
    plan = _plan([ht.Until(ht.Col("log.x") > 2), ht.Last("log.x")], ht.Source("time", known=True))
    live = ht.Live(plan.fit(CUTOFFS, sources={"log": LOG}), sources={"log": None})
    live.observe(LOG, source="log")
    assert_same(live.features(CUTOFFS), plan.transform(CUTOFFS))


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("ms", "Asia/Tokyo")])
def test_a_row_with_a_wrong_year_does_not_drop_a_schedule(dtype, trims_often):
    today = dt.date.today()
    days = pl.date_range(today - dt.timedelta(99), today + dt.timedelta(200), eager=True)
    schedule = days.cast(dtype).to_frame("day")
    sources = {"promos": ht.Source("day", on=[], known=True)}
    plan = ht.Plan([ht.Ahead("promos", "count", "7d")], time="day", sources=sources)
    live = ht.Live(plan.fit(schedule[:5], sources={"promos": schedule[:20]}))
    live.observe(schedule[:1].select(pl.col("day").dt.offset_by("100y")))
    for row in schedule[20:].iter_slices(1):
        live.observe(row, source="promos")
    assert live.features(schedule[99]).item() == 7
    assert kept_rows(live, "promos") < len(schedule)


def test_a_row_that_comes_after_its_readers_were_summed_up_gets_a_warning():
    live = ht.Live(_plan([ht.Ewm(SPENT, 2)]).fit(CUTOFFS, sources={"log": LOG}))
    live.observe({"time": CUTOFFS["time"].max(), "card": "ann", "x": 1}, source="log")
    with pytest.warns(ht.HithertoWarning, match="'log' comes too late for Ewm"):
        live.observe({"time": CUTOFFS["time"][9], "card": "ann", "x": 1}, source="log")


def shop():
    orders = pl.DataFrame({"t": [1], "user": ["a"], "order": [1], "item": [1], "amount": [5]})
    tables = {"orders": orders, "items": pl.DataFrame({"item": [1], "price": [2]})}
    tables["users"] = pl.DataFrame({"user": ["a"], "age": [30], "city": ["Ely"]})
    sources = {
        "orders": ht.Source("t", id="order"),
        "items": ht.Source(on="item", of="orders"),
        "users": ht.Source(),
    }
    spent = ht.Rolling(ht.Col("orders.amount") * "items.price", "sum", "all", name="spent")
    plan = ht.Plan([spent, "users.age", "users.city"], time="t", by="user", sources=sources)
    return ht.Live(plan.fit(orders["t", "user"], sources=tables))


def test_a_source_with_an_id_counts_a_retry_once_and_is_updated_by_it():
    live, order = shop(), {"t": 2, "user": "a", "order": 2, "item": 1, "amount": 10}
    live.observe(order, source="orders")
    live.observe(order, source="orders")
    assert live.features({"t": 3, "user": "a"})["spent"] == 30
    live.update({"order": 2, "amount": 20}, source="orders")
    assert live.features({"t": 3, "user": "a"})["spent"] == 50


def test_a_lookup_is_added_to_and_changed():
    live = shop()
    live.observe({"user": "b", "age": 20, "city": "Rye"}, source="users")
    live.update({"user": "a", "age": 31}, source="users")
    found = live.features([{"t": 3, "user": user} for user in "abc"])
    assert [tuple(row.values()) for row in found] == [
        (10, 31, "Ely"),
        (0, 20, "Rye"),
        (0, None, None),
    ]
    with pytest.raises(ht.HistoryError, match=r"no row for users\.user 'c' to update"):
        live.update({"user": "c", "age": 1}, source="users")
    with pytest.warns(ht.HithertoWarning, match=r"keep their old 'items\.price'"):
        live.observe({"item": 1, "price": 3}, source="items")


def test_bad_sources_and_rows_are_refused(tmp_path):
    live = shop()
    with pytest.raises(ht.PlanError, match=r"no source 'order'\. Did you mean 'orders'"):
        live.observe({}, source="order")
    with pytest.raises(ht.ColumnError, match="has no 'user'"):
        live.observe({"t": 2, "order": 2}, source="orders")
    with pytest.raises(ht.ColumnError, match="source 'orders', but was not given its table"):
        ht.Live(live.plan)
    with pytest.raises(ht.ColumnError, match="a date does not say when"):
        ht.Live(churn()[0]).observe({"time": "2024-05-01", "card": "ann", "x": 1}, source="log")


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("live_fixtures/format-1/*")), ids=lambda f: f.name
)
def test_a_trimmed_log_of_format_1_gives_the_numbers_that_it_gave(folder, tmp_path):
    live, rows = ht.load(folder / "live.json"), pl.read_parquet(folder / "input.parquet")
    for each in (live, reloaded(tmp_path)(live)):
        assert_same(each.features(rows.to_dicts()), pl.read_parquet(folder / "expected.parquet"))
