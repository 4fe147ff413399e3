"""Random plans over several tables, and their features worked out row by row.

Every kind of run is compared with `World.expected`.
"""

import datetime as dt
import random
from dataclasses import dataclass
from statistics import mean, median

import polars as pl

import hitherto as ht

START = dt.datetime(2024, 3, 1)
HOURS = {None: 0, "6h": 6, "1d": 24, "2d": 48, "5d": 120}
STATISTICS = {"count": len, "sum": sum, "mean": mean, "max": max, "median": median}


@dataclass
class World:
    plan: ht.Plan
    rows: pl.DataFrame
    tables: dict[str, pl.DataFrame]
    expected: pl.DataFrame


def hours(span):
    return dt.timedelta(hours=HOURS[span])


def world(seed, in_order=False):
    """With `in_order`, the plan's rows and the orders are sorted by time."""
    rng = random.Random(seed)
    horizon, delay = rng.choice([None, None, "6h", "1d"]), rng.choice([None, None, "6h", "2d"])
    known, daily_orders, daily_rows = (rng.random() < 0.3 for _ in range(3))

    def moment(daily):
        time = START + dt.timedelta(hours=6 * rng.randrange(60))
        return time.replace(hour=0) if daily else time

    orders = [
        {
            "placed": moment(daily_orders),
            "user": rng.choice("abc"),
            "shop": rng.choice([1, 2]),
            "product": rng.choice([10, 20, 30, 99]),
            "amount": rng.choice([None, *range(1, 9)]),
        }
        for _ in range(70)
    ]
    rows = [
        {"time": moment(daily_rows), "user": rng.choice("abcd"), "shop": rng.choice([1, 2, 3])}
        for _ in range(40)
    ]
    if in_order:
        orders.sort(key=lambda order: order["placed"])
        rows.sort(key=lambda row: row["time"])
    kinds, ages = {10: "food", 20: "food", 30: "toys"}, {"a": 30, "b": 41, "d": 52}
    timeline = sorted(orders, key=lambda order: order["placed"])
    last = {}
    for order in timeline:
        before = last.get(order["user"])
        order["gap"] = before and (order["placed"] - before) / dt.timedelta(days=1)
        order["food"] = kinds.get(order["product"]) == "food"
        last[order["user"]] = order["placed"]

    wait = hours(delay) + hours(None if known else horizon)
    day_end = dt.timedelta(days=daily_orders and not daily_rows and not known)
    # Whether a row sees only what lies strictly before its edge.
    is_open = not (wait or known or day_end)

    def seen(row, over=None, by=("user",), food=False, closed=False):
        """The orders that a row may read, oldest first."""
        edge, found = row["time"] - wait, []
        for order in timeline:
            stamp = order["placed"] + day_end
            inside = stamp < edge if is_open else stamp <= edge
            if over is not None:
                start = edge - hours(over)
                inside &= stamp >= start if is_open or closed else stamp > start
            if inside and all(order[key] == row[key] for key in by) and (order["food"] or not food):
                found.append(order)
        return found

    def present(found, column="amount"):
        return [order[column] for order in found if order[column] is not None]

    def statistic(name, values):
        return STATISTICS[name](values) if values or name in ("count", "sum") else None

    def choice():
        """A step, and how to work out one row of it."""
        view, options = {}, {}
        if rng.random() < 0.3:
            view["by"] = options["by"] = rng.choice([["shop"], ["user", "shop"], []])
        if rng.random() < 0.4:
            view["food"], options["where"] = True, ht.Col("products.kind") == "food"
        name, over = rng.choice(list(STATISTICS)), rng.choice(["1d", "2d", "5d", None])
        count, column = rng.randint(1, 3), rng.choice(["amount", "gap"])
        x = f"orders.{column}"

        def last_rows(row):
            found = seen(row, **view)[-count:]
            return statistic(name, present(found, column)) if len(found) == count else None

        def since(row):
            found = seen(row, **view)
            age = found and row["time"] - found[-1]["placed"] - day_end
            return age / dt.timedelta(days=1) if found else None

        return rng.choice(
            [
                (
                    ht.Rolling(x, name, over or "all", **options),
                    lambda row: statistic(name, present(seen(row, over, **view), column)),
                ),
                (
                    ht.Rolling("orders", "count", over or "all", **options),
                    lambda row: len(seen(row, over, **view)),
                ),
                (
                    ht.Last(x, over, **options),
                    lambda row: [None, *present(seen(row, over, closed=True, **view), column)][-1],
                ),
                (ht.Rolling(x, name, count, **options), last_rows),
                (ht.Since("orders", **options), since),
            ]
        )

    steps, rules = zip(*(choice() for _ in range(5)), strict=True)
    expected = {f"f{k}": [rule(row) for row in rows] for k, rule in enumerate(rules)}
    features = [ht.Col(step, name=name) for step, name in zip(steps, expected, strict=True)]
    expected["users.age"] = [ages.get(row["user"]) for row in rows]
    features.append("users.age")
    if rng.random() < 0.5:
        earlier, expected["previous"] = {}, [None] * len(rows)
        for place in sorted(range(len(rows)), key=lambda place: rows[place]["time"]):
            expected["previous"][place] = earlier.get(rows[place]["user"])
            earlier[rows[place]["user"]] = expected["f0"][place]
        features.append(ht.Lag(steps[0], 1, name="previous"))

    plan = ht.Plan(
        features,
        time="time",
        by="user",
        horizon=horizon,
        known=["time", "shop"],
        id="row",
        sources={
            "orders": ht.Source("placed", delay=delay, known=known, columns={"gap": ht.Since()}),
            "products": ht.Source(on="product", of="orders"),
            "users": ht.Source(),
        },
    )
    log = pl.DataFrame(orders, infer_schema_length=None).drop("gap", "food")
    table = pl.DataFrame(rows).with_row_index("row")
    tables = {
        "orders": log.cast({"placed": pl.Date}) if daily_orders else log,
        "products": pl.DataFrame({"product": list(kinds), "kind": list(kinds.values())}),
        "users": pl.DataFrame({"user": list(ages), "age": list(ages.values())}),
    }
    table = table.cast({"time": pl.Date}) if daily_rows else table
    answers = pl.DataFrame(expected, dict.fromkeys(expected, pl.Float64), strict=False)
    return World(plan, table, tables, answers)
