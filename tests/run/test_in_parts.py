"""Sources, and the rule for the same row, where a table comes in chunks or partitions."""

import datetime as dt
import warnings

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import hitherto as ht
import hitherto.dask
from hitherto.run.stream import start
from tests.run.scenarios import assert_same, churn, payments
from tests.sources.reference import world

pytestmark = pytest.mark.filterwarnings("ignore:.*(a longer pause than any|further past its end)")


@pytest.fixture(autouse=True)
def _in_this_process():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def partitioned(table, size):
    parts = [part.to_pandas() for part in table.iter_slices(size)]
    return dd.from_map(lambda part: part, parts, meta=parts[0].iloc[:0], enforce_metadata=False)


@pytest.fixture
def streamed(tmp_path):
    """Every table is a file, so a source longer than `size` is joined on disk."""

    def run(plan, table, size, sources=None, kind="parquet", **options):
        paths = {}
        for name, each in {"in": table, **(sources or {})}.items():
            paths[name] = tmp_path / f"{name}.{kind}"
            getattr(each, f"write_{kind}")(paths[name])
        sink = tmp_path / "out.parquet"
        ht.stream(plan, paths.pop("in"), sink, sources=paths, chunk_rows=size, **options)
        return pl.read_parquet(sink)

    return run


@pytest.fixture(params=["stream", "dask"])
def in_parts(request, streamed):
    """A fitted plan's features, from parts of `size` rows of every table."""

    def run(plan, table, size, sources=None, **options):
        names = list(plan.get_feature_names_out())
        if request.param == "stream":
            return streamed(plan, table, size, sources, **options).select(names)
        tables = {name: partitioned(each, size) for name, each in (sources or {}).items()}
        found = hitherto.dask.transform(plan, partitioned(table, size), sources=tables, **options)
        return pl.from_pandas(found.compute())

    return run


@pytest.mark.parametrize("seed", range(10))
def test_a_stream_has_the_slow_answer(seed, streamed):
    case = world(seed, in_order=True)
    tables = case.tables
    plan = case.plan.fit(case.rows[:15], sources=tables)
    names = case.expected.columns
    assert_same(streamed(plan, case.rows[15:], 9, tables).select(names), case.expected[15:])
    assert_same(streamed(plan, case.rows, 16).select(names), case.expected)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_cluster_has_the_slow_answer(seed):
    case = world(seed)
    rows = partitioned(case.rows, 20)
    tables = {name: partitioned(each, 36) for name, each in case.tables.items()}
    tables = case.tables if seed % 4 == 3 else tables
    plan = hitherto.dask.fit(case.plan, rows, sources=tables)
    found = hitherto.dask.transform(plan, rows, sources=tables).compute()
    assert_same(pl.from_pandas(found), case.expected)


@pytest.mark.parametrize("zones", [(None, None), ("Asia/Tokyo", "UTC"), ("date", "Asia/Tokyo")])
def test_a_source_with_no_key_is_cut_by_time(in_parts, zones):
    def on_clock(table, zone):
        time = pl.col("time").dt.replace_time_zone(None)
        return table.with_columns(
            time.dt.date() if zone == "date" else time.dt.replace_time_zone(zone)
        )

    log = (
        payments(300)
        .select("time", "card", "x")
        .with_columns(pl.col("time") + pl.duration(hours=pl.int_range(300)))
    )
    rows = on_clock(log[::3].select("time", "card"), zones[0])
    log = on_clock(log, zones[1]).sample(fraction=1, shuffle=True, seed=0)
    features = [
        ht.Ewm("log.x", "5h"),
        ht.Lag("log.x", 2),
        ht.Rolling("log.smooth", ["mean", "median"], ["1d", "all"]),
        ht.Since(ht.Col("log.x") > 1),
        ht.Last("log.x", where=ht.Col("log.smooth") > 0),
        ht.Ahead("plan.x", "sum", "1d"),
    ]
    sources = {
        "log": ht.Source("time", on=[], delay="1h", columns={"smooth": ht.Ewm("x", 3)}),
        "plan": ht.Source("time", on=[], known=True),
    }
    tables = {"log": log, "plan": log}
    plan = ht.Plan(features, "time", "card", sources=sources).fit(rows, sources=tables)
    assert_same(in_parts(plan, rows, 80, tables), plan.transform(rows))


def test_cutoffs_follow_the_fitted_ones(in_parts):
    plan, log, cutoffs = churn()
    assert_same(in_parts(plan, cutoffs[30:], 100, {"log": log}), plan.transform(cutoffs[30:]))


