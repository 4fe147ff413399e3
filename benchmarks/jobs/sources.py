"""Features at cutoffs from a log of events, beside DuckDB's range join and Polars' as-of join."""

from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, same_numbers

STATS = ["count", "sum", "mean", "max"]
DAYS = [7, 30, 90]
KINDS = ["food", "toys", "books", "tools"]
START, DAY = np.datetime64("2022-01-01", "us"), np.timedelta64(1, "D")
IS_FOOD = ht.Col("log.kind") == "food"


def tables(events=4_000_000, entities=50_000, cutoffs=1_000_000, text=False, dated=True):
    """Two years of events and their cutoffs, both in time order with the entities interleaved.

    `dated` cutoffs are every entity at some evenly spaced dates; others have a time each.
    """
    rng = np.random.default_rng(0)

    def times(n):
        return START + np.sort(rng.integers(0, 730 * 86_400_000_000, n)).astype("m8[us]")

    log = pl.DataFrame(
        {
            "id": rng.integers(0, entities, events),
            "at": times(events),
            "amount": rng.gamma(2, 10, events),
            "kind": pl.Series(KINDS).gather(rng.integers(0, len(KINDS), events)),
        }
    )
    if dated:
        dates = START + np.linspace(100, 720, cutoffs // entities).astype(int) * DAY
        rows = {"id": np.tile(np.arange(entities), len(dates)), "t": dates.repeat(entities)}
    else:
        rows = {"id": rng.integers(0, entities, cutoffs), "t": times(cutoffs)}
    keys = pl.format("user-{}", "id").alias("id") if text else "id"
    return log.with_columns(keys), pl.DataFrame(rows).with_columns(keys)


def at_cutoffs(steps, log, rows):
    plan = ht.Plan(steps, time="t", by="id", sources={"log": ht.Source(time="at")})
    return lambda: plan.fit_transform(rows, sources={"log": log})


def rolling(x="log.amount", days=DAYS, where=None):
    return [ht.Rolling(x, STATS, [f"{length}d" for length in days], where=where)]


def range_join(log, rows, condition="true"):
    import duckdb

    def aggregate(stat, days):
        found = f'{stat}(amount) FILTER ("at" >= t - INTERVAL {days} DAY)'
        return f"coalesce({found}, 0)" if stat == "sum" else found

    query = f"""
        SELECT {", ".join(aggregate(stat, days) for stat in STATS for days in DAYS)}
        FROM asked LEFT JOIN (FROM log WHERE {condition}) AS events ON asked.id = events.id
            AND "at" < t AND "at" >= t - INTERVAL {max(DAYS)} DAY
        GROUP BY place ORDER BY place
    """
    database = duckdb.connect()
    database.register("log", log.to_arrow())
    database.register("asked", rows.with_row_index("place").to_arrow())
    return lambda: database.sql(query).pl()


def windows(filtered=False, **shape):
    log, rows = tables(**shape)
    ours = at_cutoffs(rolling(where=IS_FOOD if filtered else None), log, rows)
    peer = range_join(log, rows, "kind = 'food'" if filtered else "true")
    return Race(ours, {"DuckDB": peer}, same_numbers, runs=3)


def last_value(**shape):
    log, rows = tables(**shape)
    join = partial(
        rows.join_asof,
        log.select("id", "at", "amount"),
        left_on="t",
        right_on="at",
        by="id",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    peers = {"Polars join_asof": lambda: join().select("amount")}
    return Race(at_cutoffs([ht.Last("log.amount")], log, rows), peers, same_numbers)


SHAPES = {
    "": {},
    ", a time for each cutoff": {"dated": False},
    ", text keys": {"text": True},
    ", 500 entities": {"entities": 500, "cutoffs": 200_000},
    ", 1M entities": {"entities": 1_000_000, "dated": False},
    ", 400,000 events": {"events": 400_000, "entities": 5000, "cutoffs": 100_000},
}
for label, shape in SHAPES.items():
    if "500 entities" not in label:  # The range join would make 200M pairs.
        job(f"Windows at cutoffs{label}", goal=10)(partial(windows, **shape))
    job(f"Point-in-time join{label}", goal=2)(partial(last_value, **shape))
job("Filtered windows at cutoffs", goal=1)(partial(windows, filtered=True))


def beside_by_hand(x, prepare):
    log, rows = tables()
    peers = {"Hitherto, after Polars": lambda: at_cutoffs(rolling(x), prepare(log), rows)()}
    return Race(at_cutoffs(rolling(where=IS_FOOD), log, rows), peers, same_numbers)


@job("By hand: where=, beside a column of the matching values", goal=1 / 1.1)
def beside_a_column():
    food = pl.when(pl.col("kind") == "food").then("amount")
    return beside_by_hand("log.food", lambda log: log.with_columns(food=food))


@job("By hand: where=, beside a log of the matching rows", goal=1 / 1.1)
def beside_a_log():
    return beside_by_hand("log.amount", lambda log: log.filter(kind="food"))


@job("By hand: Columns", goal=1 / 1.1)
def selector():
    rng, names = np.random.default_rng(0), [f"s{place}" for place in range(21)]
    frame = pl.DataFrame(rng.normal(size=(500_000, len(names))), names).with_columns(
        id=pl.int_range(pl.len()) // 250, t=pl.int_range(pl.len()) % 250
    )

    def run(x):
        plan = ht.Plan([ht.Rolling(x, ["mean", "std"], 30)], time="t", by="id")
        return lambda: plan.fit_transform(frame)

    return Race(run(ht.Columns("s*")), {"the columns listed": run(names)}, same_numbers)
