"""Public holidays."""

import datetime as dt
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.categories import as_categories, count_levels, recode
from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Kind
from hitherto.errors import ColumnError, PlanError, shorten, warn
from hitherto.graph.binding import Bound, Context, Part, RowWise, State, Training
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.clock import civil_from_days
from hitherto.steps.calendar.local_time import prefix, require_dates, time_input
from hitherto.steps.calendar.parts import day_number
from hitherto.steps.calendar.special_days import (
    Entry,
    Outputs,
    SpecialDays,
    check_gives,
    consult,
    day_range,
    special_fields,
)
from hitherto.time.regions import (
    Region,
    find_region,
    holidays_in,
    known_years,
    workdays_in,
)

# A calendar holds a year either side of its rows, so every batch sees this far and no further.
_SIGHT_DAYS = 366
# The name of a holiday that the training years did not have.
_OTHER = "other"


class Holidays(Step):
    """Public holidays on the local date, from the `holidays` package.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 7, d) for d in (1, 4, 6)]})
    >>> plan = ht.Plan([ht.Holidays("US", give=["flag", "workday"])], time="day")
    >>> plan.fit_transform(days).to_dict(as_series=False)
    {'holiday': [0, 1, 0], 'holiday_workday': [1, 0, 0]}

    A day off in place of a holiday counts as that holiday. In years for which the package has
    no calendar of the country, values are missing and there is a warning.

    For a weekly or longer row, `flag`, `each`, `count` and `name` cover all its days. A weekly plan
    must say with `stamps=` which end of the week its dates are.

    Args:
        country: A code or English name, such as `"DE"` or `"Germany"`; a market, such as
            `"NYSE"`; or `Col("country")` for each row's own.
        subdiv: A state or province, such as `"BY"`, or a `Col`. Where it is missing, the
            national holidays apply.
        give: One or a list of: `"flag"`, 1 on any holiday; `"each"`, a flag per holiday of the
            training years, under its English name; `"name"`, the row's first holiday as a
            category, missing on ordinary days and `"other"` if the training years lacked it;
            `"count"`, how many of the row's days are holidays; `"until"` and `"since"`, the days
            to the next and from the latest, 0 on one and missing if over 365; `"workday"`, 1 on
            days that are worked, by the country's own weekend.
        of: A column of dates or datetimes to read in place of the plan's time.
    """

    def __init__(
        self,
        country: str | Step,
        subdiv: str | Step | None = None,
        give: str | Sequence[str] = "flag",
        *,
        of: Input | None = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(country, str | Step) or not isinstance(subdiv, str | Step | None):
            odd = subdiv if isinstance(country, str | Step) else country
            raise PlanError(
                f"A place is one code, such as 'US', or Col('country'), not {shorten(repr(odd))}."
            )
        self.place = (country, subdiv)
        super().__init__(time_input(of), *(x for x in self.place if isinstance(x, Step)), name=name)
        self.gives, self.of = check_gives(give), of
        self.region = None
        if isinstance(country, str):
            self.region = find_region(
                country, subdiv if isinstance(subdiv, str) else None, PlanError
            )

    def learn(self, context: Context, training: Training) -> State:
        """The names of the columns of `each`, and the levels of `name`."""
        self._check(context)
        if not (wanted := [give for give in self.gives if give in ("each", "name")]):
            return []

        def tally(part: Part) -> tuple[set[Region], range]:
            regions, _ = self._regions(part.columns[1:])
            return set(filter(None, regions)), _years(day_range(as_times(part.columns[0])))

        tallies = training.map(tally)
        ends = [end for _, years in tallies if years for end in (years.start, years.stop)]
        years = range(min(ends, default=0), max(ends, default=0))
        names = {
            name
            for region in set().union(*(regions for regions, _ in tallies))
            for year in _overlap(years, known_years(region))
            for _, name in holidays_in(region, year)
        }
        if not names:
            raise ColumnError(
                f"No holiday is known in the years of the training rows, so give={wanted[0]!r} "
                "would have no names. Fit on more rows, or use give='flag'."
            )
        return sorted(names)

    def bind(self, context: Context, state: State) -> Bound:
        stem = f"{prefix(self.of, require_dates(context, self.of))}holiday"
        asked = Outputs.of(self.gives, state, context, self.of, (_OTHER,))

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            regions, which = self._regions(columns[1:])
            years = _years(asked.period.spanned(days := day_range(times)))
            for code, region in enumerate(regions):
                if region is not None and _overlap(years, known_years(region)) != years:
                    own = times if which is None else times.like(times.ticks[which == code])
                    _warn_of_unknown(region, _years(asked.period.spanned(day_range(own))))
            calendars = [_calendar(region, years, asked) if region else None for region in regions]
            return consult(times, days, calendars, which, asked)

        return RowWise(special_fields(stem, asked, self.name is not None), compute)

    def _check(self, context: Context) -> None:
        require_dates(context, self.of)
        for fields in context.inputs[1:]:
            if len(fields) != 1:
                raise ColumnError(f"A place is one column of codes, not {len(fields)} columns.")
            if fields[0].kind is Kind.TIME:
                raise ColumnError(f"{fields[0].name!r} holds times, not codes such as 'US'.")

    def _regions(self, columns: list[Column]) -> tuple[list[Region | None], Codes | None]:
        """The distinct regions, None standing for no country, and each row's place among them."""
        if not columns:
            return [self.region], None
        keys = columns[0]
        if len(columns) == 2:
            countries, subdivs = map(as_categories, columns)
            lists = [None, *countries.levels], [None, *subdivs.levels]
            keys = (countries.codes + 1) * np.int64(len(lists[1])) + subdivs.codes + 1
        regions: dict[Region | None, int] = {}
        codes = {}
        # Only the levels that occur: a category may declare others that are no places.
        for key in count_levels(keys):
            held = [key]
            if len(columns) == 2:
                held = [own[k] for own, k in zip(lists, divmod(key, len(lists[1])), strict=True)]
            country, subdiv = (_text(held.pop(0) if isinstance(x, Step) else x) for x in self.place)
            region = None if country is None else find_region(country, subdiv, ColumnError)
            codes[key] = regions.setdefault(region, len(regions))
        which = recode(keys, codes, 0, codes.get(None, 0)) if len(regions) > 1 else None
        return list(regions) or [None], which


def _text(value: object) -> str | None:
    """Some subdivisions' codes are numbers."""
    if value is None or value == "":
        return None
    return f"{value:g}" if isinstance(value, float) else str(value)


def _years(days: range) -> range:
    return range(civil_from_days(days[0])[0], civil_from_days(days[-1])[0] + 1) if days else days


def _overlap(years: range, others: range) -> range:
    return range(max(years.start, others.start), min(years.stop, others.stop))


def _warn_of_unknown(region: Region, years: range) -> None:
    known = known_years(region)
    for year in (*years[:1], *years[-1:]):
        if year not in known:
            warn(
                f"The holidays of {region} are known from {known[0]} to {known[-1]}, so rows in "
                f"{year} get missing values. Use Events for those years, or Fill(..., value=0)."
            )
            return


@lru_cache(1024)
def _calendar(region: Region, years: range, asked: Outputs) -> SpecialDays:
    known = known_years(region)
    loaded = _overlap(range(years.start - 1, years.stop + 1), known)
    if not {"until", "since"}.intersection(asked.gives):
        loaded = _overlap(years, known)
    columns = {name: column for column, name in enumerate(asked.titles)}
    entries = [
        Entry(day, day, columns.get(name, len(columns)))
        for year in loaded
        for day, name in holidays_in(region, year)
    ]
    worked = _overlap(years, known) if "workday" in asked.gives else range(0)
    working = np.concatenate([*(workdays_in(region, year) for year in worked), [False]])
    first_day = _new_year(worked.start) if worked else 0

    def works(days: Ints, _: Array) -> Array:
        return working.take(days - first_day, mode="clip")

    if _overlap(years, known) == years:
        return SpecialDays(entries, asked, works, sight=_SIGHT_DAYS)
    limits = (_new_year(known.start), _new_year(known.stop) - 1)
    return SpecialDays(entries, asked, works, limits, _SIGHT_DAYS)


def _new_year(year: int) -> int:
    return day_number(dt.date(year, 1, 1))