@pytest.mark.parametrize("on_cluster", [True, False])
def test_steps_learn_from_all_of_a_source(on_cluster):
    _, log, cutoffs = churn()
    columns = {"z": ht.Scale(ht.Lag("x", 1)), "filled": ht.Fill("x", how="median")}
    features = [
        ht.Scale(ht.Rolling(ht.Columns("log.x"), "sum", "1d")),
        ht.Rolling(["log.z", "log.filled"], "mean", "1d"),
        ht.Patterns(ht.Bucket("log.x", [0]), over=3, support=0.3),
    ]
    target = ht.Bucket(ht.Ahead("log", "count", "1d"), quantiles=2)
    options = {"target": target, "sources": {"log": ht.Source("time", columns=columns)}}
    local = ht.Plan(features, "time", "card", **options).fit(cutoffs, sources={"log": log})
    given = {"log": partitioned(log, 160) if on_cluster else log}
    plan = hitherto.dask.fit(ht.Plan(**local.get_params()), partitioned(cutoffs, 30), sources=given)
    assert_same(plan.table(cutoffs, sources={"log": log}), local.table(cutoffs))


def test_whole_days_are_settled_from_all_partitions():
    days = [dt.datetime(2024, 1, day) for day in range(1, 7)]
    whole = pl.DataFrame({"t": days, "x": 1})
    broken = whole.with_columns(pl.col("t").replace(days[-1], days[-1].replace(hour=9)))
    plan = ht.Plan([ht.Since("log")], time="t", sources={"log": ht.Source("t")})
    for rows, log in [(whole, broken), (broken, whole)]:
        hitherto.dask.fit(plan, partitioned(rows, 3), sources={"log": partitioned(log, 3)})
        schema = plan._fitted.graph.schema
        assert (schema.is_daily, schema.times["log"].is_date) == (rows is whole, log is whole)


@pytest.mark.parametrize(("size", "kind"), [(7, "parquet"), (45, "csv")])
def test_a_stream_writes_the_label(streamed, size, kind):
    _, log, cutoffs = churn()
    cutoffs, log = cutoffs.drop("y"), log[:150]
    target = ht.Col(ht.Ahead("log", "count", "2h") == 0, name="idle")
    options = {"target": target, "sources": {"log": ht.Source("time")}}
    plan = ht.Plan([ht.Since("log"), ht.Last("idle")], "time", "card", **options)
    expected = plan.fit(cutoffs, sources={"log": log}).table(cutoffs)
    assert set(expected["idle"]) == {0, 1, None}
    assert_same(streamed(plan, cutoffs, size, {"log": log}, kind), expected)
    assert_same(streamed(plan, cutoffs, size), expected)


def test_a_label_from_the_streams_own_later_rows_is_refused(streamed):
    table = payments(40)
    plan = ht.Plan([ht.Lag("x", 1)], "time", "card", target=ht.Ahead("y", "sum", "1d")).fit(table)
    with pytest.raises(ht.PlanError, match=r"cannot make this label.*plan.table"):
        streamed(plan, table, 9)


def shop(users=("a", "b"), day=9):
    orders = pl.DataFrame(
        {"user": [*"cccccccccb"], "t": [dt.date(2024, 1, d) for d in range(1, 11)]}
    )
    rows = pl.DataFrame({"user": [users[0]] * 7 + [users[1]]}).with_columns(
        t=pl.lit(dt.date(2024, 1, 1)) + pl.duration(days=pl.int_range(8) + day - 8)
    )
    sources = {"orders": ht.Source("t"), "users": ht.Source()}
    plan = ht.Plan([ht.Since("orders"), "users.age"], "t", "user", sources=sources)
    return plan, rows, {"orders": orders, "users": pl.DataFrame({"user": ["b"], "age": [3]})}


@pytest.mark.parametrize("large", [True, False])
@pytest.mark.parametrize(
    ("changes", "count"), [({}, 0), ({"users": ("a", "z")}, 2), ({"day": 40}, 1)]
)
def test_warnings_are_those_of_a_batch(in_parts, changes, count, large):
    plan, rows, tables = shop()
    plan.fit(rows, sources=tables)
    rows = shop(**changes)[1]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ht.HithertoWarning)
        plan.transform(rows)
        assert len(caught) == count
        in_parts(plan, rows, 4, tables if large else None)
    starts = [str(each.message)[:25] for each in caught]
    assert starts[count:] == starts[:count]


def test_an_id_in_two_parts_is_refused(in_parts):
    table = pl.DataFrame({"t": range(9), "n": [*range(8), 1], "x": 1.0})
    plan = ht.Plan([ht.Lag("x", 1)], time="t", id="n").fit(table[:0])
    with pytest.raises(ht.ColumnError, match="The input has several rows with n 1"):
        in_parts(plan, table, 4)
    with pytest.raises(ht.ColumnError, match="The input has several rows with n 1"):
        hitherto.dask.fit(plan, partitioned(table, 4))
    plan = ht.Plan([ht.Last("log.x")], time="t", sources={"log": ht.Source("t", id="n")})
    plan.fit(table, sources={"log": table[:8]})
    with pytest.raises(ht.ColumnError, match=r"The source 'log' has several rows with log.n 1"):
        in_parts(plan, table, 4, {"log": table})


def daily(entity, days, x):
    return pl.DataFrame({"e": entity, "t": [dt.date(2024, 1, day) for day in days], "x": x})


