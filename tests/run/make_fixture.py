"""Saves a plan of every step, for all later releases to open: `python -m tests.run.make_fixture`.

Run it after adding a step or changing the format. Fixtures are only ever added, never rewritten.
"""

from pathlib import Path

import hitherto as ht
from hitherto.engine.node import descend
from hitherto.testing import sample_table
from tests.contract.examples import all_examples

FIXTURES = Path(__file__).with_name("fixtures")


def fixtures():
    """Oldest first."""
    return sorted(FIXTURES.glob("[0-9]*"), key=lambda folder: int(folder.name))


def is_built_in(step):
    nodes = descend(ht.Plan([step], time="time").resolve().outputs)
    return all(type(node.step).__module__.startswith("hitherto.") for node in nodes)


def main():
    steps = filter(is_built_in, all_examples())
    features = [ht.Col(step, name=f"f{place}") for place, step in enumerate(steps)]
    table = sample_table()
    plan, later = ht.Plan(features, time="time", by="entity").fit(table[:120]), table[120:]
    expected = plan.transform(later)
    folder = FIXTURES / str(len(fixtures()) + 1)
    folder.mkdir(parents=True)
    plan.save(folder / "plan.json", history=True)
    ht.Live(plan).save(folder / "live.json")
    later.write_parquet(folder / "input.parquet")
    expected.write_parquet(folder / "expected.parquet", statistics=False)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
