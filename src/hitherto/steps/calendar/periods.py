"""The days that a weekly or longer row stands for."""

from dataclasses import dataclass

import numpy as np

from hitherto.columns.times import DAY
from hitherto.errors import PlanError
from hitherto.kernels.arrays import Ints
from hitherto.time.grid import Grid
from hitherto.time.months import FIRST_WORKDAY, LAST_DAY, LAST_WORKDAY, first_days, months_of


@dataclass(frozen=True)
class Period:
    """So many days or months. `before` of them precede the one that is stamped."""

    length: int = 1
    in_months: bool = False
    # None for the calendar's own quarters or years, wherever in them the stamp lies.
    before: int | None = 0

    def days(self, stamps: Ints) -> tuple[Ints, Ints]:
        """The first and last day of the rows that are stamped on these days."""
        own = months_of(stamps) if self.in_months else stamps
        first = own - (own % self.length if self.before is None else self.before)
        if self.in_months:
            return first_days(first), first_days(first + self.length) - 1
        return first, first + self.length - 1

    def spanned(self, stamps: range) -> range:
        """All the days of rows that are stamped within these days."""
        if not stamps or self == ONE_DAY:
            return stamps
        first, last = self.days(np.array([stamps[0], stamps[-1]]))
        return range(first[0], last[1] + 1)


ONE_DAY = Period()


def period_of(grid: Grid) -> Period:
    """The period of a plan's rows. Refuses weeks that could lie either side of their stamps."""
    step, stamps = grid.step, grid.stamps
    if months := step.months:
        if stamps is None and grid.day in (1, FIRST_WORKDAY, LAST_DAY, LAST_WORKDAY):
            stamps = "start" if grid.day in (1, FIRST_WORKDAY) else "end"
        if stamps is None and not 12 % months:
            return Period(months, True, None)
        return Period(months, True, (months - 1) * (stamps == "end"))
    days, rest = divmod(step.usual_nanos, DAY)
    if stamps is None and days >= 7 and not rest:
        raise PlanError(
            f"The rows are {grid.freq} apart, and a row's date may be the first or the last day "
            "that it covers. Say which, with stamps='start' or stamps='end' on the plan. If each "
            "row stands for its own day alone, pass freq=None."
        )
    if stamps is None or rest or days < 2:
        return ONE_DAY
    return Period(days, False, (days - 1) * (stamps == "end"))
