"""The problem that a search works on: the roles, a sample of the rows, and their splits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hitherto.analysis.computed_target import is_never_known
from hitherto.analysis.given import take_rows
from hitherto.analysis.splits import Splits
from hitherto.analysis.suggest.clock import FEW_TIES, Pace, TypedColumns, find_entities, find_time
from hitherto.analysis.suggest.joined import EventLog, narrowed, read_joined, read_label
from hitherto.analysis.suggest.profile import profile_of
from hitherto.analysis.suggest.proposals import Proposer, split_sources
from hitherto.analysis.suggest.sampling import glance_at, read_columns, rows_to_read, sample
from hitherto.analysis.target import MAX_CLASSES, Target
from hitherto.columns.columns import as_numbers, as_times, take
from hitherto.columns.fields import NUMERIC, Kind
from hitherto.columns.times import SECOND
from hitherto.engine.response import Response
from hitherto.errors import ColumnError, PlanError, listing
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import has_selectors
from hitherto.graph.sources import source_of
from hitherto.graph.step import Input
from hitherto.io.frames import Frame
from hitherto.io.selection import known_in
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
    columns: TypedColumns
    target: Target
    timeline: Timeline
    pace: Pace
    # Whether earlier rows mean anything.
    is_ordered: bool
    notes: list[str]
    left_out: dict[str, str]
    # Each source's table, those of `columns` that lookups give, and the sources with a time.
    tables: dict[str, Frame]
    looked_up: list[str]
    logs: list[EventLog]
    response: Response

    @classmethod
    def of(
        cls, df: Any, task: str | None, seconds: float, sources: Any = None, **given: Any
    ) -> "Setting":
        """The arguments are those of `suggest`."""
        given = {"delay": None, "response": None} | given
        # Selectors wait for the time and the keys, which they must not pick.
        selectors = given["known"] if has_selectors([given["known"]]) else None
        if selectors is not None:
            given["known"] = ()
        frame, (declared, tables) = Frame(df), split_sources(sources)
        roles = _spelled(frame, Roles.parse(**given), tables)
        if roles.target is None:
            raise PlanError("Name the column to predict in target=.")
        _require_rows(frame.n, "any values")
        notes: list[str] = []
        left_out: dict[str, str] = {}
        time, by, glance = given["time"], given["by"], read_columns(glance_at(frame), left_out)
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
        _require_rows(int(timeline.offsets[-1]), "a time")
        ties = Pace.of(timeline, in_rows=True).ties
        if by is None and ties > FEW_TIES:
            _ask_for_entities(frame, timeline, [name for name in free if name not in roles.time])

        found = Proposer(frame, roles, declared, tables).propose()
        notes += [f"Took {x!r} for {found[x]!r}." for x in found if x not in declared]
        spelled = roles.arguments() | {"delay": roles.delay_argument()}
        given = {name: spelled.get(name) for name in given}
        if selectors is not None:
            given["known"] = known_in(selectors, Roles.parse(**given, sources=found), frame, tables)
        roles = Graph([], Roles.parse(**given, sources=found)).roles
        field, column = read_label(roles, frame, tables)
        labels = Target.read(field, column, task)
        if labels.classes and roles.response is not None:
            raise PlanError(
                f"response= is for numbers, but the target {labels.name!r} is a class. "
                "Leave it out, or pass task='number'."
            )
        _require_rows(int(labels.present.sum()), f"a value of {labels.name!r}")
        _require_rows(int(np.sum(labels.present & (timeline.rank >= 0))), "a time and a target")

        is_ordered = bool(roles.time or roles.horizon) or _is_smooth(glance, roles, labels)
        most = rows_to_read(seconds, glance, is_ordered)
        rows = sample(timeline, labels.present, is_ordered, most)
        labels = replace(labels, values=labels.values[rows])
        labels.require_variety(labels.values[labels.present], "sampled row")
        part = Frame(take_rows(frame, rows))
        if len(rows) < timeline.offsets[-1]:
            notes.append(f"Searched a sample of {len(rows):,} of the {frame.n:,} rows.")
            tables = narrowed(roles, part, tables)
        looked_up, logs, response = read_joined(roles, part, tables, left_out)
        columns = read_columns(part, left_out) | looked_up
        columns[labels.name] = field, take(column, rows)
        timeline = timeline_of(part.read(roles.by, roles.time)[0], roles.by)
        pace = replace(Pace.of(timeline, bool(roles.horizon.rows)), ties=ties)
        own = (part.data, columns, labels, timeline, pace, is_ordered)
        setting = cls(roles, frame, *own, notes, left_out, tables, list(looked_up), logs, response)
        notes += setting._assumptions()
        return setting

    @property
    def is_timed(self) -> bool:
        """With neither a time nor a horizon, rows may be sorted by their labels."""
        return bool(self.roles.time or self.roles.horizon)

    @property
    def reads_target(self) -> bool:
        """Whether a horizon, a delay or the label's own window says when the target is known."""
        name = self.target.name
        delay = self.roles.delay_of(name)
        return self.is_timed and not delay.never and bool(delay.spans or name in self.roles.delays)

    @cached_property
    def untimed_parts(self) -> list[str]:
        """The columns of its own row that a label is made from, whose past is as open as its."""
        roles, label = self.roles, Graph([], self.roles).label
        if label is None or roles.horizon or roles.target in roles.delays:
            return []
        return [name for name in label.own_columns if name not in (*roles.delays, *roles.known)]

    @property
    def is_signal(self) -> bool:
        """Whether the rows are a recording: regular, many, and quick or with no clock."""
        pace, is_long = self.pace, bool(self.target.classes) and self.pace.length > 1000
        is_quick = pace.nanos < 60 * SECOND and not self.roles.horizon and pace.length >= 96
        return self.is_ordered and pace.is_regular and (is_quick or is_long)

    @cached_property
    def holds_out_entities(self) -> bool:
        """Whether the plan is for new entities, as it is if theirs never have a known target."""
        entities = len(self.timeline.offsets) - 1
        if is_never_known(Graph([], self.roles)):
            if entities < 2 and self.is_ordered:
                raise PlanError(
                    f"The target {self.target.name!r} is never at hand when predicting, so the "
                    "backtest must hold out whole entities. Name two or more in "
                    f"{option('by', 'NAME')}, or give the delay after which it is known."
                )
            return entities > 1
        is_recording = self.is_signal and self.pace.nanos < 60 * SECOND and not self.reads_target
        is_recording &= bool(self.pace.nanos or self.target.classes)
        return entities > 2 and (not self.is_timed or is_recording)

    @cached_property
    def dates(self) -> list[str]:
        """Lookups' columns of times that never lie after the row's own, such as a birthday."""
        time = self.timeline.time
        if time is None or not time.unit or len(self.roles.time) > 1:
            return []
        now = time.coarse()[self.timeline.rank]
        times = [x for x in self.looked_up if self.columns[x][0].kind is Kind.TIME]
        return [x for x in times if (as_times(self.columns[x][1]).coarse() <= now).all()]

    def is_ever_negative(self, name: str) -> bool:
        """In any row of the column's table, sampled or not."""
        owner = source_of(name, self.tables) if name in self.looked_up else None
        frame = self.whole if owner is None else self.tables[owner]
        own = name if owner is None else self.roles.joins[owner].bare(name)
        return not frame.find(own) or bool((as_numbers(frame.column(own)[1]) < 0).any())

    def is_known(self, name: str) -> bool:
        return not self.roles.delay_of(name)

    def plan(self, features: list[Input], output: str = "frame") -> Plan:
        return Plan(features, **self.arguments(), output=output)

    def arguments(self) -> dict[str, Any]:
        return self.roles.arguments() | {"delay": self.roles.delay_argument()}

    def splitting(self, only_last: bool = False) -> dict[str, Any]:
        """Arguments of `Splits`. Much is tested, since many candidates are to be compared."""
        timeline, time = self.timeline, self.timeline.time
        entities = len(timeline.offsets) - 1
        if self.holds_out_entities:
            return {"groups": list(self.roles.by), "splits": min(entities, 4)}
        if not self.is_ordered:
            return {"splits": 5}
        if time is None:
            return {"test_from": int(self.pace.length * 0.6), "splits": 3}
        ticks = np.unique(time.ticks[np.sort(timeline.rank[self.target.present])])
        start = min(max(int(len(ticks) * 0.6), 1), len(ticks) - 1)
        count = min(max(len(ticks) - start, 1), 4)
        if only_last:
            start, count = start + (count - 1) * (len(ticks) - start) // count, 1
        is_counted = grid_on(time).axis == "integers"
        first = int(ticks[start]) if is_counted else time.like(ticks).spell(start)
        return {"test_from": first, "splits": count}

    def splits(self) -> Splits:
        # `Splits` takes only the roles from a plan, but a plan must have a feature.
        any_row = Rolling("any row", "count", "all") if self.is_ordered else Col("any row")
        return Splits(self.plan([any_row]), **self.splitting(), sources=self.tables)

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
        named = (*roles.named, roles.target, *self.looked_up)
        others = [name for name in self.columns if name not in named]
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
        if self.is_timed and not self.reads_target and not roles.delay_of(self.target.name).never:
            notes.append(
                f"The past of {roles.target!r} was not read, since nothing says when it is known. "
                f"To read it, pass a horizon, or {option('delay', 0, roles.target)} if it is known "
                "at once."
            )
        if self.holds_out_entities:
            notes.append("The backtest held out whole entities.")
        classes = self.target.classes
        kind = f"one of {len(classes)} classes" if classes else "a number"
        return [*notes, f"The target {roles.target!r} is {kind}."]


