"""Carried rows and `history=`."""

from datetime import datetime

import polars as pl
import pytest

import hitherto as ht
from tests.helpers import daily, values

SALES = daily([1, 2, 3, 4, 5, 6] * 2, shop=["a"] * 6 + ["b"] * 6, y=[2**k for k in range(12)])
TRAIN = SALES.filter(pl.col("day").dt.day() <= 4)


def weekly(step=None, **options):
    step = step or ht.Rolling("y", "sum", "2d")
    return ht.Plan([step], time="day", by="shop", target="y", **options)


def test_each_entity_follows_or_starts_again_on_its_own(flavour):
    plan = weekly().fit(flavour(TRAIN))
    later = daily([5, 1, 2, 5], shop=["a", "b", "b", "new"], y=[0, 7, 0, 0])
    assert values(plan.transform(flavour(later))) == [12, 0, 7, 0]


def test_input_that_starts_in_between_is_refused():
    with pytest.raises(ht.HistoryError, match=r"shop 'a' starts at 2024-01-03.*history="):
        weekly().fit(TRAIN).transform(SALES[2:4])


@pytest.mark.parametrize(
    "history", [SALES, SALES[:2], SALES[:3]], ids=["all", "before", "touching"]
)
def test_the_remedy_works_whether_or_not_the_history_holds_the_input(history):
    assert values(weekly().fit(TRAIN).transform(SALES[2:4], history=history)) == [3, 6]


def test_rows_resent_with_new_values_replace_their_history():
    revised = SALES[2:4].with_columns(y=100)
    assert values(weekly().fit(TRAIN).transform(revised, history=SALES)) == [3, 102]


def test_no_history_means_none():
    assert values(weekly().fit(TRAIN).transform(SALES[4:6], history=None)) == [0, 16]


def test_a_longer_pause_than_in_training_gets_a_warning():
    with pytest.warns(ht.HithertoWarning, match="starts at 2024-01-06.*end at 2024-01-04"):
        assert values(weekly().fit(TRAIN).transform(SALES[5:6])) == [8]


def test_the_target_may_be_absent_only_while_no_step_needs_it():
    plan = weekly(ht.Lag("y", "2d"), horizon="2d").fit(TRAIN)
    assert values(plan.transform(daily([5, 6], shop=["a", "a"]))) == [4, 8]
    with pytest.raises(ht.ColumnError, match=r"lacks 'y', which Lag\('y', '2d'\) needs"):
        plan.transform(daily([5, 6, 7], shop=["a"] * 3))


def test_history_given_to_fit_is_kept():
    plan = weekly()
    assert values(plan.fit_transform(SALES[2:4], history=SALES[:2])) == [3, 6]
    assert values(plan.transform(SALES[2:4])) == [3, 6]
    assert values(plan.transform(SALES[4:5])) == [12]


def test_changing_the_training_frame_later_changes_nothing():
    train = TRAIN.with_columns(pl.col("y") * 1.0).to_pandas()
    plan = weekly().fit(train)
    train.loc[:, "y"] = 0.0
    assert values(plan.transform(SALES[4:5])) == [12]


def test_a_history_without_the_column_is_refused():
    with pytest.raises(ht.ColumnError, match="history lacks 'y'"):
        weekly().fit(TRAIN).transform(SALES[4:6], history=TRAIN.drop("y"))


def test_tomorrow_without_its_target_still_counts_in_windows_of_known_columns():
    table = daily([1, 2, 3], y=[1, 2, 4], promo=[1, 1, 1])
    steps = [ht.Rolling("y", "sum", "2d"), ht.Rolling("promo", "sum", "2d")]
    plan = ht.Plan(steps, time="day", target="y", horizon="1d", known=["promo"])
    expected = plan.fit_transform(table)[2:]
    assert plan.transform(table[2:].drop("y"), history=table[:2]).equals(expected)


@pytest.mark.parametrize(
    ("step", "horizon"),
    [
        (ht.Lag("y", 2), 2),
        (ht.Rolling(ht.Lag("y", "2d"), "mean", "2d"), "2d"),
        (ht.Fill(ht.Lag("y", "2d"), how="last"), "2d"),
        (ht.Since(), "2d"),
    ],
    ids=str,
)
@pytest.mark.parametrize("history", [TRAIN, SALES], ids=["before", "all"])
def test_rows_whose_target_is_not_in_yet_get_what_training_would(step, horizon, history):
    steps = [step, ht.Lag("y", horizon, name="plain")]
    plan = ht.Plan(steps, time="day", by="shop", target="y", horizon=horizon)
    expected = plan.fit_transform(SALES)[4:6]
    assert plan.transform(SALES[4:6].drop("y"), history=history).equals(expected)


def test_rows_beyond_the_horizon_of_a_given_history_are_refused():
    with pytest.raises(ht.ColumnError, match=r"lacks 'y'.*longer horizon"):
        weekly(horizon="1d").fit(TRAIN).transform(SALES[4:6].drop("y"), history=TRAIN)


def test_a_shuffled_fold_is_refused_even_if_it_holds_the_first_row():
    plan = weekly().fit(SALES[[1, 2, 4]])
    with pytest.raises(ht.HistoryError, match="skips some"):
        plan.transform(SALES[[0, 3, 5]])
    assert values(plan.transform(SALES[:4])) == [0, 1, 3, 6]
    assert values(plan.transform(SALES[:1])) == [0]


@pytest.mark.parametrize("first_sent", [None, 1000])
def test_the_last_row_of_a_series_may_be_sent_again_revised(first_sent):
    series = daily(range(1, 31), y=[1] * 30)
    history = daily(range(1, 29), y=[1] * 27 + [first_sent])
    plan = ht.Plan([ht.Rolling("y", "sum", 25)], time="day", target="y").fit(history)
    assert values(plan.transform(series[27:])) == [25] * 3
    assert values(plan.transform(series[27:], history=history)) == [25] * 3


def test_a_carried_date_is_never_wrapped_round_into_nanoseconds():
    def lagged(end):
        old = pl.DataFrame({"t": [1, 2], "end": [None, end]})
        new = pl.DataFrame({"t": [3], "end": [datetime(2024, 1, 1)]})
        plan = ht.Plan([ht.Lag("end", [1, 2])], time="t").fit(old)
        return plan.transform(new.cast({"end": pl.Datetime("ns")})).row(0)

    assert lagged(datetime(2262, 1, 1)) == (datetime(2262, 1, 1), None)
    with pytest.raises(ht.ColumnError, match="9999-12-31 cannot be put with times in nanoseconds"):
        lagged(datetime(9999, 12, 31))
