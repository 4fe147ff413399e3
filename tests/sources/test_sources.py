"""What a row sees of other tables, by hand."""

import runpy
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import hitherto as ht
from tests.helpers import daily, values
from tests.run.scenarios import assert_same
from tests.sources.reference import world

LOG = daily([1, 5, 10], user=["u"] * 3, amount=[10, 20, 30])
SUM = ht.Rolling("log.amount", "sum", "30d")


def planned(*steps, source=None, **options):
    sources = {"log": source or ht.Source("day")}
    return ht.Plan(list(steps), **{"time": "day", "by": "user", "sources": sources, **options})


def at(*days, **columns):
    return daily(days, user=["u"] * len(days), **columns)


def row(plan, rows, log=LOG):
    return plan.fit_transform(rows, sources={"log": log}).row(0)


def test_that_an_event_exists_obeys_the_horizon():
    plan = planned(ht.Since("log"), ht.Rolling("log", "count", "all"), horizon="7d")
    assert row(plan, at(11)) == (10, 1)


def test_a_rows_own_amount_is_not_the_sources():
    loan = at(14, amount=[5000])
    assert row(planned(SUM), loan) == (60,)
    assert row(planned(SUM, "amount"), loan) == (60, 5000)


def test_a_dates_rows_count_from_the_end_of_the_day(flavour):
    moments = [datetime(2024, 1, 10, 9), datetime(2024, 1, 11)]
    rows = flavour(pl.DataFrame({"day": moments, "user": "u"}))
    assert values(planned(SUM).fit_transform(rows, sources={"log": flavour(LOG)})) == [30, 60]


def test_a_plan_fitted_on_days_does_not_see_the_rest_of_a_later_rows_day():
    plan = planned(SUM).fit(at(8), sources={"log": LOG})
    noon = pl.DataFrame({"day": [datetime(2024, 1, 10, 12)], "user": "u"})
    assert values(plan.transform(noon)) == [30]


def test_times_in_zones():
    def zoned(hours, zone):
        times = pl.Series([datetime(2024, 1, 9, hour) for hour in hours])
        return pl.DataFrame({"day": times.dt.replace_time_zone(zone), "user": "u", "amount": 1})

    assert row(planned(SUM), zoned([12], "Europe/Berlin"), zoned([10, 11, 12], "UTC")) == (1,)
    assert row(planned(SUM), at(10), zoned([22, 23], "America/New_York")) == (2,)
    assert row(planned(SUM), zoned([1], "Asia/Tokyo")) == (30,)
    with pytest.raises(ht.ColumnError, match=r"no time zone.*Convert"):
        row(planned(SUM), zoned([12], "UTC"), zoned([10], None))


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (ht.Lag("log.amount", 1), 20),
        (ht.Lag("log.amount", "5d"), 20),
        (ht.Change("log.amount", 1), 10),
        (ht.Rolling("log.gap", "max", "all"), 4),
        (ht.Last("log.amount", within="5d"), 20),
        (ht.Last("log.amount", within="4d"), None),
    ],
    ids=str,
)
def test_a_row_reads_strictly_earlier_events(step, expected):
    source = ht.Source("day", columns={"gap": ht.Since()})
    assert row(planned(step, source=source), at(10)) == (expected,)


def test_a_row_lag_counts_back_from_what_is_known():
    assert row(planned(ht.Lag("log.amount", [1, 2]), horizon="3d"), at(11)) == (20, 10)


def test_a_known_source_is_not_delayed_and_can_be_read_ahead():
    steps = SUM, ht.Ahead("log.amount", "sum", "5d"), ht.Until("log"), ht.Lag("log.amount", 0)
    plan = planned(*steps, source=ht.Source("day", known=True), horizon="7d")
    assert row(plan, at(5)) == (30, 20, 0, 20)
    assert row(plan, at(6)) == (30, 30, 4, 20)


def test_keys_come_through_a_chain_of_lookups():
    sources = {
        "weather": ht.Source("day", on={"cities.station": "site"}),
        "cities": ht.Source(on="city", of="users"),
        "users": ht.Source(),
    }
    tables = {
        "users": pl.DataFrame({"user": ["u", "v"], "city": ["Bonn", "Kiel"]}),
        "cities": pl.DataFrame({"city": ["Kiel", "Bonn"], "station": [2**60 + 1, 2**60]}),
        "weather": daily([1, 1], site=[2**60, 2**60 + 1], temp=[5, 9]),
    }
    plan = ht.Plan([ht.Last("weather.temp"), "users.city"], "day", "user", sources=sources)
    found = clone(plan).fit_transform(daily([2] * 3, user=["v", "w", "u"]), sources=tables)
    assert found.rows() == [(9, "Kiel"), (None, None), (5, "Bonn")]


