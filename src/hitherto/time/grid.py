"""The time grid: whether rows are a series or events, and the step of a series."""

from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, get_args

from hitherto.columns.times import DAY, HOUR, SECOND, Times
from hitherto.columns.zones import ZONE_RULES
from hitherto.errors import PlanError, shorten
from hitherto.time.months import FIRST_WORKDAY, LAST_DAY, LAST_WORKDAY, StampDay
from hitherto.time.spans import Span, parse_clock, spell_step
from hitherto.time.workdays import region_of

# What the time column holds. Elapsed times are a clock with no calendar; the last two only order.
Axis = Literal["dates", "elapsed", "integers", "fractions"]

# The ticks to 1, on an axis of fractions.
FRACTION_TICKS = 10**9
UNITS = {
    "ns": 1,
    "us": 1000,
    "ms": SECOND // 1000,
    "s": SECOND,
    "m": 60 * SECOND,
    "min": 60 * SECOND,
    "h": HOUR,
    "d": DAY,
    "D": DAY,
    "w": 7 * DAY,
}
_CYCLES = (Span(nanos=60 * SECOND), Span(nanos=HOUR), Span(days=1), Span(days=7))
_YEAR = Span(months=12)


@dataclass(frozen=True)
class Grid:
    """What a plan declares about its time, and what `fit` has settled.

    The plan's `Times` carry their grid, so that spans are taken off them by its rules.

    >>> weekly = Grid.declare("1w")
    >>> weekly.is_series, weekly.steps_in(Span(days=28)), weekly.seasons
    (True, 4, (52,))
    """

    # The plan's `freq=`, `stamps=`, `unit=` and `workdays=`.
    declared: str | float | None = "auto"
    stamps: str | None = None
    unit: str | None = None
    workdays: str | None = None
    # None until a time column has been read.
    axis: Axis | None = None
    # Whether the zone follows Python's rules, as pandas does, and not those built into Polars.
    system_zone: str | None = None
    # The step of a series: clock time, or a number where the time only orders rows.
    freq: str | float | None = None
    # In a series of months, the day that is stamped, if there is a rule to it.
    day: StampDay | None = None
    # False before `fit`, and for a plan that was saved before plans had a grid.
    is_settled: bool = False

    @classmethod
    def declare(
        cls,
        freq: object = "auto",
        stamps: object = None,
        unit: object = None,
        workdays: object = None,
    ) -> "Grid":
        """Check a plan's arguments."""
        if not (stamps is None or (isinstance(stamps, str) and stamps in ("start", "end"))):
            raise PlanError(f"stamps= is 'start' or 'end', not {shorten(repr(stamps))}.")
        if not (unit is None or (isinstance(unit, str) and unit in UNITS)):
            raise PlanError(
                f"unit= is what the numbers in the time column count, not {shorten(repr(unit))}. "
                "Give one of ns, us, ms, s, min, h, d and w."
            )
        if not (workdays is None or isinstance(workdays, str)):
            raise PlanError(
                "workdays= names a market or a place, such as 'NYSE', 'US' or 'DE-BY', "
                f"not {shorten(repr(workdays))}."
            )
        if workdays is not None:
            region_of(workdays)
        declared = _parse_freq(freq)
        return cls(declared, stamps, unit, workdays, freq=None if declared == "auto" else declared)

    def arguments(self) -> dict[str, Any]:
        """Those of the plan's arguments that are not their defaults."""
        given = {"stamps": self.stamps, "unit": self.unit, "workdays": self.workdays}
        freq = {} if self.declared == "auto" else {"freq": self.declared}
        return freq | {name: value for name, value in given.items() if value is not None}

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Grid":
        grid = cls.declare(saved["declared"], saved["stamps"], saved["unit"], saved["workdays"])
        axis, freq, day = saved["axis"], _parse_freq(saved["freq"]), saved["day"]
        days = (None, FIRST_WORKDAY, LAST_WORKDAY, *range(1, LAST_DAY + 1))
        if saved["system_zone"] not in (None, *ZONE_RULES):
            raise ValueError("the grid has zone rules that are unknown")
        if axis not in (None, *get_args(Axis)) or freq == "auto" or day not in days:
            raise ValueError("the grid is not one that fit could have settled")
        grid = replace(grid, axis=axis, system_zone=saved["system_zone"], freq=freq, day=day)
        return replace(grid, is_settled=bool(saved["is_settled"]))

    def for_events(self) -> "Grid":
        """The grid of another table's rows: read in the same way, but no series."""
        return replace(self, declared=None, stamps=None, freq=None, day=None, is_settled=True)

    @property
    def is_series(self) -> bool:
        return self.freq is not None

    @property
    def is_dated(self) -> bool:
        """Whether times lie on the calendar."""
        return self.axis in (None, "dates")

    @cached_property
    def step(self) -> Span:
        """The step of a series on a clock; otherwise empty."""
        return parse_clock(self.freq, "freq") if isinstance(self.freq, str) else Span()

    @property
    def stride(self) -> int:
        """The ticks to a step, in a series whose time only orders rows."""
        assert isinstance(self.freq, int | float)
        return round(self.freq * (FRACTION_TICKS if self.axis == "fractions" else 1))

    def steps_in(self, span: Span) -> int | None:
        """How many steps a span is; None for events, or unless it is always one whole number.

        A span of rows is that many steps. Clock changes are left aside.
        """
        step = self.step
        if not span.is_clock:
            return span.rows if self.is_series else None
        if step.months:
            whole, length, size = span == Span(months=span.months), span.months, step.months
        elif step.workdays:
            whole = not (span.months or span.nanos or span.days % 7)
            whole &= not (span.days and self.workdays)
            length, size = span.workdays + span.days // 7 * 5, step.workdays
        else:
            whole, length, size = span.is_even, span.usual_nanos, step.usual_nanos
        return length // size if size and whole and not length % size else None

    def span_of(self, steps: int) -> str | int:
        """So many steps as users write them: clock time, or else rows."""
        return spell_step(self.step * steps) if self.step else steps

    @property
    def seasons(self) -> tuple[int, ...]:
        """The usual seasonal periods in steps, shortest first: 24 and 168 for hours."""
        if not (step := self.step):
            return ()
        plain = replace(self, workdays=None)
        periods = [plain.steps_in(cycle) for cycle in _CYCLES]
        if step.usual_nanos >= DAY:
            periods.append(int(_YEAR.usual_nanos / step.usual_nanos))
        elif step.usual_nanos >= 60 * SECOND:
            periods = periods[2:]
        return tuple([period for period in periods if period and period > 1][:2])

    def spell_number(self, tick: int, unit: int) -> str:
        """A time that is no date, for a message. `unit` is the nanoseconds to a tick."""
        if self.axis != "elapsed":
            return str(tick / FRACTION_TICKS if self.axis == "fractions" else tick)
        number = Decimal(tick * unit) / UNITS[self.unit or "s"]
        return f"{number:f}{'' if self.unit else 's'}"


NO_GRID = Grid()


def grid_on(time: Times) -> Grid:
    """The grid that these times carry."""
    grid: Grid = time.grid or NO_GRID
    return grid


def _parse_freq(freq: object) -> str | float | None:
    if freq is None or (isinstance(freq, str) and freq == "auto"):
        return freq
    if isinstance(freq, int | float) and not isinstance(freq, bool) and 1e-9 <= freq < 2**64:
        return freq
    if not isinstance(freq, str):
        raise PlanError(
            f"freq= is the step between an entity's rows, not {shorten(repr(freq))}. Give a clock "
            "time such as '1h', a number if the time is numbers, None for events, or 'auto'."
        )
    step = parse_clock(freq, "freq")
    if sum(map(bool, (step.months, step.workdays, step.days or step.nanos))) > 1:
        raise PlanError(f"freq={freq!r} mixes units. Give one step, such as '1mo' or '1bd'.")
    return spell_step(Span(nanos=step.usual_nanos) if step.nanos else step)
