from datetime import date, datetime, timedelta

import holidays
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.time.regions import holidays_in

ALL = ["flag", "until", "since", "workday"]


def reference(day, calendar):
    def gap(way):
        return next((k for k in range(366) if day + timedelta(way * k) in calendar), None)

    return int(day in calendar), gap(1), gap(-1), int(calendar.is_working_day(day))


# China works some weekends, Saudi Arabia moved its weekend in 2013, and Ukraine's holidays stop.
@pytest.mark.parametrize(
    ("country", "subdiv", "year"),
    [
        ("US", None, 2021),
        ("DE", "BY", 2024),
        ("CN", None, 2018),
        ("SA", None, 2013),
        ("UA", None, 2022),
    ],
)
def test_matches_the_package_in_any_batch(country, subdiv, year):
    days = pl.date_range(date(year, 1, 1), date(year + 1, 6, 30), eager=True)
    calendar = holidays.country_holidays(country, subdiv, years=range(year - 1, year + 3))
    expected = [reference(day, calendar) for day in days]
    table = pl.DataFrame({"at": days})
    plan = ht.Plan([ht.Holidays(country, subdiv, ALL)], time="at").fit(table[:1])
    assert plan.transform(table).rows() == expected
    assert plan.transform(pl.concat([table, table])).rows() == expected * 2
    for row in (0, 200, 363, 364, 365):
        assert plan.transform(table[row]).row(0) == expected[row]


def test_the_local_date_counts(flavour):
    at = pl.Series([datetime(2024, 7, 5, 2), datetime(2024, 7, 4, 2)]).dt.replace_time_zone("UTC")
    table = pl.DataFrame({"at": at.dt.convert_time_zone("America/New_York")})
    found = ht.Plan([ht.Holidays("US", give="each")], time="at").fit_transform(flavour(table))
    assert list(found["holiday_independence_day"]) == [1, 0]


def test_years_after_training_have_their_holidays(features):
    step = ht.Holidays("US", give=["flag", "each"])
    found = features(step, [date(2031, 12, 25)], fit=[date(2024, 4, 1)])
    assert [name for name, on in found.items() if on == [1]] == ["holiday", "holiday_christmas_day"]
    assert len(found) == 12


def test_a_day_off_in_lieu_counts_as_its_holiday(features):
    found = features(ht.Holidays("US", give="each"), [date(2021, 12, 24)], fit=[date(2024, 1, 1)])
    assert found["holiday_christmas_day"] == [1]
    chinese = features(ht.Holidays("CN", give="each"), [date(2023, 1, 26)])
    assert not any(character.isdigit() for character in "".join(chinese))


@pytest.mark.parametrize("language", ["de_DE.UTF-8", "en_US.UTF-8"])
def test_names_ignore_the_locale(features, monkeypatch, language):
    for variable in ("LANGUAGE", "LC_ALL", "LANG"):
        monkeypatch.setenv(variable, language)
    holidays_in.cache_clear()
    found = features(ht.Holidays("DE", give="each"), [date(2024, 1, 1)])
    assert found["holiday_new_years_day"] == [1]


@pytest.mark.parametrize("n", [300, 5000])
def test_each_row_reads_its_own_place(n):
    places = [("US", None), ("de", "BY"), ("Germany", None), ("GB", "SCT"), (None, "BY")]
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        [(date(2024, 1, 1) + timedelta(int(rng.integers(500))), *places[k % 5]) for k in range(n)],
        schema=["at", "country", "state"],
        orient="row",
    )
    plan = ht.Plan([ht.Holidays(ht.Col("country"), ht.Col("state"), ALL)], time="at")
    found = plan.fit_transform(table)
    for k, place in enumerate(places[:4]):
        alone = ht.Plan([ht.Holidays(*place, ALL)], time="at").fit_transform(table[k::5])
        assert_frame_equal(found[k::5], alone)
    assert set(found[4::5].rows()) == {(None,) * 4}
    assert plan.transform(table[1]).row(0) == found.row(1)


def test_each_has_the_holidays_of_every_training_country(features):
    country = pl.Series(["US", "DE", "DE"], dtype=pl.Enum(["DE", "US", "other"]))
    days = [date(2024, 7, 4), date(2024, 7, 4), date(2024, 10, 3)]
    step = ht.Holidays(ht.Col("country"), give="each")
    found = features(step, pl.DataFrame({"at": days, "country": country}))
    assert found["holiday_independence_day"] == [1, 0, 0]
    assert found["holiday_german_unity_day"] == [0, 0, 1]


def test_years_that_the_package_does_not_know_are_missing(features):
    days = [date(2024, 12, 25), date(9999, 12, 25), None]
    with pytest.warns(ht.HithertoWarning, match="rows in 9999 get missing values"):
        assert features(ht.Holidays("DE"), days) == {"holiday": [1, None, None]}


def test_a_missing_time_is_no_row_in_1970(features):
    assert features(ht.Holidays("ES"), [date(2024, 1, 1), None]) == {"holiday": [1, None]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Germny",), "Did you mean 'Germany'"),
        (("US", "Californa"), "Did you mean 'California'"),
        (("country",), r"Col\('country'\)"),
        ((["US", "CA"],), "one code"),
        (("US", None, "flags"), "Did you mean 'flag'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Holidays(*arguments)


def test_an_unknown_country_in_a_row_is_named(features):
    table = pl.DataFrame({"at": [date(2024, 1, 1)] * 2, "country": ["US", "Frence"]})
    with pytest.raises(ht.ColumnError, match=r"'Frence'.*Did you mean 'France'"):
        features(ht.Holidays(ht.Col("country")), table)