def test_a_lookup_is_no_better_known_than_its_key():
    plan = ht.Plan(["names.name"], target="code", sources={"names": ht.Source(on="code")})
    with pytest.raises(ht.LeakError, match="'code' is the target"):
        plan._resolve()


def test_tables_given_to_fit_serve_until_others_are(tmp_path):
    frame = LOG.with_columns(pl.col("amount") * 1.0).to_pandas()
    plan = planned(SUM).fit(at(6), sources={"log": frame})
    frame.loc[:, "amount"] = 0.0
    LOG[:2].write_csv(tmp_path / "log.csv")
    assert values(plan.transform(at(7), sources={"log": tmp_path / "log.csv"})) == [30]
    assert values(plan.transform(at(11))) == [60]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.filterwarnings("ignore:.*further past:hitherto.HithertoWarning")
def test_unrelated_columns_features_and_entities_change_nothing(seed):
    case = world(seed)
    plan = clone(case.plan).set_params(features=[*case.plan.features, "shop", ht.Since()])

    def widened(table):
        others = table[:20].with_columns(user=pl.lit("z")) if "placed" in table else table[:0]
        return pl.concat([table, others]).with_columns(unused=1, amount2=2)

    strangers = case.rows[:9].with_columns(user=pl.lit("y"), row=pl.col("row") + 1000)
    rows = pl.concat([case.rows, strangers, strangers.with_columns(pl.col("row") * 2)])
    found = plan.fit_transform(
        rows.with_columns(amount=7), sources={n: widened(t) for n, t in case.tables.items()}
    )
    # A step with keys of its own may read other entities' orders.
    steps = dict(zip(case.expected.columns, case.plan.features, strict=True))
    names = [name for name, step in steps.items() if "by=['shop']" not in repr(step)]
    names = [name for name in names if "by=[]" not in repr(steps[name])]
    assert_same(found[: len(case.rows)].select(names), case.expected.select(names))


def test_keys_that_match_nothing_get_a_warning():
    with pytest.warns(ht.HithertoWarning, match=r"user '1'.*source 'log'.*user '001'"):
        row(planned(SUM), daily([11], user=["1"]), LOG.with_columns(user=pl.lit("001")))


def test_rows_long_past_a_sources_end_get_a_warning():
    with pytest.warns(ht.HithertoWarning, match="'log' ends at 2024-01-10.*run to 2025-05-24"):
        assert row(planned(SUM), at(510)) == (0,)


@pytest.mark.parametrize(
    ("source", "tables", "message"),
    [
        (None, {}, r"source 'log', but was not given its table"),
        (None, {"logs": LOG}, "no source 'logs'. Did you mean 'log'"),
        (None, {"log": LOG.drop("user")}, "The source 'log' has no column 'user'"),
        (None, {"log": LOG.drop("day")}, "The source 'log' has no column 'day'"),
        (None, {"log": LOG.drop("amount")}, "The source 'log' has no column 'amount'"),
        (None, {"log": LOG.with_columns(user=7)}, "'log'.*'user' holds text, such as 'u'.*7"),
        (None, {"log": LOG.with_columns(day=1)}, "source 'log'"),
        (ht.Source("day", id="user"), {"log": LOG}, "'log' has several rows with log.user 'u'"),
    ],
)
def test_a_bad_table_is_refused_and_changes_nothing(source, tables, message):
    plan = planned(SUM).fit(at(11), sources={"log": LOG})
    plan.sources = {"log": source or ht.Source("day")}
    with pytest.raises(ht.HithertoError, match=message):
        plan.fit(at(11), sources=tables)
    assert values(plan.transform(at(11))) == [60]


def test_a_repeated_lookup_key_is_refused():
    with pytest.raises(ht.ColumnError, match=r"'log' has no time.*several with user 'u'"):
        row(planned("log.amount", source=ht.Source()), at(1))


def test_a_column_with_a_sources_name_is_refused():
    with pytest.raises(ht.ColumnError, match=r"column 'log\.amount', which is also"):
        row(planned(SUM), at(11).with_columns(pl.lit(1).alias("log.amount")))


