"""The problem that a search works on: the roles, a sample of the rows, and their splits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.given import spelled_as_in, take_rows
from hitherto.analysis.splits import Splits
from hitherto.analysis.suggest.clock import FEW_TIES, Columns, Pace, find_entities, find_time
from hitherto.analysis.suggest.profile import profile_of
from hitherto.analysis.suggest.sampling import glance_at, rows_to_read, sample
from hitherto.analysis.target import MAX_CLASSES, Target
from hitherto.columns.columns import as_numbers
from hitherto.columns.fields import NUMERIC
from hitherto.errors import ColumnError, PlanError, listing
from hitherto.graph.expressions import Col
from hitherto.graph.roles import Roles
from hitherto.graph.step import Input
from hitherto.io.frames import Frame
from hitherto.plan import Plan
from hitherto.reader.options import option
from hitherto.steps.history.rolling import Rolling
from hitherto.time.grid import grid_on
from hitherto.time.timeline import Timeline, timeline_of

LEAST_ROWS = 20


@dataclass
class Setting:
    roles: Roles
    whole: Frame
    # The sampled rows, as the user's kind of frame. All that follows is of them.
    data: Any
    columns: Columns
    target: Target
    timeline: Timeline
    pace: Pace
    # Whether earlier rows mean anything.
    is_ordered: bool
    notes: list[str]
    left_out: dict[str, str]

    @classmethod
    def of(
        cls,
        df: Any,
        target: str,
        time: object,
        by: object,
        horizon: object,
        known: object,
        task: str | None,
        seconds: float,
    ) -> "Setting":
        """The arguments are those of `suggest`."""
        frame = Frame(df)
        roles = spelled_as_in(frame, Roles.parse(time, by, target, horizon, known, None))
        if roles.target is None:
            raise PlanError("Name the column to predict in target=.")
        notes: list[str] = []
        left_out: dict[str, str] = {}
        labels = _read_target(frame, roles.target, task)
        glance = _read(glance_at(frame), left_out)
        free = {name: part for name, part in glance.items() if name not in roles.labels}
        if time is None:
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
        _require_rows(int(np.sum(labels.present & (timeline.rank >= 0))), "a time and a target")
        ties = Pace.of(timeline, in_rows=True).ties
        if by is None and ties > FEW_TIES:
            _ask_for_entities(frame, timeline, [name for name in free if name not in roles.time])

        is_ordered = bool(roles.time or roles.horizon) or _is_signal(glance, roles, labels)
        most = rows_to_read(seconds, glance, is_ordered)
        rows = sample(timeline, labels.present, is_ordered, most)
        if len(rows) < timeline.offsets[-1]:
            notes.append(f"Searched a sample of {len(rows):,} of the {frame.n:,} rows.")
        labels = replace(labels, values=labels.values[rows])
        labels.require_variety(labels.values[labels.present], "sampled row")
        part = Frame(take_rows(frame, rows))
        columns = _read(part, left_out)
        timeline = timeline_of(part.read(roles.by, roles.time)[0], roles.by)
        pace = replace(Pace.of(timeline, bool(roles.horizon.rows)), ties=ties)
        setting = cls(
            roles, frame, part.data, columns, labels, timeline, pace, is_ordered, notes, left_out
        )
        notes += setting._assumptions()
        return setting

    @property
    def reads_target(self) -> bool:
        """With neither a time nor a horizon, rows may be sorted by their labels."""
        return bool(self.roles.time or self.roles.horizon)

    def is_known(self, name: str) -> bool:
        return not self.roles.delay_of(name)

    def plan(self, features: list[Input], output: str = "frame") -> Plan:
        return Plan(features, **self.roles.arguments(), output=output)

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
        ticks = np.unique(time.ticks[np.sort(timeline.rank[self.target.present])])
        start = min(max(int(len(ticks) * 0.6), 1), len(ticks) - 1)
        is_counted = grid_on(time).axis == "integers"
        first = int(ticks[start]) if is_counted else time.like(ticks).spell(start)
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
                * bool(pace.ties and pace.is_regular)
            )
        elif not roles.time:
            notes.append(
                "Rows were taken to follow each other as given."
                if self.is_ordered
                else "Rows were taken to be in no order."
            )
        others = [name for name in self.columns if name not in (*roles.labels, *roles.known)]
        if others and roles.horizon:
            notes.append(
                f"Only the past of {listing(others, 8)} can be used. List any that is known in "
                f"advance in {option('known', ['NAME'])}."
            )
        elif others:
            notes.append(
                "With no horizon, a row's other columns count as known when it is predicted. "
                "Remove any that is not."
            )
        classes = self.target.classes
        kind = f"one of {len(classes)} classes" if classes else "a number"
        return [*notes, f"The target {roles.target!r} is {kind}."]


def _read_target(frame: Frame, name: str, task: str | None) -> Target:
    _require_rows(frame.n, "any values")
    target = Target.read(*frame.column(name), task)
    _require_rows(int(target.present.sum()), f"a value of {name!r}")
    return target


def _require_rows(count: int, what: str) -> None:
    if count < LEAST_ROWS:
        raise ColumnError(
            f"Too few rows to split: {count} with {what}, where a search takes {LEAST_ROWS} or "
            "more. Use more rows, or write the plan yourself."
        )


def _read(frame: Frame, left_out: dict[str, str]) -> Columns:
    columns = {}
    for name in frame.names:
        try:
            columns[name] = frame.column(name)
        except ColumnError:
            left_out[name] = "no step can read its type"
    return columns


def _ask_for_entities(frame: Frame, timeline: Timeline, names: list[str]) -> None:
    """Lags mean nothing until each series is told from the others."""
    assert timeline.time is not None
    ticks = timeline.time.ticks
    times = np.unique(ticks)
    # The latest rows, over enough times to show a grid.
    start = min(ticks[-min(len(ticks), 50_000)], times[-min(len(times), 8)])
    recent = np.flatnonzero(ticks >= start)
    part = Frame(take_rows(frame, timeline.rows_at(recent)))
    if found := find_entities({name: part.column(name) for name in names}, ticks[recent]):
        by = option("by", found[0] if len(found) == 1 else list(found))
        raise ColumnError(
            f"Times repeat, but not within one {' and '.join(map(repr, found))}. If that names "
            f"the entity, pass {by}. If the rows have no entities, pass {option('by', [])}."
        )


def _is_signal(glance: Columns, roles: Roles, target: Target) -> bool:
    """Whether most numbers follow on from the row before, by more than the target explains."""
    labels = profile_of(*glance[target.name]).bins(MAX_CLASSES if target.classes else 50)
    smooth = []
    for name, (field, column) in glance.items():
        if field.kind in NUMERIC and name not in roles.labels:
            kept = np.isfinite(values := as_numbers(column))
            values, codes = values[kept], labels[kept]
            if len(values) >= 1000 and (np.diff(values) < 0).any():
                rest = values - (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes]
                smooth.append(np.diff(rest).var() < rest.var())
    return bool(smooth and np.mean(smooth) > 0.6)
