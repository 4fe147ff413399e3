"""Times moved by a span or by steps, under the rules of the grid that they carry."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.times import DAY, HOUR, NO_TIME, Times
from hitherto.columns.zones import from_local, periods
from hitherto.kernels import clock
from hitherto.kernels.arrays import Ints
from hitherto.time.grid import grid_on
from hitherto.time.months import add_months, months_of
from hitherto.time.spans import Span
from hitherto.time.workdays import add_workdays


def fixed_ticks(time: Times, span: Span) -> int | None:
    """A clock span's length, unless that depends on the date."""
    if span.months or span.workdays or (span.days and time.zone):
        return None
    # Rounded up, so that a delay finer than the ticks still hides the row's own time.
    return -(-span.usual_nanos // time.unit)


def back(time: Times, span: Span, exact: bool = False) -> Times:
    """Each instant, a clock span earlier. In a series of months, a stamp goes to a stamp.

    With `exact`, a local time that never happened becomes missing, and a missing one stays so.
    Without it, none may be missing.
    """
    if (length := fixed_ticks(time, span)) is not None:
        earlier = time.ticks - length
        if exact and time.zone:
            earlier[time.ticks == NO_TIME] = NO_TIME
        return time.like(earlier)
    months = span.months
    if span.workdays or (months and grid_on(time).day is not None):
        time, months = _on_calendar(time, -months, -span.workdays, 0), 0
    out = np.empty(len(time), np.int64)
    starts, offsets = periods(time.rules, time.unit)
    fixed = -(-span.nanos // time.unit)
    clock.shift_back(
        time.ticks, months, span.days, fixed, time.per_day, starts, offsets, exact, out
    )
    return time.like(out)


def moved(time: Times, steps: int | Ints) -> Times:
    """The times of a series, so many steps later; `steps` may be negative, and one for each."""
    grid = grid_on(time)
    step = grid.step
    if step and fixed_ticks(time, step) is None:
        later = _on_calendar(time, step.months * steps, step.workdays * steps, step.days * steps)
        if time.zone is None:
            return later
        # A row that a skipped midnight moved to 01:00 is followed by rows at midnight.
        skipped = time.like(time.ticks - 1).local() + 1
        on_time = np.where(skipped % time.per_day == 0, skipped, time.local()) == time.local()
        days = later.local() // time.per_day
        midnights = from_local(days * time.per_day, time.rules, time.unit)
        return time.like(np.where(on_time | (time.ticks == NO_TIME), later.ticks, midnights))
    if step.usual_nanos % (time.unit or 1):
        time = time.in_unit(1)
    length = step.usual_nanos // time.unit if step else grid.stride
    return time.like(np.where(time.ticks == NO_TIME, NO_TIME, time.ticks + steps * length))


def in_turn(time: Times, spans: Sequence[Span]) -> list[Span]:
    """Spans to take off one after another. In a series of months, months go first, from stamps."""
    if len(spans) > 1 and grid_on(time).step.months:
        return [sum(spans, Span())]
    return [span for span in spans if span]


def goes_by_period(read: Times, span: Span) -> bool:
    """Whether the span leads to a month or day of the series `read`, however that is stamped."""
    if read.grid is None or span.nanos:
        return False
    step = grid_on(read).step
    if step.months:
        return not (span.days or span.workdays)
    return read.zone is not None and bool(step.days or step.workdays)


def onto_rows(goals: Times, read: Times, after: Ints, firsts: Ints, stops: Ints) -> Times:
    """Each goal, moved to the row of its month or day, if its entity has just one there.

    `read[firsts[i]:stops[i]]` are the entity's rows, and `after[i]` is the first past the goal.
    """
    if not len(read):
        return goals
    missed = np.flatnonzero((after == firsts) | (read.ticks[after - 1] != goals.ticks))
    near = after[missed] + np.arange(-2, 2)[:, None]
    ticks = read.ticks.take(near, mode="clip")
    same = _periods(read, ticks.ravel()).reshape(near.shape) == _periods(read, goals.ticks[missed])
    same &= (near >= firsts[missed]) & (near < stops[missed])
    alone = same.sum(axis=0) == 1
    landed = goals.ticks.copy()
    landed[missed[alone]] = (ticks * same).sum(axis=0)[alone]
    return goals.like(landed)


def slack(time: Times | None, spans: Sequence[Span]) -> Span:
    """By how much a later row's window may start before an earlier row's."""
    if time is None:
        return Span()
    workdays = 2 * any(span.workdays for span in spans)
    if any(span.months for span in spans):
        # Four days can land on a month's last, twice over. A series needs the whole month.
        return Span(nanos=(40 if grid_on(time).step.months else 8) * DAY, workdays=workdays)
    if time.zone and any(span.days or span.workdays for span in spans):
        by_day = goes_by_period(time, Span(days=1))
        return Span(nanos=(28 if by_day else 4) * HOUR, workdays=workdays)
    return Span(workdays=workdays)


def _periods(read: Times, ticks: Ints) -> Ints:
    days = read.like(ticks).local() // read.per_day
    return months_of(days) if grid_on(read).step.months else days


def _on_calendar(time: Times, months: int | Ints, workdays: int | Ints, days: int | Ints) -> Times:
    """Add these, in this order, and keep the time of day."""
    grid, present = grid_on(time), time.ticks != NO_TIME
    if not present.any():
        return time
    local = time.local()
    dates, time_of_day = np.divmod(np.where(present, local, local.max()), time.per_day)
    if np.any(months):
        dates = add_months(dates, months, grid.day, grid.workdays)
    if np.any(workdays):
        dates = add_workdays(dates, workdays, grid.workdays)
    wall: Ints = np.add((dates + days) * time.per_day, time_of_day)
    ticks = from_local(wall, time.rules, time.unit)
    return time.like(np.where(present, ticks, NO_TIME))
