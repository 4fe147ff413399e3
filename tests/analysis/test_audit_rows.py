"""Leaks through which rows exist, and through other tables."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.analysis.audit import edits
from hitherto.analysis.audit.probes import Subject
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from tests.analysis.churn import churn_plan, shop
from tests.sources.reference import world

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(further past|longer pause):hitherto.HithertoWarning"
)

WEEK, ROLES = timedelta(7), {"time": "at", "by": "user"}


@pytest.fixture(scope="module")
def log():
    """Events of four users, in time order."""
    random, n = np.random.default_rng(0), 240
    minutes = np.sort(random.choice(120 * 24 * 60, n, replace=False))
    return pl.DataFrame(
        {
            "event": range(n),
            "user": random.choice([*"abcd"], n),
            "at": [datetime(2024, 1, 1) + timedelta(minutes=int(m)) for m in minutes],
            "amount": random.random(n),
        }
    )


def seen(rows, log, wait, strategy="backward"):
    """For each row, of its user's nearest event `wait` earlier: its count, age and amount."""
    log = log.select("user", "amount", then="at", count=pl.col("at").cum_count().over("user"))
    found = rows.select("user", "at", edge=pl.col("at") - wait).join_asof(
        log,
        left_on="edge",
        right_on="then",
        by="user",
        strategy=strategy,
        allow_exact_matches=False,
        check_sortedness=False,
    )
    return found.select("count", "amount", age=pl.col("at") - pl.col("then"))


def features(df, sources=None):
    """Of the table's own rows, or of a source's."""
    log = df if sources is None else sources["log"]
    kinds = {
        "honest": seen(df, log, WEEK),
        "hasty": seen(df, log, timedelta(0)),
        "next": seen(df, log, timedelta(0), "forward"),
    }
    columns = (part.select(pl.all().name.prefix(f"{kind}_")) for kind, part in kinds.items())
    return df.select("user", "at").hstack([series for part in columns for series in part])


def cutoffs():
    days = pl.datetime_range(date(2024, 1, 20), date(2024, 4, 10), "10d", eager=True)
    return pl.DataFrame({"at": days}).join(pl.DataFrame({"user": [*"abcd"]}), how="cross")


def reasons(found):
    return {name: reason.partition(" (seen")[0] for name, reason in found.reasons.items()}


def through_pandas(df, sources=None):
    """Keeps the index, and takes the time from it too."""
    others = sources and {"log": pl.from_pandas(sources["log"].reset_index())}
    result = features(pl.from_pandas(df.reset_index()), others).to_pandas()
    return result.drop(columns=["user", "at"]).set_index(df.index)


FORMS = {
    "polars": (features, lambda df: df),
    "bare": (lambda df, sources=None: features(df, sources).drop("user", "at"), lambda df: df),
    "sorted": (
        lambda df, sources=None: features(df, sources).sort("user", "at").drop("user", "at"),
        lambda df: df,
    ),
    "pandas": (through_pandas, lambda df: df.to_pandas()),
    "labels": (through_pandas, lambda df: df.to_pandas().rename(index="r{}".format)),
    "indexed": (through_pandas, lambda df: df.to_pandas().set_index(["user", "at"])),
}


@pytest.mark.parametrize("form", FORMS)
def test_leaks_in_the_tables_own_rows(log, form):
    function, convert = FORMS[form]
    found = ht.audit(function, convert(log), **ROLES, horizon="7d")
    assert reasons(found) == {
        "hasty_count": "depends on which rows lie within the horizon of 7d",
        "hasty_amount": "reads values of 'amount' within the horizon of 7d",
        "hasty_age": "depends on which rows lie within the horizon of 7d",
        "next_count": "depends on which rows come later",
        "next_amount": "reads later values of 'amount'",
        "next_age": "depends on which rows come later",
    }
    assert not any("failed" in note for note in found.notes)


def test_rows_that_are_scheduled_may_be_counted(log):
    found = ht.audit(features, log, **ROLES, horizon="7d", known=["at"])
    assert found.leaks == ["hasty_amount", "next_amount"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("horizon", "delay", "within"), [("7d", None, "horizon of 7d"), (None, "7d", "delay of 7d")]
)
def test_leaks_in_a_source(log, form, horizon, delay, within):
    function, convert = FORMS[form]
    sources = {"log": (convert(log), ht.Source("at", delay=delay, id="event"))}
    found = ht.audit(function, convert(cutoffs()), **ROLES, horizon=horizon, sources=sources)
    assert reasons(found) == {
        "hasty_count": f"depends on which rows of 'log' lie within the {within}",
        "hasty_amount": f"reads values of 'log.amount' within the {within}",
        "hasty_age": f"depends on which rows of 'log' lie within the {within}",
        "next_count": "depends on which rows of 'log' come later",
        "next_amount": "reads later values of 'log.amount'",
        "next_age": "depends on which rows of 'log' come later",
    }
    assert found.notes == []


def test_what_a_source_is_decides_what_leaks(log):
    for source, leaks in [(ht.Source("at"), 3), (ht.Source("at", known=True), 0)]:
        found = ht.audit(features, cutoffs()[8:12], **ROLES, sources={"log": (log, source)})
        assert found.leaks == ["next_count", "next_amount", "next_age"][:leaks]


def test_a_date_counts_from_the_end_of_its_day(log):
    def today(df, sources):
        counts = sources["days"].group_by("user", "day").len()
        return df.join(
            counts, left_on=["user", pl.col("at").dt.date()], right_on=["user", "day"], how="left"
        ).select("user", "at", "len")

    days = (log.select("user", day=pl.col("at").dt.date()), ht.Source("day"))
    assert ht.audit(today, log.select("user", "at"), **ROLES, sources={"days": days}).leaks == [
        "len"
    ]


