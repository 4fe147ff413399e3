"""Working days: Monday to Friday, less a calendar's days off."""

from functools import lru_cache

import numpy as np

from hitherto.errors import PlanError, warn
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.regions import Region, find_region, holidays_in, known_years

# Days are counted from 1970-01-01. A calendar is a code such as "NYSE" or "DE-BY", or None.
_DAY = "M8[D]"
_WEEKDAYS = np.busdaycalendar()


def region_of(calendar: str) -> Region:
    country, _, subdiv = calendar.partition("-")
    return find_region(country, subdiv or None, PlanError, column_hint=False)


def is_workday(days: Ints, calendar: str | None) -> Mask:
    return np.is_busday(days.view(_DAY), busdaycal=_covering(days, 0, calendar))


def add_workdays(days: Ints, count: int | Ints, calendar: str | None) -> Ints:
    """From a day off, 1 is the next working day and -1 the last one before it."""
    known = _covering(days, int(np.abs(count).max(initial=0)), calendar)
    dates = days.view(_DAY)
    ahead = np.greater(count, 0) & ~np.is_busday(dates, busdaycal=known)
    return np.busday_offset(dates, count - ahead, "forward", busdaycal=known).view(np.int64)


def workday_numbers(days: Ints, calendar: str | None) -> Ints:
    """Numbers that rise by one from each working day to the next."""
    first = days.min()
    every = np.arange(first, days.max() + 1)
    numbers: Ints = is_workday(every, calendar).cumsum()[days - first]
    return numbers


def _covering(days: Ints, reach: int, calendar: str | None) -> np.busdaycalendar:
    """NumPy's calendar, for these days and `reach` working days either side of them."""
    if calendar is None or not len(days):
        return _WEEKDAYS
    first, last = (
        np.array([days.min(), days.max()]).view(_DAY).astype("M8[Y]").view(np.int64) + 1970
    ).tolist()
    known = known_years(region_of(calendar))
    if first not in known or last not in known:
        warn(
            f"The days off of {calendar!r} are known from {known[0]} to {known[-1]}. "
            "In other years, every day from Monday to Friday counts as a working day."
        )
    margin = 1 + reach // 200
    return _calendar(calendar, max(first - margin, known[0]), min(last + margin, known[-1]))


@lru_cache(256)
def _calendar(calendar: str, first: int, last: int) -> np.busdaycalendar:
    region = region_of(calendar)
    off = [day for year in range(first, last + 1) for day, _ in holidays_in(region, year)]
    return np.busdaycalendar(holidays=np.array(off, np.int64).view(_DAY))
