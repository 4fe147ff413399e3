"""One-off events that users list themselves."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_times
from hitherto.errors import PlanError, listing, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Array, Ints
from hitherto.steps.calendar.local_time import prefix, require_clock, time_input
from hitherto.steps.calendar.parts import day_number, weekday
from hitherto.steps.calendar.special_days import (
    Columns,
    Entry,
    SpecialDays,
    check_gives,
    consult,
    day_range,
    diary_fields,
)

MAX_NAMES = 5000


class Events(Step):
    """Flags for days that you list, such as sales or strikes, and the days to and from them.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 3, d) for d in (1, 4, 5, 6)]})
    >>> sale = ht.Events({"sale": [("2024-03-04", "2024-03-05")]}, give=["each", "until"])
    >>> ht.Plan([sale], time="day").fit_transform(days).to_dict(as_series=False)
    {'event_sale': [0, 1, 1, 0], 'event_until': [3, 0, 0, None]}

    Events are whole local days, and count as planned: list only what was known in advance.

    Args:
        events: For each name, a list of dates and `(first, last)` pairs, both days included.
            Or a table with a column of names, one of dates and optionally one of last dates.
        give: One or a list of: `"each"`, a flag per name; `"flag"`, 1 during any event; `"until"`
            and `"since"`, the days to the next and from the latest, 0 during one and missing
            when there is none; `"workday"`, 1 from Monday to Friday outside events.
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
        self.entries = [
            _entry(title, when, column)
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
        stem = f"{prefix(self.of, require_clock(context.inputs[0]))}event"
        asked = Columns(self.gives, len(self.titles) * ("each" in self.gives))
        diaries = [SpecialDays(self.entries, asked, _works)]

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            return [consult(times, day_range(times), diaries, None, asked)]

        return RowWise(diary_fields(stem, self.gives, self.titles, self.name is not None), compute)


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


def _entry(title: str, when: Any, column: int) -> Entry:
    ends = when if isinstance(when, list | tuple) and len(when) == 2 else (when, when)
    first, last = map(_as_date, ends)
    if first is None or last is None:
        raise PlanError(
            f"Cannot read {shorten(repr(when))} as a day of {shorten(repr(title))}. "
            "Give a date, text such as '2024-03-01', or a (first, last) pair of them."
        )
    if last < first:
        raise PlanError(
            f"{shorten(repr(title))} would end on {last}, before it starts on {first}. "
            "Give the first day, then the last."
        )
    return Entry(day_number(first), day_number(last), column)


def _as_date(value: object) -> dt.date | None:
    """The day of a date, a datetime or year-first text."""
    try:
        text = value.isoformat() if isinstance(value, dt.date) else value
        return dt.datetime.fromisoformat(text).date() if isinstance(text, str) else None
    except ValueError:
        return None


def _from_table(table: Any) -> dict[str, list[Any]]:
    """A Polars or pandas frame as the dict that says the same."""
    names, dates = {}, {}
    for label in table.columns:
        series = table[label]
        if hasattr(series, "notna"):
            series = series.astype(object).where(series.notna(), None)
        values = series.to_list()
        days = [_as_date(value) for value in values]
        if [day is None for day in days] == [value is None for value in values]:
            dates[label] = days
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
