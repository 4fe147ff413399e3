"""Wall-clock arithmetic on integer ticks.

A time zone is two arrays: `offsets[k]` ticks are added to UTC from the instant `starts[k]` on.
"""

from hitherto.kernels.arrays import Ints
from hitherto.kernels.jit import kernel

NO_TIME = -(2**63)


@kernel
def civil_from_days(days: int) -> tuple[int, int, int]:
    """Year, month and day of a day counted from 1970-01-01."""
    # Years that start in March put the leap day last; 400 of them are 146,097 days.
    era, day_of_era = divmod(days + 719468, 146097)
    year = (day_of_era - day_of_era // 1460 + day_of_era // 36524 - day_of_era // 146096) // 365
    day_of_year = day_of_era - (365 * year + year // 4 - year // 100)
    since_march = (5 * day_of_year + 2) // 153
    day = day_of_year - (153 * since_march + 2) // 5 + 1
    return era * 400 + year + (since_march >= 10), (since_march + 2) % 12 + 1, day


@kernel
def month_start(months: int) -> int:
    """The day, from 1970-01-01, on which a month counted from January of year 0 starts."""
    year, since_march = divmod(months - 2, 12)
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * since_march + 2) // 5 - 719468


@kernel
def _period_of(tick: int, starts: Ints, guess: int) -> int:
    """The zone's period that holds an instant. Times mostly come in order, so guess first."""
    low, high = 0, len(starts)
    if starts[guess] <= tick and (guess + 1 == high or tick < starts[guess + 1]):
        return guess
    while high - low > 1:
        middle = (low + high) // 2
        if starts[middle] <= tick:
            low = middle
        else:
            high = middle
    return low


@kernel
def to_local(ticks: Ints, starts: Ints, offsets: Ints, out: Ints) -> None:
    period = len(starts) - 1
    for i in range(len(ticks)):
        if ticks[i] == NO_TIME:
            out[i] = NO_TIME
        else:
            period = _period_of(ticks[i], starts, period)
            out[i] = ticks[i] + offsets[period]


@kernel
def shift_back(
    ticks: Ints,
    months: int,
    days: int,
    fixed: int,
    per_day: int,
    starts: Ints,
    offsets: Ints,
    exact: bool,
    out: Ints,
) -> None:
    """Go back `months` and `days` on the wall clock, then `fixed` ticks.

    With `exact`, a local time that never happened gives NO_TIME and one that happened twice the
    earlier. Otherwise, as in Polars, the first moves forward by the gap and the second keeps the
    row's own offset.
    """
    here = before = after = len(starts) - 1
    for i in range(len(ticks)):
        if ticks[i] == NO_TIME:
            out[i] = NO_TIME
            continue
        here = _period_of(ticks[i], starts, here)
        local = ticks[i] + offsets[here]
        if months:
            today, time_of_day = divmod(local, per_day)
            year, month, day = civil_from_days(today)
            goal = year * 12 + month - 1 - months
            local = min(month_start(goal) + day, month_start(goal + 1)) - 1
            local = local * per_day + time_of_day
        local -= days * per_day

        before = _period_of(local - per_day, starts, before)
        after = _period_of(local + per_day, starts, after)
        instant = local - offsets[before]
        if before != after:
            later = local - offsets[after]
            early_holds, late_holds = instant < starts[after], later >= starts[after]
            keeps_offset = not exact and offsets[after] == offsets[here]
            if late_holds and (keeps_offset or not early_holds):
                instant = later
            elif exact and not early_holds:
                out[i] = NO_TIME
                continue
        out[i] = instant - fixed