@pytest.mark.parametrize(
    ("step", "options", "message"),
    [
        ("log.amount", {}, r"history step, as in Last\('log.amount'\)"),
        (ht.Rolling(ht.Col("log.amount") * "x", "sum", 2), {}, "reads one table"),
        (ht.Ahead("log", "count", "7d"), {}, "later rows of 'log'.*target=.*known=True"),
        (ht.Until("log"), {}, "later rows of 'log'"),
        (ht.Ahead("x", "sum", "7d"), {"known": ["x"]}, "later rows of the plan's own table"),
        (ht.Lag("log.amount", 0), {}, "known only after their time"),
        (ht.Fill("log.amount", how="last"), {"horizon": "1d"}, "Use Last"),
        (SUM, {"horizon": 2}, "Give it in clock time"),
        (SUM, {"time": None}, "The plan has no time"),
        (SUM, {"delay": {"log.amount": "never"}}, "never at hand"),
    ],
    ids=str,
)
def test_a_plan_that_is_wrong_is_refused_before_any_data(step, options, message):
    with pytest.raises(ht.PlanError, match=message):
        planned(step, **options)._resolve()


def test_a_log_is_no_history():
    labels = at(11, churned=[1])
    for step in (ht.Rolling("amount", "sum", "30d"), ht.Since()):
        with pytest.raises(ht.ColumnError, match="sources="):
            ht.Plan([step], "day", "user", "churned").fit(labels, history=LOG)
    plan = ht.Plan([ht.Rolling("amount", "sum", "30d")], "day", "user").fit(LOG)
    with pytest.raises(ht.ColumnError, match="sources="):
        plan.transform(labels, history=LOG)


def test_a_label_is_missing_where_its_window_passes_the_end(flavour):
    plan = planned(SUM, target=ht.Col(ht.Ahead("log", "count", "4d") == 0, name="churned"))
    rows = flavour(at(1, 6, 7, 8))
    table = plan.fit(rows, sources={"log": flavour(LOG)}).table(rows)
    assert list(table.columns) == ["day", "user", "churned", "log.amount_sum_30d"]
    assert values(table[["churned"]]) == [0, 1, 0, None]


def test_a_labels_past_is_delayed_by_its_window(tmp_path):
    label = ht.Ahead("log.amount", "sum", "4d", name="spend")
    plan = planned(ht.Last("spend"), target=label, source=ht.Source("day", delay="1d"))
    plan.fit(at(1, 2, 5), sources={"log": LOG}).save(tmp_path / "plan.json", history=True)
    assert values(ht.load(tmp_path / "plan.json").transform(at(6, 7))) == [10, 20]
    with pytest.raises(ht.LeakError, match="known only 5d later"):
        plan.set_params(features=[ht.Lag("spend", "4d")])._resolve()


def test_a_label_from_the_plans_own_table():
    months = pl.DataFrame(
        {"day": [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 31), date(2024, 4, 30)]}
    )
    months = months.with_columns(x=pl.Series([1, 2, 4, 8]))
    plan = ht.Plan([ht.Rolling("x", "sum", "all")], "day", target=ht.Ahead("x", "sum", "2mo"))
    assert plan.fit(months).table(months).drop("day").rows() == [(3, 0), (6, 1), (12, 3), (None, 7)]


def test_the_time_until_an_event_is_a_label_that_no_feature_reads():
    plan = planned(SUM, target=ht.Until("log", name="wait"))
    assert plan.fit(at(2), sources={"log": LOG}).table(at(2, 11))["wait"].to_list() == [3, None]
    with pytest.raises(ht.LeakError, match="never at hand"):
        plan.set_params(features=[ht.Last("wait")])._resolve()


def test_formula_one_reaches_the_figures_of_features_made_by_hand(data):
    score = runpy.run_path(str(Path(__file__).parents[2] / "examples/formula_one.py"))["score"]
    found = [score(data / "f1", task) for task in ("dnf", "top3", "position")]
    assert np.greater(found[:2], [0.819, 0.906]).all()
    assert found[2] < 2.72


def test_a_label_made_of_a_lookup_is_no_feature():
    users = pl.DataFrame({"user": ["u"], "left": [1], "age": [30]})
    plan = planned(ht.Columns("log.*"), source=ht.Source(), target=ht.Col("log.left") > 0)
    assert row(plan, at(2), users) == (30,)
    with pytest.raises(ht.LeakError, match="The label is made from it"):
        plan.set_params(features=[ht.Lag("log.age", 1), "log.left"])._resolve()


def test_columns_skip_what_a_label_is_made_of_and_work_in_a_source():
    source = ht.Source("day", columns={"size": ht.Norm(ht.Columns(kind="number"))})
    plan = planned(ht.Columns("?"), ht.Last("log.size"), source=source, target=ht.Col("y") > 3)
    assert row(plan, at(7, x=[1], y=[5])) == (1, 20)