@pytest.mark.parametrize("size", [4, 12])
def test_corrected_days_count_once_whatever_another_entity_does(in_parts, size):
    history = pl.concat([daily("a", range(1, 11), 1.0), daily("z", [1, 1, 2], 1.0)])
    table = daily("a", range(7, 27), 2.0)
    plan = ht.Plan([ht.Rolling("x", ["count", "sum"], "3d")], "t", "e", freq="1d")
    found = in_parts(plan.fit(daily("a", range(1, 11), 1.0)), table, size, history=history)
    assert found.rows() == [(3, 4), (3, 5)] + [(3, 6)] * 18


@pytest.mark.parametrize("kind", ["parquet", "csv", "dask"])
@pytest.mark.parametrize(("order", "total"), [(4, 21), (3, 16)])
def test_events_are_told_apart_by_columns_that_no_step_reads(streamed, kind, order, total):
    old = pl.DataFrame({"t": [1, 2, 3], "order": [1, 2, 3], "x": [3, 7, 5]})
    new = pl.DataFrame({"t": [3, 4], "order": [order, 5], "x": [5, 1]})
    plan = ht.Plan([ht.Rolling("x", "sum", "all")], time="t", freq=None)
    hitherto.dask.fit(plan, partitioned(old, 2))
    for options in ({}, {"history": old}):
        if kind == "dask":
            found = hitherto.dask.transform(plan, partitioned(new, 1), **options).compute().iloc
        else:
            found = streamed(plan, new, 1, kind=kind, **options)
        assert found[-1, -1] == total
    hitherto.dask.fit(plan, partitioned(old[:2], 1), history=old)
    assert plan.transform(new)[-1, -1] == total


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_any_overlap_gives_the_batchs_numbers(in_parts, seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "n": range(40),
            "t": np.sort(rng.integers(0, 25, 40)),
            "e": rng.choice(["a", "b", "c"], 40),
            "x": rng.integers(0, 3, 40).astype(float),
        }
    )
    history, rows = (table[part].filter(rng.random(28) < 0.8) for part in (np.s_[:28], np.s_[12:]))
    gaps = pl.when(pl.int_range(pl.len()) % 3 > 0).then("x")
    rows = rows.with_columns(x=gaps)
    if seed % 2:  # With an id, a correction may also move a row.
        rows = rows.with_columns(pl.col("t") + 2, pl.col("x") + 1)
    features = [ht.Lag("x", 2), ht.Rolling("x", "sum", "all"), ht.Lag(ht.Last("log.x"), 1)]
    features += [ht.Rolling("x", "count", "all", by=[])] * (seed > 2)
    options = {"id": "n" if seed % 2 else None, "sources": {"log": ht.Source("t")}}
    plan = ht.Plan(features, "t", "e", freq=None, **options).fit(table, sources={"log": table[:20]})
    found = in_parts(plan, rows, 10, {"log": table[:20]}, history=history)
    assert_same(found, plan.transform(rows, history=history))


@pytest.mark.parametrize("horizon", ["2d", 2])
def test_rows_past_the_last_known_target_are_warned_of_once(in_parts, horizon):
    plan = ht.Plan([ht.Rolling("x", "sum", 3)], "t", "e", "x", horizon).fit(daily("a", [1, 2], 1.0))
    in_parts(plan, daily("a", range(3, 11), [1.0, *[None] * 4, 1.0, None, None]), 2)
    in_parts(plan, daily("a", [2, 3, 4], [None] * 3).cast({"x": float}), 2)
    for known, since in [([1.0], "01-04"), ([None], "01-03")]:
        table = daily("a", range(3, 11), known + [None] * 7).cast({"x": float})
        with pytest.warns(ht.HithertoWarning, match=f"from 2024-{since} on.*01-10") as caught:
            in_parts(plan, table, 3)
        assert len(caught) == 1


def test_with_no_time_input_inside_its_history_needs_an_id(in_parts):
    table = pl.DataFrame({"n": range(6), "y": [1.0, 2, 3, 4, 5, 6]})
    plan = ht.Plan([ht.Lag("y", 1)], target="y").fit(table)
    with pytest.raises(ht.HistoryError, match="also in the history"):
        in_parts(plan, table[2:4], 1, history=table)
    assert in_parts(plan, table[3:], 2, history=table[:3])["y_lag_1"].to_list() == [3, 4, 5]
    plan.set_params(id="n").fit(table)
    assert in_parts(plan, table[2:], 1, history=table[:4])["y_lag_1"].to_list() == [2, 3, 4, 5]


def test_a_stream_far_inside_its_history_is_refused(streamed, monkeypatch):
    monkeypatch.setattr(start, "MAX_OVERLAP_ROWS", 3)
    table = daily("a", range(1, 20), 1.0)
    plan = ht.Plan([ht.Lag("x", 1)], "t", "e").fit(table)
    with pytest.raises(ht.HistoryError, match="Over 4 input rows come before the history ends"):
        streamed(plan, table, 4, history=table[-1:])
