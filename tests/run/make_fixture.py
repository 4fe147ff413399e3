"""Saves plans of every step, for all later releases to open: `python -m tests.run.make_fixture`.

Run it after adding a step or changing the format. Fixtures are only ever added, never rewritten.
"""

from pathlib import Path

import polars as pl

import hitherto as ht
from hitherto.graph.node import descend
from hitherto.testing import sample_table
from tests.contract.examples import all_examples
from tests.run.scenarios import churn, payments, plan_of

FIXTURES = Path(__file__).with_name("fixtures")


def fixtures():
    """Oldest first."""
    return sorted(FIXTURES.glob("[0-9]*"), key=lambda folder: int(folder.name))


def is_built_in(step):
    nodes = descend(ht.Plan([step], time="time").resolve().outputs)
    return all(type(node.step).__module__.startswith("hitherto.") for node in nodes)


def cases():
    """Fitted plans by name, each with the rows that follow its own."""
    steps = filter(is_built_in, all_examples())
    features = [ht.Col(step, name=f"f{place}") for place, step in enumerate(steps)]
    table = sample_table()
    yield "every-step", ht.Plan(features, time="time", by="entity").fit(table[:120]), table[120:]
    table = payments(140).cast({"x": pl.Float32})
    for name in ("clock horizon", "integer time", "nested"):
        plan = plan_of(name).fit(table[:120])
        plan.reading = {"missing": {"x": ["-200"]}, "date_format": {"time": "%d/%m/%Y %H:%M"}}
        yield name.replace(" ", "-"), plan, table[120:]
    plan, _, cutoffs = churn()
    yield "cutoffs", plan, cutoffs[30:]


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
