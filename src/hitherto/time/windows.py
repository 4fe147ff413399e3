"""Which earlier rows a step reads. The time rules are enforced here, for every step alike."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from hitherto.columns.times import NO_TIME
from hitherto.errors import LeakError
from hitherto.kernels.arrays import Ints
from hitherto.kernels.matches import match_times
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.queries import Queries
from hitherto.time.shifts import back, fixed_ticks
from hitherto.time.spans import Span


@dataclass(frozen=True)
class Window:
    """The known rows within `over` of a row; all of them when `over` is None."""

    over: Span | None
    delay: Delay
    # False leaves out the row itself and, unless the window counts rows, those tied with it.
    current: bool = True
    # The window starts afresh after a pause longer than this.
    max_gap: Span | None = None
    # Whether a row that is exactly `over` before the edge of what is known always counts.
    closed: bool = False

    def __post_init__(self) -> None:
        if self.over is not None and self.over.is_clock and self.delay.rows:
            _refuse_mixed(self.delay, f"a window of {self.over}")

    def __str__(self) -> str:
        length = "all" if self.over is None else str(self.over)
        return f"{length}, ending {self.delay} back" if self.delay.spans else length

    @property
    def is_unbounded(self) -> bool:
        return self.over is None and self.max_gap is None

    @property
    def rows(self) -> int:
        """The rows that a full window spans; 0 unless it counts rows."""
        return 0 if self.over is None else self.over.rows

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.over, self.max_gap, *self.delay.spans) if span]

    def ends(self, queries: Queries) -> Ints:
        if self.current or not self.rows:
            return queries.known_end(self.delay, strict=not self.current)
        return np.minimum(queries.known_end(self.delay), queries.positions)

    def steady_end(self, queries: Queries) -> int | None:
        """The first row's end, if each next row's is one further; it may precede its group."""
        if (
            queries.are_apart
            or self.delay.clock_spans
            or (self.delay.strict and queries.timeline.ties)
        ):
            return None
        first, given = queries.start, queries.given_positions
        if given is not None:
            if not queries.n or given[-1] - given[0] != queries.n - 1:
                return None
            first = int(given[0])
        return first + 1 - max(self.delay.rows, self.delay.strict or not self.current)

    def bounds(self, queries: Queries) -> tuple[Ints, Ints]:
        """Each row's window, as the positions from `starts` up to `ends`.

        Neither need rise from row to row: month ends and clock changes can step them back.
        """
        ends = self.ends(queries)
        if self.over is None:
            starts = queries.firsts()
        elif self.over.rows:
            starts = queries.moved(ends, -self.over.rows)
        else:
            # A window that is open at the row's own time is closed at its start.
            hidden = (self.delay.strict or queries.cutoffs) and not queries.inclusive
            waits = self.delay.spans or queries.origins is not None
            closed = self.closed or (not waits and (hidden or not self.current))
            if (length := fixed_ticks(queries.clock, self.over)) is None:
                until, length = queries.known_until(self.delay, self.over), 0
            else:
                until = queries.known_until(self.delay)
                closed &= not self.over.nanos % until.unit  # Or it starts between two ticks.
            starts = queries.seek(until.ticks, length + closed)
        if self.max_gap is not None and len(queries.ticks):
            starts = np.clip(self._last_restart(queries, ends, self.max_gap), starts, ends)
        return starts, ends

    def earliest(self, queries: Queries) -> Ints:
        return self.bounds(queries)[0]

    def _last_restart(self, queries: Queries, ends: Ints, max_gap: Span) -> Ints:
        episodes = queries.timeline.episode_starts(max_gap)
        if self.delay.rows and not queries.are_apart:
            return episodes[queries.positions]
        by_rows = self.delay.rows and queries.origins is None
        newest = (queries.positions if by_rows else queries.known_end(self.delay)) - 1
        paused = queries.ticks[newest] < queries.known_until(self.delay, max_gap).ticks
        return np.where(paused, ends, episodes[newest])


@dataclass(frozen=True)
class Point:
    """The one row that lies `back` before a row."""

    back: Span
    delay: Delay
    # Count from the newest known moment, not from the row.
    from_known: bool = False
    # Take the nearest row that is at most this far off.
    within: Span | None = None
    # With `from_known`: even a column that is known in advance waits for the horizon or origin.
    from_origin: bool = False

    def __post_init__(self) -> None:
        delay, lag = self.delay, self.back
        if lag.is_clock and delay.rows:
            _refuse_mixed(delay, f"a lag of {lag}")
        if self.from_known:
            return
        if lag.rows and delay.hides_rows:
            return  # It counts back from the newest known row.
        if lag.rows and delay.clock_spans:
            _refuse_mixed(delay, f"a lag of {lag}")
        if (delay and not lag) or any(lag.is_always_shorter_than(d) for d in delay.spans):
            shortest = delay.longest.literal or 1
            planned = ", or list the column in known= if it is planned"
            raise LeakError(
                f"A lag of {lag} is too short: {delay.reason}. Use a lag of {shortest!r} or more"
                f"{planned * bool(delay.causes and not delay.strict)}."
            )

    def __str__(self) -> str:
        return str(self.back + self.delay.longest if self.from_known else self.back)

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.back, self.within, *self.delay.spans) if span]

    def locate(self, queries: Queries, clock: bool = False) -> tuple[Ints, int]:
        """Each row's match, or -1; and the first row that several match, or -1.

        Of several, the last is given. `clock` matches by time even when `back` is zero.
        """
        ends = queries.known_end(self.delay)
        if not (self.back.is_clock or clock):
            if (queries.are_apart or self.delay.hides_rows) and self.back and not self.from_known:
                return self._rows_back(queries, ends), -1
            hidden = max(self.delay.rows, self.delay.strict)
            steps = self.back.rows - (0 if self.from_known else hidden)
            if steps < 0:
                return np.full(queries.n, -1), -1
            return queries.moved(ends, -steps - 1, or_miss=True), -1
        slack = self.within.usual_nanos // queries.clock.unit if self.within else 0
        goals, less = self._goals(queries, ends)
        if slack and self.back and not self.from_known:
            ends = queries.known_end(self.delay, strict=True)
        found = queries.seek(goals, less)
        several = match_times(
            queries.ticks, queries.offsets, queries.splits, goals, less, ends, slack, found
        )
        return found, several

    def bounds(self, queries: Queries) -> tuple[Ints, Ints]:
        found, _ = self.locate(queries)
        return np.maximum(found, 0), found + 1

    def earliest(self, queries: Queries) -> Ints:
        if not self.back.is_clock:
            from_known = self.from_known or queries.whole_positions is not None
            delay = self.delay if from_known or self.delay.hides_rows else NO_DELAY
            return queries.moved(queries.known_end(delay), -self.back.rows - self.from_known)
        time = queries.clock
        if self.from_known and len(queries.ticks):
            time = queries.known_until(self.delay)
            if not self.delay.spans:
                time = time.like(
                    queries.ticks[
                        queries.moved(queries.positions, -1).clip(0, len(queries.ticks) - 1)
                    ]
                )
        return queries.seek(back(time, self.back + (self.within or Span())).ticks - 1)

    def _rows_back(self, queries: Queries, known_ends: Ints) -> Ints:
        """For rows that may not be on the timeline, the first known row before them is one back."""
        if queries.origins is not None and not queries.cutoffs:
            # Which later rows meet a condition is not known at the origin.
            ends = queries.positions if queries.whole_positions is None else known_ends
        elif self.delay.rows and queries.whole_positions is not None and not queries.cutoffs:
            ends = known_ends  # Nor is it known of the rows within a horizon.
        else:
            ends = queries.known_end(replace(self.delay, spans=frozenset(self.delay.clock_spans)))
            if not queries.timeline.at_day_ends:
                ends = np.minimum(ends, queries.positions)
        found = queries.moved(ends, -self.back.rows, or_miss=True)
        return np.where(found < known_ends, found, -1)

    def _goals(self, queries: Queries, ends: Ints) -> tuple[Ints, int]:
        """The ticks to match, and how many to take off each of them."""
        time = queries.clock
        if self.back.nanos % time.unit and not self.within:  # It ends between two ticks.
            return np.full(queries.n, NO_TIME), 0
        if not self.from_known and (length := fixed_ticks(time, self.back)) is not None:
            return time.ticks, length
        origins = queries.origins
        at_origins = origins is not None and (self.from_origin or not queries.cutoffs)
        if self.from_known and (self.delay.spans or at_origins):
            return queries.earlier(self.delay.longest, self.back, exact=True, time=origins).ticks, 0
        if self.from_known and (self.delay.strict or queries.cutoffs) and len(queries.ticks):
            time = time.like(queries.ticks[ends - 1])
        return queries.earlier(self.back, exact=True, time=time).ticks, 0


@dataclass(frozen=True)
class Forward(Window):
    """The rows from a row's own time up to `over` later; all of them when `over` is None."""

    def __str__(self) -> str:
        return f"{'all' if self.over is None else self.over} ahead"

    @property
    def is_unbounded(self) -> bool:
        return False

    def ends(self, queries: Queries) -> Ints:
        return self.bounds(queries)[1]

    def steady_end(self, queries: Queries) -> int | None:
        return None

    def bounds(self, queries: Queries) -> tuple[Ints, Ints]:
        # A day that ends at the row's time is past, and one that ends with the window is inside.
        less = int(not queries.timeline.at_day_ends)
        if queries.time is None or (self.rows and not queries.cutoffs):
            starts = queries.positions
        else:
            starts = queries.seek(queries.time.ticks, less)
        if self.over is not None and self.over.is_clock:
            return starts, queries.seek(queries.earlier(self.over * -1).ticks, less)
        stops = queries.offsets[1:].repeat(np.diff(queries.splits))
        return starts, np.minimum(starts + self.rows, stops) if self.rows else stops


Reach = Window | Point


def _refuse_mixed(delay: Delay, what: str) -> NoReturn:
    example = "rows" if delay.rows else "clock time"
    raise LeakError(
        f"Cannot check {what} against a delay in {example}: {delay.reason}. "
        f"Count both in {example}, such as {delay.longest.literal!r}."
    )
