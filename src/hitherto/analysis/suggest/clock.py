"""Finds a table's time column, its entities and its sampling step."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from hitherto.columns.categories import group_codes
from hitherto.columns.columns import Column, as_numbers, as_text, is_missing
from hitherto.columns.fields import NUMERIC, Field
from hitherto.columns.times import NO_TIME, Times
from hitherto.errors import ColumnError, shorten
from hitherto.io.plan_time import plan_time
from hitherto.io.time_parts import part_named
from hitherto.kernels.arrays import Array, Ints
from hitherto.reader.options import option
from hitherto.time.sampling import gap_sizes, sampling_of
from hitherto.time.settling import grid_of
from hitherto.time.spans import DAY, HOUR, SECOND, Span
from hitherto.time.stamps import are_midnights
from hitherto.time.timeline import Timeline

TypedColumns = dict[str, tuple[Field, Column]]

MONTH = Span(months=1).usual_nanos
_MILLISECOND = SECOND // 1000
_HOURS = {"h", "hr", "hour", "hours", "time", "hora", "heure", "stunde", "uhrzeit"}
_COUNTERS = {"t", "time", "timestamp", "ts", "date", "day", "week", "period", "step", "year"}
# Ways to hold a time in parts, the finest first. Only the first two parts of each are needed.
_PARTS = (
    ("year", "month", "day", "hour", "minute"),
    ("year", "doy", "hour", "minute"),
    ("year", "week"),
    ("year", "quarter"),
)
_DATE = r"^(\d\d?[-/.]\w{1,3}[-/.]\d{4}|\d\d?[-/]\w{1,3}[-/]\d\d|\d{4}[-/]\d\d?[-/]\d\d?)([ T]|$)"
# Fewer times than this, such as the date of an export, cannot carry a backtest.
_LEAST_TIMES = 5
# Up to this share of rows may repeat a time, as at a clock change, in what is still one series.
FEW_TIES = 0.02


def words_of(name: str) -> set[str]:
    """`"storeID"` has the words `store` and `id`."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", name)}


def find_time(columns: TypedColumns) -> tuple[str, ...]:
    """The columns that most probably say when each row happened, or none."""
    stamps = {name: time for name, part in columns.items() if (time := as_time(*part))}
    if stamps:
        name = min(stamps, key=lambda name: _unfitness(stamps[name]))
        whole_days = are_midnights(stamps[name])
        hours = [own for own, part in columns.items() if whole_days and _holds_hours(*part)]
        return (name, *hours[:1])
    numbers = [name for name, (field, _) in columns.items() if field.kind in NUMERIC]
    # "years_employed" is no part of a time, so a name must be the part's alone.
    named = {part_named(name): name for name in reversed(columns) if len(words_of(name)) == 1}
    for layout in _PARTS:
        parts: list[str] = []
        for part in layout:
            if part not in named or not _is_time([columns[n] for n in (*parts, named[part])]):
                break
            parts.append(named[part])
        if len(parts) > 1:
            return tuple(parts)
    for name in numbers:
        if name.strip().lower() in _COUNTERS and _is_time([columns[name]]):
            steps = np.diff(as_numbers(columns[name][1]))
            # A day of the month or a duration falls back often; a counter, once an entity.
            if np.mean(steps >= 0) > 0.98 and np.count_nonzero(steps) >= 20:
                return (name,)
    refuse_unread_dates(columns)
    return ()


def find_entities(columns: TypedColumns, ticks: Ints) -> tuple[str, ...]:
    """One or two columns within which times do not repeat, and whose series are long."""
    times, codes = np.unique(ticks, return_inverse=True)
    keys: dict[str, Array] = {}
    for name, (field, column) in columns.items():
        if field.kind in NUMERIC and np.nan_to_num(as_numbers(column) % 1).any():
            continue
        own = group_codes([column])[0]
        if 1 < len(np.unique(own)) <= len(ticks) / 4:
            keys[name] = own
    simplest = sorted(keys, key=lambda name: len(np.unique(keys[name])))
    for names in [*combinations(simplest, 1), *combinations(simplest[:8], 2)]:
        entity = group_codes([keys[name] for name in names])[0].astype(np.int64)
        count, cells = len(np.unique(entity)), len(np.unique(entity * len(times) + codes))
        # In a sparse grid any column would do, by chance.
        if cells >= (1 - FEW_TIES) * len(ticks) >= max(0.2 * count * len(times), 4 * count):
            return names
    return ()


