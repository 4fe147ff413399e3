"""Saves plans of every step, for all later releases to open: `python -m tests.run.make_fixture`.

Run it after adding a step or changing the format. Fixtures are only ever added, never rewritten.
"""

from datetime import date
from pathlib import Path

import polars as pl

import hitherto as ht
from hitherto.testing import sample_table
from tests.contract.examples import all_examples
from tests.run.scenarios import churn, payments, plan_of
from tests.sources.reference import world

FIXTURES = Path(__file__).with_name("fixtures")
SCHEDULE = {"schedule": ht.Source("time", known=True)}


def fixtures():
    """Oldest first."""
    return sorted(FIXTURES.glob("[0-9]*"), key=lambda folder: int(folder.name))


def is_built_in(step):
    nodes = ht.Plan([step], time="time", sources=SCHEDULE)._resolve().nodes
    return all(type(node.step).__module__.startswith("hitherto.") for node in nodes)


def cases():
    """Fitted plans by name, each with the rows that follow its own."""
    steps = filter(is_built_in, all_examples())
    features = [ht.Col(step, name=f"f{place}") for place, step in enumerate(steps)]
    table = sample_table()
    plan = ht.Plan(features, time="time", by="entity", sources=SCHEDULE)
    yield "every-step", plan.fit(table[:140], sources={"schedule": table[::2]}), table[140:]
    table = payments(140).cast({"x": pl.Float32})
    for name in ("clock horizon", "integer time", "nested"):
        plan = plan_of(name).fit(table[:120])
        plan.reading = {"missing": {"x": ["-200"]}, "date_format": {"time": "%d/%m/%Y %H:%M"}}
        yield name.replace(" ", "-"), plan, table[120:]
    plan, _, cutoffs = churn()
    yield "cutoffs", plan, cutoffs[30:]
    case = world(3, in_order=True)
    label = ht.Col(ht.Ahead("orders", "count", "2d") == 0, name="gone")
    plan = case.plan.set_params(target=label).fit(case.rows[:30], sources=case.tables)
    yield "sources", plan, case.rows[30:]
    ends = pl.date_range(date(2023, 1, 1), date(2024, 6, 1), "1mo", eager=True).dt.month_end()
    table = pl.DataFrame({"month": ends, "y": range(1, 19)})
    steps = [ht.Lag("y", "1mo"), ht.Rolling("y", "sum", "1q"), ht.Lag("index.y", "1mo")]
    sources, response = {"index": ht.Source("month")}, ht.Log("y")
    plan = ht.Plan(steps, "month", target="y", horizon="1mo", sources=sources, response=response)
    yield "month-ends", plan.fit(table[:12], sources={"index": table}), table[12:]
    table = pl.DataFrame({"t": [0.25 * row for row in range(20)], "x": range(20)})
    plan = ht.Plan([ht.Rolling("x", "mean", "1.5s")], time="t", unit="s")
    yield "elapsed", plan.fit(table[:12]), table[12:]


def main():
    release = FIXTURES / str(len(fixtures()) + 1)
    for name, plan, later in cases():
        (folder := release / name).mkdir(parents=True)
        plan.save(folder / "plan.json", history=True)
        ht.Live(plan).save(folder / "live.json")
        later.write_parquet(folder / "input.parquet")
        plan.transform(later).write_parquet(folder / "expected.parquet", statistics=False)
    print(f"Wrote {release}")


if __name__ == "__main__":
    main()
