"""Writes a store for all later releases to open: `python -m tests.run.make_store_fixture`.

Run it after raising the store's version. Fixtures are only ever added, never rewritten.
"""

from pathlib import Path

import polars as pl

import hitherto as ht
from hitherto.run.live.store import VERSION
from tests.run.scenarios import payments


def main():
    (folder := Path(__file__).with_name("live_fixtures") / f"store-{VERSION}").mkdir()
    rows, log = payments(80).with_row_index("order"), payments(80, seed=1)
    tables = {"log": log, "cards": pl.DataFrame({"card": ["ann"], "tier": ["gold"]})}
    features = [
        ht.Ewm("x", 3),
        ht.Lag("kind", 1),
        ht.Rolling("y", "sum", "all", by="shop"),
        ht.Rolling("log.x", "sum", "5h"),
        "cards.tier",
    ]
    sources = {"log": ht.Source("time"), "cards": ht.Source()}
    plan = ht.Plan(features, time="time", by="card", target="y", id="order", sources=sources)
    plan.fit(rows[:50], sources=tables).save(folder / "plan.json")
    with ht.Live(plan, store=folder / "state.db") as live:
        for row in rows[50:60].to_dicts():
            live.observe(row | {"y": None})
            live.update({"order": row["order"], "y": row["y"]})
    # The first of these is in the store already.
    rows[59:].write_parquet(folder / "input.parquet", statistics=False)
    plan.transform(rows[50:])[9:].write_parquet(folder / "expected.parquet", statistics=False)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