@dataclass(frozen=True)
class Pace:
    """How far apart an entity's rows are. Lengths of history are counted in such steps."""

    # The usual step: in nanoseconds, or 0 where history is counted in rows.
    nanos: int
    # Whether rows lie on a grid of that step, so that lags find them.
    is_regular: bool
    # The share of rows that repeat their entity's previous time.
    ties: float
    # The steps that a typical entity's rows span.
    length: float
    # How far a row may lie off the grid, as with a jittery clock.
    slack: str | None = None
    # Whether the steps are working days, five of which make a week.
    in_workdays: bool = False

    @classmethod
    def of(cls, timeline: Timeline, in_rows: bool) -> "Pace":
        sizes = np.diff(timeline.offsets)
        rows = float(np.median(sizes.repeat(sizes)))
        if (time := timeline.time) is None:
            return cls(0, True, 0, rows)
        gaps = np.delete(np.diff(time.ticks), timeline.offsets[1:-1] - 1)
        ties = float(np.mean(gaps == 0)) if len(gaps) else 0.0
        if in_rows or not time.unit or not gaps.any():
            return cls(0, ties <= FEW_TIES, ties, rows)
        series = grid_of(timeline).step
        if series:
            step, slack, is_regular = series.usual_nanos, None, True
        else:
            gaps = gaps[gaps > 0].astype(np.float64) * time.unit
            step, slack = _rough_step(timeline, gaps)
            is_regular = bool(np.mean(np.abs(gaps / step - 1) < 0.15) > 0.6) and ties <= FEW_TIES
        spans = time.ticks[timeline.offsets[1:] - 1] - time.ticks[timeline.offsets[:-1]]
        length = float(np.median(spans.repeat(sizes))) * time.unit / step
        return cls(step, is_regular, ties, length, slack, bool(series.workdays))

    def span(self, steps: float) -> int | str:
        """So many steps, as a plan writes them."""
        count = max(round(steps), 1)
        if not self.nanos:
            return count
        if self.in_workdays:
            return str(Span(workdays=count))
        if self.nanos % MONTH == 0:
            return str(Span(months=count * self.nanos // MONTH))
        return spell_nanos(count * self.nanos)

    def steps_to_cover(self, horizon: Span) -> int:
        """The shortest lag that the horizon allows."""
        if not self.nanos:
            return max(horizon.rows, 1)
        return max(-(-horizon.usual_nanos // self.nanos), 1)


def _rough_step(timeline: Timeline, gaps: Array) -> tuple[int, str | None]:
    """For rows that are no series: their usual gap, rounded, and how far off it they may lie."""
    sampling = sampling_of([gap_sizes(timeline)])
    assert sampling is not None
    usual = sampling["clock_step"] or sampling["interval"]
    if usual > 27 * DAY and abs(usual / MONTH - (months := round(usual / MONTH))) < 0.1 * months:
        return months * MONTH, "3d"
    units = (DAY, HOUR, 60 * SECOND, SECOND, _MILLISECOND)
    for unit in units:
        step = max(round(usual / unit), 1) * unit
        if np.mean(gaps == step) > 0.6:
            return step, None
    unit = next((unit for unit in units if usual >= 0.9 * unit), _MILLISECOND)
    step = max(round(usual / unit), 1) * unit
    return step, spell_nanos(max(step // 3 // _MILLISECOND, 1) * _MILLISECOND)


def spell_nanos(nanos: int) -> str:
    return str(Span(days=nanos // DAY, nanos=nanos % DAY))


def refuse_unread_dates(columns: TypedColumns, where: str = "") -> None:
    """Taken for a category, they would have the rows split at random."""
    for name, (field, column) in columns.items():
        if field.sort == "text":
            texts = as_text(column).drop_nulls().unique(maintain_order=True)
            if len(texts) >= _LEAST_TIMES and texts.str.contains(_DATE).sum() > 0.9 * len(texts):
                untimed = f" If the rows have no time, pass {option('time', [])}." * (not where)
                raise ColumnError(
                    f"{name!r}{where} seems to hold dates as text, such as "
                    f"{shorten(repr(texts[0]))}. Parse them first; ht.read does so for files."
                    + untimed
                )


def as_time(field: Field, column: Column) -> Times | None:
    if field.kind in NUMERIC or is_missing(column).mean() > 0.5:
        return None
    if field.sort == "text" and not as_text(column).drop_nulls()[0][:4].isdigit():
        return None
    try:
        time = plan_time([(field, column)])[1]
    except ColumnError:
        return None
    return time if len(np.unique(time.ticks)) >= _LEAST_TIMES else None


def _unfitness(time: Times) -> tuple[float, bool]:
    """The time is seldom missing, and rows tend to come in its order. Else it stands first."""
    present = time.ticks != NO_TIME
    steps = np.diff(time.ticks[present])
    in_order = max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.9
    return round(1 - present.mean(), 2), not in_order


def _holds_hours(field: Field, column: Column) -> bool:
    if field.kind not in NUMERIC or is_missing(column).mean() > 0.5:
        return False
    hours = pl.Series(as_numbers(column), nan_to_null=True).drop_nulls().unique().to_numpy()
    # "hours_worked" and "wait_time" are no times of day.
    is_named = bool(words := words_of(field.name) - {"of", "day"}) and words <= _HOURS
    return is_named and len(hours) > 1 and hours.min() >= 0 and hours.max() <= 24


def _is_time(parts: list[tuple[Field, Column]]) -> bool:
    try:
        plan_time(parts)
    except ColumnError:
        return False
    return True
