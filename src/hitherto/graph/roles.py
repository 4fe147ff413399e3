"""Which columns are the time, the entity and the target, and when each column is known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hitherto.errors import LeakError, PlanError, shorten
from hitherto.graph.literals import as_literal, column_names
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.grid import NO_GRID, Grid
from hitherto.time.spans import Span, parse_span


@dataclass(frozen=True)
class Roles:
    time: tuple[str, ...]
    by: tuple[str, ...]
    target: str | None
    horizon: Span
    known: tuple[str, ...]
    delays: Mapping[str, Span]
    # As declared. The fitted one is the schema's.
    grid: Grid = NO_GRID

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
    ) -> "Roles":
        """Check a plan's arguments."""
        if not (target is None or isinstance(target, str)):
            raise PlanError(f"target= takes one column name, not {shorten(repr(target))}.")
        if not (delay is None or isinstance(delay, Mapping)):
            raise PlanError("delay= takes a delay for each late column, such as {'temp': '1h'}.")
        delays = {
            name: parse_span(as_literal((delay or {})[name], str), f"delay of {name!r}")
            for name in column_names(delay, "delay")
        }
        roles = cls(
            column_names(time, "time"),
            column_names(by, "by"),
            target,
            Span() if horizon is None else parse_span(as_literal(horizon, str), "horizon"),
            column_names(known, "known"),
            delays,
            grid,
        )
        roles._check()
        return roles

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that say which row this is, and so are always known."""
        return self.time + self.by

    @property
    def labels(self) -> tuple[str, ...]:
        """Time, entity and target: what `Plan.table` puts before the features."""
        target = () if self.target is None else (self.target,)
        return tuple(dict.fromkeys(self.identifiers + target))

    def arguments(self) -> dict[str, Any]:
        """All but the delays, as users write them in a `Plan`."""
        time, by = (x[0] if len(x) == 1 else list(x) or None for x in (self.time, self.by))
        horizon, known = self.horizon.literal or None, list(self.known) or ()
        roles = {"time": time, "by": by, "target": self.target, "horizon": horizon, "known": known}
        return roles | self.grid.arguments()

    def delay_of(self, column: str) -> Delay:
        span = self.delays.get(column)
        if self.horizon and column not in self.identifiers + self.known:
            span = span + self.horizon if span else self.horizon
        if not span and column != self.target:
            return NO_DELAY
        return Delay(frozenset([span] if span else []), column == self.target, frozenset([column]))

    def _check(self) -> None:
        if len(self.time) > 6:
            raise PlanError("time= takes at most six columns, from the year to the second.")
        declared = [name for name, value in self.grid.arguments().items() if value is not None]
        if declared and not self.time:
            raise PlanError(f"{declared[0]}= describes the time. Name that column in time=.")
        if self.target in self.identifiers + self.known:
            raise LeakError(
                f"The target {self.target!r} cannot be known in advance. "
                "Take it out of time=, by= and known=."
            )
        for name in self.delays:
            if name in self.identifiers:
                raise PlanError(f"{name!r} is the time or the entity, so it cannot have a delay.")
            if any(span.rows and span.is_clock for span in self.delay_of(name).spans):
                raise PlanError(
                    f"The horizon ({self.horizon}) and the delay of {name!r} "
                    f"({self.delays[name]}) do not add up. Count both in rows or in clock time."
                )
