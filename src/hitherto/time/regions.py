"""Countries and their subdivisions, as the `holidays` package knows them."""

import datetime as dt
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from hitherto.columns.zones import EPOCH
from hitherto.errors import HithertoError, PlanError, did_you_mean, shorten
from hitherto.kernels.arrays import Mask

_LABELS = ("observed_estimated_label", "observed_label", "estimated_label")
_WELL_KNOWN_YEAR = 2020


@dataclass(frozen=True)
class Region:
    country: str
    subdiv: str | None

    def __str__(self) -> str:
        return "-".join(filter(None, (self.country, self.subdiv)))

    def calendar(self, years: Iterable[int] = ()) -> Any:
        import holidays

        return getattr(holidays, self.country)(years=years, subdiv=self.subdiv, language="en_US")


@cache
def find_region(
    country: str, subdiv: str | None, error: type[HithertoError], column_hint: bool = True
) -> Region:
    """A region by code or English name, in any case."""
    advice = f" If that is a column, write Col({shorten(repr(country))})." * (
        error is PlanError and column_hint
    )
    code = _match(country, _countries(), "country", error, advice)
    if subdiv is None:
        return Region(code, None)
    national = Region(code, None).calendar()
    known = {own: own for own in national.subdivisions} | national.subdivisions_aliases
    return Region(code, _match(subdiv.removeprefix(f"{code}-"), known, f"part of {code}", error))


@cache
def known_years(region: Region) -> range:
    """The package's own range, less the years at either end that it warns are incomplete."""
    calendar = region.calendar()
    years = range(calendar.start_year, calendar.end_year + 1)

    def is_whole(year: int) -> bool:
        with warnings.catch_warnings(record=True, action="always") as caught:
            region.calendar([year])
        return not any(warning.category is UserWarning for warning in caught or ())

    middle = min(max(_WELL_KNOWN_YEAR, years[0]), years[-1])
    early, late = range(years[0], middle), range(years[-1], middle, -1)
    lost = [
        0 if not own or is_whole(own[0]) else bisect_left(own, True, key=is_whole)
        for own in (early, late)
    ]
    return range(years.start + lost[0], years.stop - lost[1])


@lru_cache(1 << 15)
def holidays_in(region: Region, year: int) -> list[tuple[int, str]]:
    """Each holiday's day and name. A day off in place of a holiday takes that holiday's name."""
    calendar = region.calendar([year])
    labels = [calendar.tr(getattr(calendar, label, "%s")) for label in _LABELS]
    patterns = [re.escape(label).replace("%s", "(.+)") for label in labels]

    def plain(name: str) -> str:
        for pattern in patterns:
            name = re.sub(f"^{pattern}$", r"\1", name)
        return re.sub(r"['’]| \(substituted from.*", "", name).lower()

    return [
        ((day - EPOCH.date()).days, plain(name))
        for day in calendar
        for name in calendar.get_list(day)
    ]


@lru_cache(1 << 15)
def workdays_in(region: Region, year: int) -> Mask:
    """Of each day of the year. Weekends differ by country and year, and some are worked."""
    # The weekend that is worked for a day off may lie in the year next to it.
    calendar = region.calendar({*range(year - 1, year + 2)}.intersection(known_years(region)))
    days = range(dt.date(year, 1, 1).toordinal(), dt.date(year + 1, 1, 1).toordinal())
    return np.array([calendar.is_working_day(dt.date.fromordinal(day)) for day in days])


@cache
def _countries() -> dict[str, str]:
    """Each spelling of a country or a financial market, and its shortest code."""
    from holidays.registry import COUNTRIES, FINANCIAL

    return {
        re.sub("(?<=[a-z])(?=[A-Z])", " ", spelling): spellings[1]
        for spellings in (*COUNTRIES.values(), *FINANCIAL.values())
        for spelling in spellings
        if not spelling.startswith("Holidays")
    }


def _match(
    given: str, codes: Mapping[str, str], what: str, error: type[HithertoError], advice: str = ""
) -> str:
    plain = given.replace(" ", "").casefold()
    for spelling, code in codes.items():
        if spelling.replace(" ", "").casefold() == plain:
            return code
    raise error(
        f"No holidays are known for {shorten(repr(given))} as a {what}. "
        f"{did_you_mean(given, codes)}{advice}"
    )
