"""Which columns are the time, the entity and the target, and when each column is known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from hitherto.errors import LeakError, PlanError, shorten
from hitherto.graph.expressions import Col
from hitherto.graph.literals import as_literal, column_names
from hitherto.graph.sources import Join, join_sources, source_of
from hitherto.graph.step import Step
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.grid import NO_GRID, Grid
from hitherto.time.spans import Span, parse_span

NEVER = "never"


@dataclass(frozen=True)
class Roles:
    time: tuple[str, ...]
    by: tuple[str, ...]
    # The name of the target's column, or of its step.
    target: str | None
    horizon: Span
    known: tuple[str, ...]
    delays: Mapping[str, Span]
    # As declared. The fitted one is the schema's.
    grid: Grid = NO_GRID
    id: tuple[str, ...] = ()
    # The columns that are never at hand when predicting.
    never: tuple[str, ...] = ()
    joins: Mapping[str, Join] = field(default_factory=dict)
    # The step in `target=`, and its delay once a graph has worked that out.
    label: Step | None = None
    target_delay: Delay | None = None
    # Whether `fit` has settled that the rows are no series.
    are_events: bool = False
    # The formula of the target that a model is fitted to.
    response: Step | None = None
    # Whether rows are asked for with origins, which take the place of the horizon.
    forecasts: bool = False

    @classmethod
    def parse(
        cls,
        time: object,
        by: object,
        target: object,
        horizon: object,
        known: object,
        delay: object,
        grid: Grid = NO_GRID,
        id: object = None,
        sources: object = None,
        response: object = None,
    ) -> "Roles":
        """Check a plan's arguments."""
        label = None
        if isinstance(target, Col) and target.column is not None and target.name is None:
            target = target.column
        elif isinstance(target, Step):
            label, target = target, target.name or "target"
        if not (target is None or isinstance(target, str)):
            raise PlanError(
                f"target= takes one column name, or a step, not {shorten(repr(target))}."
            )
        if not (delay is None or isinstance(delay, Mapping)):
            raise PlanError("delay= takes a delay for each late column, such as {'temp': '1h'}.")
        if not (response is None or isinstance(response, Step)):
            raise PlanError(
                "response= takes a formula of the target, such as Log('sales'), "
                f"not {shorten(repr(response))}."
            )
        if response is not None and target is None:
            raise PlanError("response= is a formula of the target. Name that column in target=.")
        late = {name: as_literal((delay or {})[name], str) for name in column_names(delay, "delay")}
        roles = cls(
            column_names(time, "time"),
            by := column_names(by, "by"),
            target,
            Span() if horizon is None else parse_span(as_literal(horizon, str), "horizon"),
            column_names(known, "known"),
            {name: parse_span(v, f"delay of {name!r}") for name, v in late.items() if v != NEVER},
            grid,
            column_names(id, "id"),
            tuple(name for name, value in late.items() if value == NEVER),
            join_sources(sources, by),
            label,
            response=response,
        )
        roles._check()
        return roles

    def on(self, grid: Grid) -> "Roles":
        """For rows of the kind that this settled grid says."""
        return replace(self, are_events=bool(self.time) and not grid.is_series)

    @property
    def keys(self) -> tuple[str, ...]:
        """The entity and the id."""
        return tuple(dict.fromkeys(self.by + self.id))

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that say which row this is, and so are always known to it."""
        return self.time + self.keys

    @property
    def labels(self) -> tuple[str, ...]:
        """Time, entity, id and the target's column: what `Plan.table` puts before the features."""
        target = () if self.target is None or self.label is not None else (self.target,)
        return tuple(dict.fromkeys(self.identifiers + target))

    @property
    def named(self) -> tuple[str, ...]:
        """Every column that is given a role."""
        names = (*self.labels, *self.known, *self.delays, *self.never)
        return tuple(name for name in names if self.label is None or name != self.target)

    def arguments(self) -> dict[str, Any]:
        """All but the delays, as users write them in a `Plan`."""
        time, by, id = (
            x[0] if len(x) == 1 else list(x) or None for x in (self.time, self.by, self.id)
        )
        target = self.target if self.label is None else self.label
        horizon, known = self.horizon.literal or None, list(self.known) or ()
        roles: dict[str, Any] = {"time": time, "by": by, "target": target}
        roles |= {"horizon": horizon, "known": known}
        sources = {name: join.declared for name, join in self.joins.items()}
        more = {name: value for name, value in {"id": id, "sources": sources}.items() if value}
        if self.response is not None:
            roles["response"] = self.response
        return roles | more | self.grid.arguments()

    def delay_argument(self) -> dict[str, int | str] | None:
        spans = {name: span.literal for name, span in self.delays.items()}
        return spans | dict.fromkeys(self.never, NEVER) or None

    def delay_of(self, column: str) -> Delay:
        """Within its own table. A source's rows are further delayed for the steps that read it."""
        if column == self.target and self.target_delay is not None:
            return self.target_delay
        span, owner = self.delays.get(column), source_of(column, self.joins)
        is_own = owner is None and column not in self.identifiers + self.known
        if self.horizon and is_own:
            span = span + self.horizon if span else self.horizon
        strict = column == self.target or column in self.label_columns
        never = column in self.never or (column in self.label_columns and not is_own)
        delay = NO_DELAY
        origin = self.forecasts and is_own
        if span or strict or never or origin:
            spans = frozenset([span] if span else [])
            delay = Delay(spans, strict or never, frozenset([column]), never, origin=origin)
        if owner is not None and self.joins[owner].is_lookup:
            return reduce(or_, map(self.delay_of, self.joins[owner].ours), delay)
        return delay

    def label_delay(self, computed: Delay) -> Delay:
        """The delay of the target, given that of the step that computes it."""
        assert self.target is not None
        more = self.delays.get(self.target, Span())
        spans = frozenset(filter(None, [s + more for s in computed.spans or [self.horizon]]))
        never = computed.never or self.target in self.never
        return Delay(spans, True, frozenset([self.target]), never)

    @cached_property
    def origin_delay(self) -> Delay:
        """From the moment a prediction is made to its row. With no horizon, from the row before."""
        if self.forecasts:
            return Delay(why="a forecast knows other rows only up to its origin", origin=True)
        if self.horizon:
            return Delay(frozenset([self.horizon]), why=f"the horizon is {self.horizon}")
        return Delay(strict=True, why="the origin lies before the row")

    @cached_property
    def row_delay(self) -> Delay:
        """How late it is known that a row of the plan's own table exists."""
        if not self.time or set(self.time) & set(self.known):
            return NO_DELAY
        if self.forecasts:
            return self.origin_delay
        if not self.horizon:
            return NO_DELAY
        why = (
            f"that a row exists is known only {self.horizon} later, unless {self.time[0]!r} is "
            "listed in known="
        )
        return Delay(frozenset([self.horizon]), why=why)

    @cached_property
    def label_columns(self) -> frozenset[str]:
        """The columns that give away a row's label: those of its own that are not known in advance.

        If the label is made of lookups alone, it is their columns.
        """
        names = set(() if self.label is None else _columns_under(self.label))
        owners = {name: source_of(name, self.joins) for name in names - {*self.identifiers}}
        late = {name for name, owner in owners.items() if owner is None} - {*self.known}
        if late or any(owner and self.joins[owner].table for owner in owners.values()):
            return frozenset(late)
        return frozenset(name for name, owner in owners.items() if owner)

    def _check(self) -> None:
        if len(self.time) > 6:
            raise PlanError("time= takes at most six columns, from the year to the second.")
        declared = [name for name, value in self.grid.arguments().items() if value is not None]
        if declared and not self.time:
            raise PlanError(f"{declared[0]}= describes the time. Name that column in time=.")
        if self.target in self.identifiers + self.known:
            raise LeakError(
                f"The target {self.target!r} cannot be known in advance. "
                "Take it out of time=, by=, id= and known=."
            )
        for name in (*self.delays, *self.never):
            if name in self.identifiers:
                raise PlanError(f"{name!r} says which row this is, so it cannot have a delay.")
            if any(span.rows and span.is_clock for span in self.delay_of(name).spans):
                raise PlanError(
                    f"The horizon ({self.horizon}) and the delay of {name!r} "
                    f"({self.delays[name]}) do not add up. Count both in rows or in clock time."
                )
        for name in (*self.identifiers, *filter(None, [self.target])):
            if owner := source_of(name, self.joins):
                raise PlanError(
                    f"{name!r} belongs to the source {owner!r}, so it cannot be the plan's time, "
                    "entity, id or target. Rename the column or the source."
                )
        for join in self.joins.values():
            self._check_source(join)

    def _check_source(self, join: Join) -> None:
        if not join.is_lookup and bool(join.time) != bool(self.time):
            lacking = "The plan" if join.time else f"The source {join.name!r}"
            raise PlanError(
                f"{lacking} has no time, so it is unclear which rows of {join.name!r} come before "
                "a row. Name its time column in time=."
            )
        if late := {*self.delays, *self.never}.intersection([*join.time, *join.theirs, join.name]):
            raise PlanError(
                f"{min(late)!r} cannot have a delay of its own. To delay the rows of "
                f"{join.name!r}, give its Source a delay=."
            )
        for key in (*join.ours, *join.theirs):
            if (owner := source_of(key, self.joins)) and key in self.joins[owner].computed:
                raise PlanError(
                    f"The key {key!r} is computed in columns=. Keys are columns of the table "
                    "itself; a step's own by= also takes row-wise steps."
                )


def _columns_under(step: Step) -> Iterator[str]:
    if isinstance(step, Col) and step.column is not None:
        yield step.column
    for inner in (*step.inputs, *([] if step.where is None else [step.where])):
        yield from _columns_under(inner)
