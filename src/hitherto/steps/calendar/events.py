"""One-off events that users list themselves."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_times
from hitherto.columns.times import DAY, MICROS
from hitherto.columns.zones import EPOCH, tzinfo_of
from hitherto.errors import PlanError, listing, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Array, Ints
from hitherto.steps.calendar.local_time import prefix, require_dates, time_input
from hitherto.steps.calendar.parts import weekday
from hitherto.steps.calendar.special_days import (
    Entry,
    Outputs,
    SpecialDays,
    check_gives,
    consult,
    consult_moments,
    day_range,
    special_fields,
)

MAX_NAMES = 5000
_MICROSECOND = dt.timedelta(microseconds=1)
_DAY_MICROS = DAY // MICROS


class _Occasion(NamedTuple):
    """Both ends as given. Unless it is timed, they stand for their whole days."""

    first: dt.datetime
    last: dt.datetime
    is_timed: bool
    column: int

    def entry(self, zone: str | None, per_day: int) -> Entry:
        """In such parts of a day on the wall clock of the rows' zone."""
        first, last = (self._micros(end, zone) for end in (self.first, self.last))
        if not self.is_timed:
            first, last = first - first % _DAY_MICROS, last - last % _DAY_MICROS + _DAY_MICROS
        part = _DAY_MICROS // per_day
        return Entry(first // part, (last - 1) // part, self.column)

    def _micros(self, moment: dt.datetime, zone: str | None) -> int:
        if self.is_timed and moment.tzinfo and zone:
            moment = moment.astimezone(tzinfo_of(zone))
        return (moment.replace(tzinfo=None) - EPOCH) // _MICROSECOND


class Events(Step):
    """Flags for days that you list, such as sales or strikes, and the days to and from them.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 3, d) for d in (1, 4, 5, 6)]})
    >>> sale = ht.Events({"sale": [("2024-03-04", "2024-03-05")]}, give=["each", "until"])
    >>> ht.Plan([sale], time="day").fit_transform(days).to_dict(as_series=False)
    {'event_sale': [0, 1, 1, 0], 'event_until': [3, 0, 0, None]}

    Events count as planned: list only what was known in advance. A pair with a time of day, such
    as `("2024-03-04 09:30", "2024-03-04 10:30")`, lasts from its first moment up to its last, which
    is left out; rows with a time of day then get `until` and `since` in fractions of days. Any
    other event is whole local days. A row that is a day, or in a series of weeks or longer, sees
    all the events on its days. A weekly plan must say `stamps=` for that.

    Args:
        events: For each name, a list of dates and `(first, last)` pairs, both days included.
            Or a table with a column of names, one of dates and optionally one of last dates.
        give: One or a list of: `"each"`, a flag per name; `"flag"`, 1 during any event; `"name"`,
            the row's first event as a category; `"count"`, how many of the row's days have one;
            `"until"` and `"since"`, the days to the next and from the latest, 0 during one and
            missing when there is none; `"workday"`, 1 from Monday to Friday outside events.
        of: A column of dates or datetimes to read in place of the plan's time.
    """

    def __init__(
        self,
        events: Mapping[str, Any] | Any,
        give: str | Sequence[str] = "each",
        *,
        of: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(time_input(of), name=name)
        if not isinstance(events, dict) or not events:
            raise PlanError(
                "Give the events as in {'sale': ['2024-03-01', ('2024-11-29', '2024-12-02')]}, "
                f"or as a table of names and dates, not {shorten(repr(events))}."
            )
        self.gives, self.of = check_gives(give), of
        if len(events) > MAX_NAMES and "each" in self.gives:
            raise PlanError(
                f"There are {len(events):,} names, and a column each is for at most {MAX_NAMES:,}. "
                "Group them under fewer names, or use give='flag'."
            )
        self.titles = list(events)
        for title in self.titles:
            if not isinstance(title, str):
                raise PlanError(f"An event's name is a string, not {shorten(repr(title))}.")
        self.occasions = [
            _occasion(title, when, column)
            for column, (title, listed) in enumerate(events.items())
            for when in _occasions(listed)
        ]

    @classmethod
    def literal_arguments(
        cls, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if args and hasattr(args[0], "columns"):
            args = (_from_table(args[0]), *args[1:])
        elif hasattr(kwargs.get("events"), "columns"):
            kwargs = kwargs | {"events": _from_table(kwargs["events"])}
        return super().literal_arguments(args, kwargs)

    def bind(self, context: Context, state: State) -> Bound:
        time = require_dates(context, self.of)
        asked = Outputs.of(self.gives, self.titles, context, self.of)
        are_days = time.is_date or (self.of is None and context.grid.step.usual_nanos >= DAY)
        timed = not are_days and any(occasion.is_timed for occasion in self.occasions)
        per_day = _DAY_MICROS if timed else 1
        entries = [occasion.entry(time.zone, per_day) for occasion in self.occasions]
        calendar = SpecialDays(entries, asked, _works, per_day=per_day)

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            if timed:
                return consult_moments(times, calendar, asked)
            return consult(times, day_range(times), [calendar], None, asked)

        stem = f"{prefix(self.of, time)}event"
        return RowWise(special_fields(stem, asked, self.name is not None, timed), compute)


def _works(days: Ints, in_event: Array) -> Array:
    return (weekday(days) < 5) & ~in_event


def _occasions(listed: Any) -> Sequence[Any]:
    """A lone date or `(first, last)` pair needs no list around it."""
    is_pair = (
        isinstance(listed, tuple)
        and len(listed) == 2
        and all(isinstance(end, str) for end in listed)
    )
    return listed if isinstance(listed, list | tuple) and not is_pair else [listed]


def _occasion(title: str, when: Any, column: int) -> _Occasion:
    is_pair = isinstance(when, list | tuple) and len(when) == 2
    ends = when if is_pair else (when, when)
    first, last = map(_as_moment, ends)
    if first is None or last is None:
        raise PlanError(
            f"Cannot read {shorten(repr(when))} as a day of {shorten(repr(title))}. "
            "Give a date, text such as '2024-03-01', or a (first, last) pair of them."
        )
    is_timed = first != last and not (_is_midnight(first) and _is_midnight(last))
    if is_timed and len(ends[1]) <= len("2024-03-01"):
        last += dt.timedelta(days=1)  # A bare date as the last is included, as ever.
    by_instant = is_timed and first.tzinfo and last.tzinfo
    start, stop = (end if by_instant else end.replace(tzinfo=None) for end in (first, last))
    if stop < start:
        raise PlanError(
            f"{shorten(repr(title))} would end on {ends[1]}, before it starts on {ends[0]}. "
            "Give the first day, then the last."
        )
    return _Occasion(first, last, is_timed, column)


def _as_moment(value: object) -> dt.datetime | None:
    """A date, a datetime or year-first text, as a datetime."""
    try:
        text = value.isoformat() if isinstance(value, dt.date) else value
        return dt.datetime.fromisoformat(text) if isinstance(text, str) else None
    except ValueError:
        return None


def _is_midnight(moment: dt.datetime) -> bool:
    return moment.time() == dt.time()


def _from_table(table: Any) -> dict[str, list[Any]]:
    """A Polars or pandas frame as the dict that says the same."""
    names, dates = {}, {}
    for label in table.columns:
        series = table[label]
        if hasattr(series, "notna"):
            series = series.astype(object).where(series.notna(), None)
        values = series.to_list()
        days: list[Any] = [_as_moment(value) for value in values]
        if [day is None for day in days] == [value is None for value in values]:
            whole = all(_is_midnight(day) for day in days if day)
            dates[label] = [day.date() if day and whole else day for day in days]
        elif all(value is None or isinstance(value, str) for value in values):
            names[label] = values
    if len(names) > 1 or not 1 <= len(dates) <= 2 or len(names) + len(dates) < len(table.columns):
        raise PlanError(
            "A table of events has a column of dates, and may have one of last dates and one of "
            f"names. This one has {listing(table.columns)}, with dates in "
            f"{listing(dates) or 'none'}. Select those columns, and parse the dates first."
        )
    firsts, *others = dates.values()
    lasts = others[0] if others else firsts
    events: dict[str, list[Any]] = {}
    titles = next(iter(names.values()), ["day"] * len(firsts))
    for row, (title, first, last) in enumerate(zip(titles, firsts, lasts, strict=True)):
        if title is None or first is None:
            raise PlanError(f"Row {row} of the events lacks a name or a date. Fill or drop it.")
        events.setdefault(title, []).append(first if last in (None, first) else (first, last))
    return events
