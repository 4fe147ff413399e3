from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.graph.expressions import Leaf
from hitherto.io.meaning import PHRASERS, Meanings, meanings
from hitherto.io.meaning.history import STATISTICS
from hitherto.io.plan_text import step_classes
from hitherto.steps.history import statistics
from hitherto.testing import Case, sample_table
from tests.contract.examples import all_examples

TABLE = sample_table()
HOURS = pl.DataFrame(
    {
        "at": [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(4)],
        "cnt": [1, 2, 3, 4],
        "temp": [5.0, None, 7.0, 8.0],
        "sky": ["sun", "rain", "sun", None],
    }
)


def phrases(*features, table=HOURS, tables=None, **roles):
    plan = ht.Plan(list(features), **({"time": "at"} | roles))
    return list(meanings(plan.fit(table, sources=tables)._fitted.graph))


def test_every_built_in_step_and_statistic_has_words_of_its_own():
    step_classes()
    steps = {step for name, step in ht.Step.classes.items() if name.startswith("ht.")}
    bases = {base for step in steps for base in step.__bases__}
    wanted = {s.__name__ for s in steps - bases - {ht.Columns} if not issubclass(s, Leaf)}
    assert wanted == PHRASERS.keys()
    assert {each.name for each in statistics._BUILT_IN} == STATISTICS.keys()


@pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")
@pytest.mark.parametrize("step", all_examples(), ids=lambda step: repr(step)[:60])
def test_each_column_has_a_phrase_of_its_own(step):
    (node,) = Case(step, TABLE).fitted()._fitted.graph.outputs
    found = Meanings().of(node)
    assert len(set(found)) == len(found) == len(node.fields)
    assert list(found) == [found[place] for place in range(len(found))]
    assert found.summary


@pytest.mark.parametrize(
    ("roles", "window", "since"),
    [
        ({}, "the last 7 days", ""),
        ({"target": "cnt"}, "the previous 7 days", ""),
        ({"horizon": "24h"}, "the 7 days ending 24 h earlier", ", as known 24 h earlier"),
    ],
)
def test_a_phrase_says_what_is_known(roles, window, since):
    assert phrases(ht.Rolling("cnt", "mean", "7d"), ht.Since(), **roles) == [
        f"mean of cnt over {window}",
        f"days since the previous row{since}",
    ]


def test_phrases_follow_the_order_of_the_columns():
    assert phrases(
        ht.Rolling(["cnt", "temp"], ["min", "q90"], [2, "1h"]),
        ht.Lag(["cnt", "temp"], [1, "2h"]),
        ht.Interact(ht.OneHot("sky", drop_first=True), ht.Col(["cnt", "temp"])),
        ht.Cyclic(ht.Calendar("hour"), harmonics=2),
        ht.Words("sky"),
    ) == [
        *(
            f"{stat} of {x} over the last {over}"
            for x in ("cnt", "temp")
            for stat in ("minimum", "percentile 90")
            for over in ("2 rows", "hour")
        ),
        *(f"{x} {lag} earlier" for x in ("cnt", "temp") for lag in ("1 row", "2 h")),
        *(f"(sky is {level}) × {x}" for x in ("cnt", "temp") for level in ("sun", "missing")),
        "sine of hour of the day",
        "cosine of hour of the day",
        "sine of hour of the day, harmonic 2",
        "cosine of hour of the day, harmonic 2",
        "count of 'rain' in sky",
        "count of 'sun' in sky",
    ]


def test_nested_steps_conditions_and_keys():
    weekday = ht.Calendar("weekday")
    assert phrases(
        ht.Fill(ht.Ewm(ht.Log("cnt", offset=1), 3), name="smooth"),
        (ht.Col("cnt") + 1) / "temp",
        ht.Rolling("cnt", "sum", "all", by=["sky", weekday], where=ht.Col("temp") > 6),
    ) == [
        "(weighted mean of (log of (cnt + 1)) over all rows so far, with a half-life of 3 rows), "
        "or its mean if missing",
        "(cnt + 1) / temp",
        "sum of cnt over all earlier rows, where temp is over 6, for the same sky and day of the "
        "week",
    ]


def test_sources():
    log = pl.DataFrame({"day": [date(2023, 12, 1)], "x": [1]})
    sources = {
        "orders": ht.Source("day", delay="1d", columns={"gap": ht.Since()}),
        "promos": ht.Source("day", known=True),
    }
    assert phrases(
        ht.Rolling("orders", "count", "30d"),
        ht.Last("orders.gap"),
        ht.Ahead("promos.x", "max", "1d"),
        ht.Until("promos"),
        sources=sources,
        tables=dict.fromkeys(sources, log),
    ) == [
        "number of orders over the 30 days ending 1 day earlier",
        "latest value of orders.gap, as known 1 day earlier",
        "maximum of promos.x over the next day",
        "days until the next row of promos",
    ]


def test_a_users_step_goes_by_its_docstring_or_its_name():
    class Halved(ht.Step):
        def compute(self, x):
            return x / 2

    class Swing(ht.Step):
        """Greatest {step}.

        More words.
        """

        def compute(self, x):
            return np.ptp(x)

    assert phrases(Halved("cnt"), Swing("cnt", over=2)) == [
        "Halved of cnt",
        "Greatest {step}: cnt over the last 2 rows",
    ]


def test_a_vocabulary_is_not_spelled_out_until_asked_for():
    table = pl.DataFrame({"text": [f"w{n:04}" for n in range(2000)]})
    (node,) = ht.Plan([ht.TfIdf("text")], output="sparse").fit(table)._fitted.graph.outputs
    found = Meanings().of(node)
    assert (len(found), found.summary) == (2000, "TF-IDF weight of each term in text")
    assert found[1234] == "TF-IDF weight of 'w1234' in text"
    assert "_fields" not in vars(node.fields)
