"""Refuses the spans that a plan's grid gives no meaning to."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hitherto.columns.times import DAY
from hitherto.errors import LeakError, PlanError
from hitherto.time.grid import Grid
from hitherto.time.spans import Span
from hitherto.time.windows import Point, Reach


def check_reaches(reaches: Sequence[Reach], grid: Grid) -> None:
    for reach in reaches:
        for span in reach.spans:
            if grid.axis == "elapsed" and not span.is_even:
                raise PlanError(
                    f"'{span}' needs a calendar, but the plan's time is elapsed, not a date. "
                    "Give a fixed length, such as '30d'."
                )
        if isinstance(reach, Point) and reach.back.workdays and not reach.from_known:
            _require_known(reach)
        if isinstance(reach, Point) and reach.back.is_clock and grid.step and not reach.within:
            _require_landing(reach.back, grid, f"Going back {reach.back}")
            if reach.from_known and reach.delay.clock_spans:
                delay = reach.delay.longest
                _require_landing(delay, grid, f"The horizon and delay of {delay}", is_delay=True)


def _require_known(lag: Point) -> None:
    """Refuse a lag of working days that only a holiday would make as long as its delay."""
    count = lag.back.workdays
    longest = replace(lag.back, workdays=0) + Span(days=count + 2 * math.ceil(count / 5))
    for delay in lag.delay.clock_spans:
        if not delay.workdays and longest.is_always_shorter_than(delay):
            enough = Span(workdays=math.ceil(delay.usual_nanos / Span(workdays=1).usual_nanos))
            raise LeakError(
                f"A lag of {lag.back} is too short: {lag.delay.reason}. "
                f"Use a lag of '{enough}' or more."
            )


def _require_landing(span: Span, grid: Grid, what: str, is_delay: bool = False) -> None:
    if lands(span, grid):
        return
    steps = span.usual_nanos / grid.step.usual_nanos
    # A shorter delay would let the plan read values that are not yet known.
    which, count = ("next", math.ceil(steps)) if is_delay else ("nearest", max(round(steps), 1))
    minutes = " Months are written 'mo'; 'm' is minutes." * (
        bool(grid.step.months) and span.usual_nanos < DAY
    )
    other = " If the rows are no such series, pass freq= or freq=None." * (grid.declared == "auto")
    raise PlanError(
        f"{what} falls between rows, which are {grid.freq} apart. "
        f"The {which} whole number of steps is {grid.span_of(count)!r}.{minutes}{other}"
    )


def lands(span: Span, grid: Grid) -> bool:
    """Whether a clock span leads from one time of a series to another."""
    step = grid.step
    if step.is_even and not DAY % step.usual_nanos:
        return not span.nanos % step.usual_nanos
    # A week is five working days, but for holidays.
    return replace(grid, workdays=None).steps_in(span) is not None
