"""The problem that a search works on: the roles, a sample of the rows, and their splits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.splits import Splits
from hitherto.analysis.suggest.clock import FEW_TIES, Columns, Pace, find_entities, find_time
from hitherto.analysis.target import Target
from hitherto.core.categories import count_levels
from hitherto.core.columns import as_numbers, take
from hitherto.core.errors import ColumnError, PlanError, listing
from hitherto.core.expressions import Col
from hitherto.core.fields import NUMERIC
from hitherto.core.step import Input
from hitherto.core.table import Table
from hitherto.core.timeline import Timeline, timeline_of
from hitherto.core.times import NO_TIME
from hitherto.engine.roles import Roles
from hitherto.io.frames import Frame
from hitherto.io.read.options import option
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.steps.history.rolling import Rolling

LEAST_ROWS = 20
# The time and the entities are looked for in this many rows.
_GLANCE = 200_000


@dataclass
class Setting:
    roles: Roles
    # The sampled rows, as the user's kind of frame, and the whole table's number of rows.
    data: Any
    full_size: int
    columns: Columns
    target: Target
    timeline: Timeline
    pace: Pace
    # Whether earlier rows mean anything.
    is_ordered: bool
    notes: list[str]
    left_out: dict[str, str]

    @classmethod
    def of(cls, frame: Frame, roles: Roles, asks: tuple[bool, bool], most_rows: int) -> "Setting":
        """`asks` says whether the time, and whether the entities, are still to be found."""
        assert roles.target is not None
        notes: list[str] = []
        left_out: dict[str, str] = {}
        _require_rows(frame, roles.target)
        glance = _read(Frame(_rows(frame, np.arange(min(frame.n, _GLANCE)))), left_out)
        free = {name: part for name, part in glance.items() if name not in roles.labels}
        if asks[0]:
            roles = replace(roles, time=find_time(free))
            notes.append(
                f"Took {' and '.join(map(repr, roles.time))} for the time."
                if roles.time
                else f"Found no time column. If there is one, pass {option('time', 'NAME')}."
            )
        table, _ = frame.read(roles.by, roles.time)
        if roles.horizon.is_clock and not (table.time and table.time.unit):
            raise PlanError(
                f"The horizon '{roles.horizon}' is clock time, but there is no date or datetime "
                f"column to count it on. Name one, as in {option('time', 'date')}, or count rows."
            )
        timeline = timeline_of(table, roles.by)
        if timeline.offsets[-1] < LEAST_ROWS:
            raise ColumnError(f"Too few rows to split: only {timeline.offsets[-1]} have a time.")
        if asks[1] and table.time and Pace.of(timeline, True).ties > FEW_TIES:
            _ask_for_entities(frame, table, [name for name in free if name not in roles.time])

        is_ordered = bool(roles.time or roles.horizon) or _is_signal(glance, roles)
        rows = _sample(table, timeline, is_ordered, most_rows)
        if len(rows) < timeline.offsets[-1]:
            notes.append(f"Searched a sample of {len(rows):,} of the {frame.n:,} rows.")
        sample = Frame(_rows(frame, rows))
        columns = _read(sample, left_out)
        timeline = timeline_of(sample.read(roles.by, roles.time)[0], roles.by)
        pace = Pace.of(timeline, bool(roles.horizon.rows))
        target = Target.read(*columns[roles.target])
        setting = cls(
            roles,
            sample.data,
            frame.n,
            columns,
            target,
            timeline,
            pace,
            is_ordered,
            notes,
            left_out,
        )
        notes += setting._assumptions()
        return setting

    @property
    def reads_target(self) -> bool:
        """With neither a time nor a horizon, rows may be sorted by their labels."""
        return bool(self.roles.time or self.roles.horizon)

    def is_known(self, name: str) -> bool:
        return not self.roles.delay_of(name)

    def arguments(self) -> dict[str, Any]:
        """The roles, as `Plan` takes them."""
        roles = self.roles
        time, by = (x[0] if len(x) == 1 else list(x) or None for x in (roles.time, roles.by))
        horizon = roles.horizon.literal or None
        known = list(roles.known) or ()
        return {"time": time, "by": by, "target": roles.target, "horizon": horizon, "known": known}

    def plan(self, features: list[Input], output: str = "frame") -> Plan:
        return Plan(features, **self.arguments(), output=output)

    def splitting(self) -> dict[str, Any]:
        """Arguments of `Splits`. Much is tested, since many candidates are to be compared."""
        timeline, time = self.timeline, self.timeline.time
        entities = len(timeline.offsets) - 1
        if not self.reads_target and entities > 2:
            return {"groups": list(self.roles.by), "splits": min(entities, 4)}
        if not self.is_ordered:
            return {"splits": 5}
        if time is None:
            return {"test_from": int(self.pace.length * 0.6), "splits": 3}
        ticks = np.unique(time.ticks[timeline.arrange(self.target.present)])  # type: ignore[index]
        start = min(max(int(len(ticks) * 0.6), 1), len(ticks) - 1)
        first = time.like(ticks).spell(start) if time.unit else int(ticks[start])
        return {"test_from": first, "splits": min(max(len(ticks) - start, 1), 4)}

    def splits(self) -> Splits:
        # `Splits` takes only the roles from a plan, but a plan must have a feature.
        earlier = Rolling(self.target.name, "count", "all")
        return Splits(self.plan([earlier if self.is_ordered else Col("any")]), **self.splitting())

    def _assumptions(self) -> list[str]:
        roles, pace, notes = self.roles, self.pace, []
        if pace.ties > FEW_TIES:
            within = " within an entity" * bool(roles.by)
            notes.append(
                f"Times repeat{within} in {pace.ties:.0%} of the rows, so these were taken for "
                f"separate events. If they belong to entities, pass {option('by', 'NAME')}."
            )
        elif pace.nanos:
            notes.append(
                f"Rows are {'' if pace.is_regular else 'unevenly spaced, typically '}"
                f"{pace.span(1)} apart."
                + " Where a time repeats, lags take the last row."
                * bool(pace.ties)
            )
        elif not roles.time:
            notes.append(
                "Rows were taken to follow each other as given."
                if self.is_ordered
                else "Rows were taken to be in no order."
            )
        if not roles.horizon:
            notes.append(
                "With no horizon, every other column of a row counts as known when it is "
                "predicted. Remove any that is not."
            )
        classes = self.target.classes
        kind = f"a class, one of {listing(classes, 6)}" if classes else "a number"
        return [*notes, f"The target {roles.target!r} is {kind}."]


def _require_rows(frame: Frame, target: str) -> None:
    count = int(Target.read(*frame.column(target)).present.sum()) if frame.n else 0
    if count < LEAST_ROWS:
        raise ColumnError(
            f"Too few rows to split: {count} have a value of {target!r}, and choosing features "
            f"takes at least {LEAST_ROWS}. Use more rows, or write the plan yourself."
        )


def _rows(frame: Frame, rows: Ints) -> Any:
    return frame.data.take(rows) if frame.is_pandas else frame.data[rows]


def _read(frame: Frame, left_out: dict[str, str]) -> Columns:
    columns = {}
    for name in frame.names:
        try:
            columns[name] = frame.column(name)
        except ColumnError:
            left_out[name] = "no step can read its type"
    return columns


def _ask_for_entities(frame: Frame, table: Table, names: list[str]) -> None:
    """Lags mean nothing until each series is told from the others."""
    assert table.time is not None
    ticks = table.time.ticks
    start = np.sort(ticks)[-min(len(ticks), _GLANCE)]
    rows = np.flatnonzero((ticks >= start) & (ticks != NO_TIME))
    parts = {name: frame.column(name) for name in names}
    recent = {name: (field, take(column, rows)) for name, (field, column) in parts.items()}
    if found := find_entities(recent, ticks[rows]):
        by = option("by", found[0] if len(found) == 1 else list(found))
        raise ColumnError(
            f"Times repeat, but not within one {' and '.join(map(repr, found))}. If that names "
            f"the entity, pass {by}. If the rows have no entities, pass {option('by', [])}."
        )


def _is_signal(columns: Columns, roles: Roles) -> bool:
    """Whether most numbers follow on from the row before, by more than the target explains."""
    target = Target.read(*columns[str(roles.target)]) if _varies(columns, roles) else None
    smooth = []
    for name, (field, column) in columns.items():
        if field.kind not in NUMERIC or name in roles.labels or target is None:
            continue
        values = as_numbers(column)
        kept = np.isfinite(values) & target.present
        values, labels = values[kept], target.values[kept]
        if len(values) < 1000 or (np.diff(values) >= 0).all():
            continue
        if not target.classes:
            labels = np.quantile(labels, np.linspace(0, 1, 50)).searchsorted(labels)
        codes = labels.astype(np.intp)
        rest = values - (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes]
        smooth.append(np.diff(rest).var() < rest.var())
    return bool(smooth) and np.mean(smooth) > 0.6


def _varies(columns: Columns, roles: Roles) -> bool:
    column = columns[str(roles.target)][1]
    return len(count_levels(column).keys() - {None}) > 1


def _sample(table: Table, timeline: Timeline, is_ordered: bool, most: int) -> Ints:
    """Whole entities if there are many, then their latest rows; in order of entity and time."""
    rng = np.random.default_rng(0)
    rows = timeline.rows_at(np.arange(timeline.offsets[-1]))
    if len(rows) <= most:
        return rows
    if not is_ordered:
        return np.sort(rng.choice(rows, most, replace=False))
    sizes = np.diff(timeline.offsets)
    shuffled = rng.permutation(len(sizes))
    kept = np.zeros(len(sizes), bool)
    kept[shuffled[: max(sizes[shuffled].cumsum().searchsorted(most), 4)]] = True
    chosen = kept.repeat(sizes)
    if timeline.time is None:
        ticks = np.arange(len(rows)) - timeline.offsets[1:].repeat(sizes)
    else:
        ticks = timeline.time.ticks
    rows, ticks = rows[chosen], ticks[chosen]
    return rows[np.sort(ticks.argsort(kind="stable")[-most:])]
