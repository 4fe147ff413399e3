"""The time steps beside the Polars expressions that give the same columns."""

import datetime as dt
import math
from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows, same_numbers

ROWS = rows(3_000_000)
AT = pl.col("at")
COUNTRIES = ["US", "DE", "FR", "GB", "JP", "BR", "EC", "CA"]


def times(n=ROWS, zone=None, shuffled=False):
    """`n` instants over about six years."""
    rng = np.random.default_rng(0)
    micros = 1_514_764_800_000_000 + rng.integers(0, 6 * 365 * 86_400_000_000, n)
    at = pl.Series("at", micros if shuffled else np.sort(micros))
    return pl.DataFrame(at.cast(pl.Datetime("us", zone)))


def race(table, features, expressions):
    """The peer runs both eagerly and lazily, where Polars computes a repeated expression once."""
    named = [expression.alias(f"c{place}") for place, expression in enumerate(expressions)]
    return Race(
        lambda: ht.Plan(features, time="at").fit_transform(table),
        {
            "Polars": lambda: table.select(named),
            "Polars, lazy": lambda: table.lazy().select(named).collect(),
        },
        lambda ours, theirs: same_numbers(ours[::97], theirs[::97]),
        runs=3,
    )


def waves(turns, harmonics=1):
    angles = [turns * (math.tau * k) for k in range(1, harmonics + 1)]
    return [wave for angle in angles for wave in (angle.sin(), angle.cos())]


def calendar(**shape):
    hour, weekday, month = AT.dt.hour(), AT.dt.weekday(), AT.dt.month()
    return race(
        times(**shape),
        [
            ht.Cyclic(ht.Calendar("hour", "weekday", "month")),
            ht.OneHot(ht.Calendar("month", "weekday")),
        ],
        [
            *waves(hour / 24),
            *waves((weekday - 1) / 7),
            *waves((month - 1) / 12),
            *((month == level).cast(pl.UInt8) for level in range(1, 13)),
            *((weekday == level).cast(pl.UInt8) for level in range(1, 8)),
        ],
    )


for label, shape in {
    "3M times": {},
    "3M shuffled times": {"shuffled": True},
    "3M zoned times": {"zone": "Europe/Berlin"},
    "3M zoned, shuffled times": {"zone": "America/New_York", "shuffled": True},
    "300k times": {"n": 300_000},
}.items():
    job(f"Calendar waves and one-hots, {label}", goal=3)(partial(calendar, **shape))


@job("Time step: Calendar, five parts")
def parts():
    step = ht.Calendar("hour", "day", "week", "month", "year")
    return race(
        times(), [step], [AT.dt.hour(), AT.dt.day(), AT.dt.week(), AT.dt.month(), AT.dt.year()]
    )


@job("Time step: Calendar, hour alone")
def hour():
    return race(times(), [ht.Calendar("hour")], [AT.dt.hour()])


@job("Time step: Cyclic of a plain column")
def degrees():
    table = times().with_columns(wind=np.random.default_rng(1).uniform(0, 360, ROWS))
    return race(table, [ht.Cyclic("wind", 360)], waves(pl.col("wind") / 360))


@job("Time step: Trend of degree 3")
def trend():
    ticks = AT.to_physical()
    x = (ticks - ticks.min()) / (ticks.max() - ticks.min()) * 2 - 1
    return race(times(), [ht.Trend(3)], [x, 1.5 * x * x - 0.5, (2.5 * x * x - 1.5) * x])


@job("Time step: Seasonal, three harmonics")
def seasonal():
    return race(times(), [ht.Seasonal("1y", 3)], waves(AT.to_physical() / 31_556_952e6, 3))


def dates_of(country):
    import holidays

    return sorted(holidays.country_holidays(country, years=range(2018, 2025)))


@job("Time step: Holidays")
def holiday_flag():
    return race(times(), [ht.Holidays("US")], [AT.dt.date().is_in(dates_of("US"))])


@job("Time step: Holidays, days until")
def holiday_until():
    dates = pl.lit(pl.Series(dates_of("US")))
    until = dates.gather(dates.search_sorted(AT.dt.date(), "left")) - AT.dt.date()
    return race(times(), [ht.Holidays("US", give="until")], [until.dt.total_days()])


@job("Time step: Holidays, a country per row")
def holiday_by_row():
    codes = np.random.default_rng(1).integers(0, len(COUNTRIES), ROWS)
    table = times().with_columns(country=pl.Series(COUNTRIES).gather(codes))
    flag = pl.any_horizontal(
        (pl.col("country") == code) & AT.dt.date().is_in(dates_of(code)) for code in COUNTRIES
    )
    return race(table, [ht.Holidays(ht.Col("country"))], [flag])


@job("Time step: Events, six names")
def events():
    listed = {
        f"sale {month}": [(dt.date(y, month, 3), dt.date(y, month, 9)) for y in (2019, 2021)]
        for month in range(1, 7)
    }
    flags = [
        pl.any_horizontal(AT.dt.date().is_between(*ends) for ends in spans)
        for spans in listed.values()
    ]
    return race(times(), [ht.Events(listed)], flags)