def test_a_leak_that_only_an_added_row_shows(log):
    def returns(df, sources):
        last = sources["log"].group_by("user").agg(last=pl.col("at").max())
        return df.join(last, "user").select("user", "at", returns=pl.col("last") > pl.col("at"))

    gone = log.filter((pl.col("user") != "a") | (pl.col("at") < date(2024, 1, 15)))
    sources = {"log": (gone, ht.Source("at"))}
    assert ht.audit(returns, cutoffs().filter(user="a"), **ROLES, sources=sources).leaks == [
        "returns"
    ]


def test_a_leak_that_only_a_moved_row_shows(log):
    def in_turn(df, sources):
        ordered = sources["log"].filter(pl.col("event") < len(log))["event"].is_sorted()
        return df.with_columns(in_turn=ordered)

    sources = {"log": (log, ht.Source("at", id="event"))}
    assert ht.audit(in_turn, cutoffs(), **ROLES, sources=sources).leaks == ["in_turn"]


def test_added_rows_have_ids_of_their_own(log, flavour):
    frame = Frame(flavour(log.with_columns(code=pl.format("e{}", "event"))))
    table = Subject(frame, Roles.parse("at", "user", None, None, None, None), {}).table
    data = edits.added(table, np.arange(240) >= 200).data()
    assert len(data) == len(set(data["event"])) == len(set(data["code"])) == 248
    assert list(data["at"]) == sorted(data["at"])
    assert list(data.dtypes) == list(frame.data.dtypes)


def test_in_a_series_only_its_gaps_are_unknown():
    def function(df):
        gap, planned = pl.col("day").diff(), pl.col("promo").rolling_sum_by("day", "3d")
        return df.with_columns(gap=gap, planned=planned, lag=pl.col("y").shift(2))

    days = pl.date_range(date(2024, 1, 1), date(2024, 3, 1), eager=True)
    full = pl.DataFrame({"day": days, "promo": np.arange(61) % 3, "y": np.arange(61) % 11})
    roles = {"time": "day", "target": "y", "horizon": "2d", "known": ["promo"]}
    gapped = full.filter(pl.int_range(61) % 9 != 4)
    assert ht.audit(function, full, **roles).leaks == []
    assert ht.audit(function, gapped, **roles).leaks == ["gap"]
    steps = [ht.Since(), ht.Rolling("promo", ["sum", "count"], "3d"), ht.Lag("promo", 1)]
    assert ht.audit(ht.Plan(steps, **roles).fit_transform, gapped).leaks == []


def test_an_honest_plan_on_events_passes(log):
    steps = [
        ht.Since(),
        ht.Rolling("amount", ["count", "sum"], "9d"),
        ht.Ewm("amount", "5d", by=[]),
    ]
    plan = ht.Plan(steps, **ROLES, horizon="7d", known=["amount"], id="event").fit(log[:100])
    for function, rows in [(plan.transform, log[100:]), (plan.table, log)]:
        found = ht.audit(function, rows)
        assert (found.leaks, found.notes) == ([], [])
    hasty = ht.Plan([ht.Since()], **ROLES).fit_transform
    assert ht.audit(hasty, log, **ROLES, horizon="7d").leaks == ["days_since_previous"]


@pytest.mark.parametrize("seed", range(10))
def test_random_plans_over_several_tables_pass(seed):
    case = world(seed)
    found = ht.audit(case.plan.fit_transform, case.rows, sources=case.tables)
    assert (found.leaks, found.notes, found.checked) == ([], [], case.expected.columns)


def test_a_label_is_no_feature():
    rows, tables = shop()
    plan = churn_plan(horizon="7d").fit(rows, sources=tables)
    found = ht.audit(plan.table, rows, sources=tables)
    assert (found.leaks, found.notes) == ([], [])

    def wrapped(df, sources):
        return plan.table(df, sources=sources)

    roles = {"time": "date", "by": "customer"}
    sources = {name: (table, plan.sources[name]) for name, table in tables.items()}
    assert ht.audit(wrapped, rows, **roles, sources=sources).leaks == ["churned"]
    assert ht.audit(wrapped, rows, **roles, target="churned", sources=sources).leaks == []
    assert "'orders' went unchecked" in ht.audit(plan.transform, rows).notes[0]


def test_a_plan_is_left_fitted_on_the_real_tables(log):
    plan = ht.Plan([ht.Last(ht.Scale("log.amount"))], **ROLES, sources={"log": ht.Source("at")})
    before = plan.fit_transform(cutoffs(), sources={"log": log})
    assert ht.audit(plan.fit_transform, cutoffs(), sources={"log": log}).leaks == before.columns
    assert plan.transform(cutoffs()).equals(before)


def test_refusals(log):
    for function, options, message in [
        (features, {}, "audit needs time="),
        (features, ROLES | {"sources": {"log": log}}, r"\(table, ht.Source\(time=...\)\)"),
        (features, ROLES | {"sources": log}, "takes tables by name"),
        (features, ROLES | {"sources": {"log": (log, ht.Source("when"))}}, "no column 'when'"),
        (lambda df: df, ROLES | {"sources": {"log": (log, ht.Source("at"))}}, "sources=tables"),
    ]:
        with pytest.raises(ht.HithertoError, match=message):
            ht.audit(function, cutoffs(), **options)