def test_each_series_ends_its_own_labels():
    table = daily([*range(1, 6), *range(1, 9)], user=[*"aaaaa", *"bbbbbbbb"], x=[1] * 13)
    plan = ht.Plan([ht.Lag("x", 1)], "day", "user", ht.Ahead("x", "sum", "3d")).fit(table)
    assert plan.table(table)["target"].to_list()[:5] == [3, 3, 3, None, None]
    assert plan.table(table[[0, 2, 3]], history=table)["target"].to_list() == [3, 3, None]


def test_the_next_rows_that_match_may_lie_any_way_ahead():
    plan = ht.Plan([ht.Lag("target", 2)], "day", target=ht.Ahead("x", "sum", 2, where="f"))
    with pytest.raises(ht.LeakError, match="never at hand"):
        plan._resolve()


def test_minutes_on_a_source_of_dates_get_a_warning():
    with pytest.warns(ht.HithertoWarning, match="Months are written 'mo'"):
        row(planned(ht.Rolling("log", "count", "3m")), at(6))


def test_a_sources_rows_are_delayed_by_the_source():
    with pytest.raises(ht.PlanError, match="give its Source a delay="):
        planned(SUM, delay={"log.day": "5d"})._resolve()


def test_months_go_from_end_to_end_in_a_source_of_month_ends(tmp_path):
    ends = [date(2024, month + 1, 1) - timedelta(1) for month in range(1, 12)]
    log = pl.DataFrame({"day": ends, "user": "u", "amount": 1})
    source = ht.Source("day", columns={"sum": ht.Rolling("amount", "sum", "3mo")})
    steps = ht.Rolling("log.amount", "sum", "3mo"), ht.Lag(["log.amount", "log.sum"], "1mo")
    rows = log.drop("amount")[[3, 5, 5, 8]]
    plan = planned(*steps, source=source, horizon="1mo")
    assert plan.fit_transform(rows, sources={"log": log}).rows() == [(3, 1, 3)] * 4
    plan.save(tmp_path / "plan.json", history=True)
    live = ht.Live(ht.load(tmp_path / "plan.json"))
    assert list(live.features({"day": ends[10], "user": "u"}).values()) == [3, 1, 3]
    # 31 March is not yet a month old in the middle of April.
    assert plan.transform(at(106)).row(0)[0] == 2


def test_a_day_ends_on_its_own_clock():
    def zoned(table, zone):
        return table.with_columns(pl.col("day").cast(pl.Datetime).dt.replace_time_zone(zone))

    tokyo, los_angeles = zoned(at(11, 12), "Asia/Tokyo"), zoned(LOG, "America/Los_Angeles")
    assert values(planned(SUM).fit_transform(tokyo, sources={"log": los_angeles})) == [30, 60]


def test_the_previous_cutoff_is_read_under_a_horizon():
    plan = planned(ht.Lag(SUM, 1), horizon="1d")
    assert values(plan.fit_transform(at(2, 7, 14), sources={"log": LOG})) == [None, 10, 30]


def test_a_steps_own_keys_and_a_schedule_that_ends_too_soon_get_warnings():
    with pytest.warns(ht.HithertoWarning, match="No row's key, such as shop '1'"):
        row(
            planned(ht.Last("log.amount", by="shop")),
            at(6, shop=["1"]),
            LOG.with_columns(shop=pl.lit("01")),
        )
    with pytest.warns(ht.HithertoWarning, match="look ahead to 2024-02-05"):
        row(planned(ht.Ahead("log", "count", "30d"), source=ht.Source("day", known=True)), at(6))


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_dates_read_a_zoned_source_over_the_hour_that_repeats():
    times = pl.Series([datetime(2024, 10, 27, 0, 50), datetime(2024, 10, 27, 1, 10)])
    local = times.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    log = pl.DataFrame({"at": local, "amount": [1, 2]})
    plan = ht.Plan([SUM, ht.Last("log.amount")], time="day", sources={"log": ht.Source("at")})
    rows = pl.DataFrame({"day": [date(2024, 10, 27), date(2024, 10, 28)]})
    assert plan.fit_transform(rows[:1], sources={"log": log}).rows() == [(0, None)]
    with pytest.warns(ht.HithertoWarning, match="further past its end"):
        assert plan.transform(rows[1:]).rows() == [(3, 2)]


def test_a_computed_column_that_reads_ahead_is_refused_by_its_sources_name():
    sources = {"log": ht.Source("time", columns={"wait": ht.Until("amount")})}
    plan = ht.Plan([ht.Last("log.wait")], time="time", sources=sources)
    with pytest.raises(ht.LeakError, match="later rows of 'log' are not known"):
        plan.fit(LOG, sources={"log": LOG})
