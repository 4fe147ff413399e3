import pytest

import hitherto as ht
from tests.run.scenarios import assert_same
from tests.sources.reference import world

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(further past|longer pause):hitherto.HithertoWarning"
)


@pytest.mark.parametrize("seed", range(60))
def test_a_batch_gives_the_slow_answer(seed):
    case = world(seed)
    assert_same(case.plan.fit_transform(case.rows, sources=case.tables), case.expected)


@pytest.mark.parametrize("seed", range(60, 70))
def test_every_kind_of_frame_does(seed, flavour):
    case = world(seed)
    tables = {name: flavour(table) for name, table in case.tables.items()}
    rows = flavour(case.rows)
    if not hasattr(rows, "lazy"):  # pandas has dates only as objects.
        for frame, table in zip(
            [rows, *tables.values()], [case.rows, *case.tables.values()], strict=True
        ):
            for name in (name for name, dtype in table.schema.items() if str(dtype) == "Date"):
                frame[name] = frame[name].dt.date
    assert_same(case.plan.fit_transform(rows, sources=tables), case.expected)


@pytest.mark.parametrize("seed", range(70, 90))
def test_later_rows_of_a_reloaded_plan_do(seed, tmp_path):
    case = world(seed, in_order=True)
    case.plan.fit(case.rows[:20], sources=case.tables).save(tmp_path / "plan.json", history=True)

    found = ht.load(tmp_path / "plan.json").transform(case.rows[20:])
    assert_same(found, case.expected[20:])
