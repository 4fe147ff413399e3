import polars as pl
import pytest

import hitherto as ht
from tests.helpers import values

SIGNAL = pl.DataFrame(
    {
        "person": [*"aaaaaaaa", *"bbb"],
        "x": range(11),
        "doing": ["sit", "sit", "sit", "run", "run", None, "run", "run", "sit", "run", "sit"],
    }
)


def table(flavour, step=None, **options):
    plan = ht.Plan([step or ht.Rolling("x", "max", 4)], by="person", target="doing")
    found = plan.fit(frame := flavour(SIGNAL)).table(frame, **options)
    return list(zip(values(found[[found.columns[-1]]]), values(found[["doing"]]), strict=True))


def test_a_window_takes_its_last_or_commonest_label_or_is_dropped(flavour):
    assert table(flavour, max_overlap=0.5) == [(3, "run"), (5, None), (7, "run")]
    assert table(flavour, max_overlap=0.5, label="mode") == [(3, "sit"), (5, "run"), (7, "run")]
    assert table(flavour, max_overlap=0.5, label="pure") == [(7, "run")]


def test_one_row_a_recording(flavour):
    step = ht.Rolling("x", "sum", "all")
    assert table(flavour, step, rows="last") == [(28, "run"), (27, "sit")]
    assert table(flavour, step, rows="last", label="mode") == [(28, "run"), (27, "sit")]
    assert table(flavour, step, rows="last", label="pure") == []
    assert table(flavour, "x", rows="last") == [(7, "run"), (10, "sit")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "most"}, "'last', 'mode' or 'pure'"),
        ({"rows": "first"}, "'all' or 'last'"),
        ({"rows": "last", "max_overlap": 0}, "Drop max_overlap"),
        ({"label": "mode"}, "needs a window"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ht.PlanError, match=message):
        table(lambda frame: frame, ht.Ewm("x", 2), **options)


def test_a_window_that_reaches_into_the_history_is_not_known_to_be_pure():
    rows = pl.DataFrame({"t": range(6), "x": range(6), "y": [*"wwwrrr"]})
    plan = ht.Plan([ht.Rolling("x", "mean", 3)], time="t", target="y").fit(rows[:3])
    assert plan.table(rows[3:], label="pure")["t"].to_list() == [5]