def _spelled(frame: Frame, roles: Roles, tables: dict[str, Frame]) -> Roles:
    """The roles under each table's own spelling of the names, all of which it must have."""

    def spelled(name: str) -> str:
        if roles.label is not None and name == roles.target:
            return name
        if (owner := source_of(name, tables)) and not frame.find(name):
            bare = name.removeprefix(f"{owner}.")
            return f"{owner}.{tables[owner].find(bare) or bare}"
        return frame.require(name)

    time, by, known, never = (
        tuple(map(spelled, names)) for names in (roles.time, roles.by, roles.known, roles.never)
    )
    delays = {spelled(name): span for name, span in roles.delays.items()}
    roles = replace(roles, time=time, by=by, known=known, never=never, delays=delays)
    return replace(roles, target=roles.target and spelled(roles.target))


def _require_rows(count: int, what: str) -> None:
    if count < LEAST_ROWS:
        raise ColumnError(
            f"Too few rows to split: {count} with {what}, where a search takes {LEAST_ROWS} or "
            "more. Use more rows, or write the plan yourself."
        )


def _ask_for_entities(frame: Frame, timeline: Timeline, names: list[str]) -> None:
    """Raise if some columns look like the entity: lags across different series mean nothing."""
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


def _is_smooth(glance: TypedColumns, roles: Roles, target: Target) -> bool:
    """Whether most numbers follow on from the row before, by more than the target explains."""
    if target.name not in glance:
        return False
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
