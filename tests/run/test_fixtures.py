import polars as pl
import pytest

import hitherto as ht
from hitherto.io.plan_text import step_classes
from tests.run.make_fixture import fixtures
from tests.run.scenarios import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")

CASES = [folder for release in fixtures() for folder in sorted(release.iterdir())]


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: f"{folder.parent.name} {folder.name}")
def test_plans_saved_by_earlier_releases_give_the_same_numbers(folder):
    table, expected = (pl.read_parquet(folder / f"{n}.parquet") for n in ("input", "expected"))
    assert_same(ht.load(folder / "plan.json").transform(table), expected)
    live, found = ht.load(folder / "live.json"), []
    for row in table.to_dicts():
        found.append(live.features(row))
        live.observe(row)
    assert_same(found, expected)


def test_the_newest_fixture_has_every_step():
    plan = ht.load(fixtures()[-1] / "every-step" / "plan.json")
    saved = {type(node.step) for node in plan._fitted.graph.nodes}
    built_in = {step for step in step_classes().values() if step.__module__.startswith("hitherto.")}
    assert not built_in - saved, "Add a fixture: python -m tests.run.make_fixture"
