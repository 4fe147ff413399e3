"""Settles the grid from the rows. Nothing else works out whether they are a series."""

import math
from dataclasses import replace

import numpy as np

from hitherto.columns.table import Table
from hitherto.columns.times import ORDER_ONLY
from hitherto.errors import ColumnError, PlanError
from hitherto.time.gaps import EARLY, LATE, Gaps, Tally, tally_of
from hitherto.time.grid import FRACTION_TICKS, Grid, grid_on
from hitherto.time.months import FIRST_WORKDAY, LAST_DAY, LAST_WORKDAY, StampDay
from hitherto.time.spans import Span, spell_step
from hitherto.time.timeline import Timeline, timeline_of

# Where several describe every row, the first of them is taken.
_EXACT_DAYS: tuple[StampDay, ...] = (LAST_DAY, *range(1, LAST_DAY), LAST_WORKDAY, FIRST_WORKDAY)
# Shorter tables are as quick to sort as to sample.
_SAMPLED_FROM = 1 << 15


def grid_of(timeline: Timeline) -> Grid:
    """The grid of some rows, under whatever was declared when their times were read.

    >>> import numpy as np
    >>> from hitherto.columns.times import Times
    >>> ends = np.array(["2024-01-31", "2024-02-29", "2024-03-31"], "M8[us]").view(np.int64)
    >>> grid_of(Timeline(3, np.array([0, 3]), Times(ends))).freq
    '1mo'
    """
    if timeline.time is None:
        return Grid(is_settled=True)
    grid = grid_on(timeline.time)
    if grid.axis is None:
        grid = replace(grid, axis="integers" if timeline.time.unit == ORDER_ONLY else "dates")
    return settle(grid, tally(grid, timeline))


def tally(grid: Grid, timeline: Timeline) -> Tally:
    """What `settle` needs to know of these rows. Add up those of a table's parts."""
    return tally_of(timeline, grid.is_dated, grid.workdays)


def is_surely_events(grid: Grid, table: Table, by: tuple[str, ...]) -> bool:
    """Whether a sample shows that a whole table is no series, which spares sorting it.

    A series would put 50 or more pairs of rows one step apart into this sample, on average. The
    chance of under 4 is below 1e-17.
    """
    if table.n < _SAMPLED_FROM:
        return False
    size = math.isqrt(200 * table.n)
    rows = np.random.default_rng(0).choice(table.n, size, replace=False, shuffle=False)
    found = tally(grid, timeline_of(table.select(by).take(np.sort(rows)), by))
    if (gaps := found.fixed) is None:
        return True
    # With few gaps for its rows, the table may have few gaps at all.
    if 2 * gaps.count < size or found.days is not None:
        return False
    return gaps.least != gaps.divisor or gaps.shortest < 4


def settle(grid: Grid, found: Tally) -> Grid:
    """Find the step of an `"auto"` grid, or check a declared one."""
    if grid.declared == "auto":
        grid = replace(grid, freq=_find_freq(grid, found))
    elif grid.is_series:
        _check(grid, found)
    day = _stamp_day(found) if grid.step.months else None
    return replace(grid, day=day, is_settled=True)


def _find_freq(grid: Grid, found: Tally) -> str | float | None:
    """Of the steps that fit, the one that most gaps are; of those, the first listed here."""
    if (fixed := found.fixed) is None:
        return None
    if grid.axis in ("integers", "fractions"):
        if not fixed.is_regular:
            return None
        return fixed.least / FRACTION_TICKS if grid.axis == "fractions" else fixed.least
    months = found.months if found.days and found.stamp_days else None
    is_exact = not found.stamp_days.isdisjoint(_EXACT_DAYS)
    workdays = found.workdays if found.workdays and found.workdays.least == 1 else None
    options: list[tuple[Gaps | None, Span]] = [
        (months if is_exact else None, Span(months=1)),
        (workdays if grid.workdays else None, Span(workdays=1)),
        (found.days, Span(days=1)),
        (fixed, Span(nanos=1)),
        (workdays, Span(workdays=1)),
        (months, Span(months=1)),
    ]
    steps = [(gaps.shortest, one * gaps.least) for gaps, one in options if gaps and gaps.is_regular]
    if not steps:
        return None
    step = max(steps, key=lambda option: option[0])[1]
    return spell_step(step) if step.is_within_limit else None


def _stamp_day(found: Tally) -> StampDay | None:
    near = {LATE: LAST_WORKDAY, EARLY: FIRST_WORKDAY}
    day = next((day for day in (*_EXACT_DAYS, *near) if day in found.stamp_days), None)
    return near.get(day, day) if isinstance(day, str) else day


def _check(grid: Grid, found: Tally) -> None:
    step = grid.step
    if bool(step) != (grid.axis in ("dates", "elapsed")):
        remedy = (
            "holds numbers. Say what they count with unit=, as in unit='s', or give a number"
            if step
            else "is a clock. Give a clock time, such as '1h'"
        )
        raise PlanError(f"freq={grid.freq!r} does not suit the time, which {remedy}.")
    if found.fixed is None:
        raise ColumnError(
            f"freq={grid.freq!r} declares a series, but an entity has several rows at one time. "
            "Name the columns that tell them apart in by=, or pass freq=None for events."
        )
    if step.months or step.workdays:
        gaps, size = found.months if step.months else found.workdays, step.months or step.workdays
    elif step.days and grid.is_dated:
        gaps, size = found.days, step.days
    else:
        gaps, size = found.fixed, step.usual_nanos if step else grid.stride
    if gaps is None or not size or not gaps.fits(size):
        freq = _find_freq(grid, found)
        seen = "They are unevenly spaced" if freq is None else f"Their step is {freq!r}"
        off = ", or lie on days off" * bool(step.workdays)
        raise ColumnError(
            f"freq={grid.freq!r} does not fit the rows: some are not a whole number of such steps "
            f"apart{off}. {seen}, so pass freq={freq!r}, or correct the times."
        )
