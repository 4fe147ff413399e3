"""The rows asked for, placed on the timeline that they look back along."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from hitherto.columns.blocks import Dense
from hitherto.columns.buffers import bitmaps_for, output_rows
from hitherto.columns.indexing import gather, whole_group_parts
from hitherto.columns.table import Checkpoints
from hitherto.columns.times import Times
from hitherto.kernels import order
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.bitmaps import mark_present
from hitherto.kernels.threads import even_size, parallel
from hitherto.time.delay import Delay
from hitherto.time.shifts import back, goes_by_period, in_turn, onto_rows
from hitherto.time.spans import Span
from hitherto.time.timeline import Timeline

T = TypeVar("T")

PART_ROWS = 1 << 16


@dataclass(slots=True, eq=False)
class Queries:
    """What a history step computes for: `n` rows, in timeline order.

    The step's input columns come by position, and it returns one value per row asked for. Those
    may be all of the timeline, a few of its rows, or cutoffs that are not on it at all.
    """

    timeline: Timeline
    n: int
    # The asked rows `splits[g]` to `splits[g + 1]` look back on the positions `offsets[g]` to
    # `offsets[g + 1]`.
    offsets: Ints
    splits: Ints
    # The time of each row asked for.
    time: Times | None
    # Each row's position; None when they run on from `start`. A cutoff's is that of the first
    # event that is not before it.
    given_positions: Ints | None = None
    cutoffs: bool = False
    # Of a part: its first row and its first group within the whole.
    start: int = 0
    first_group: int = 0
    _ends: dict[tuple[frozenset[Span], bool], Ints] = field(default_factory=dict)
    # Whether cutoffs also know the rows at their own time.
    inclusive: bool = False
    # On a filtered timeline: each row's position on the whole one.
    whole_positions: Ints | None = None
    # In a forecast: the time that each row is predicted from. These rise within a group, and the
    # rows' own times need not. Only for steps whose delay counts from the origin.
    origins: Times | None = None

    @classmethod
    def of_all(cls, timeline: Timeline) -> "Queries":
        offsets = timeline.offsets
        return cls(timeline, int(offsets[-1]), offsets, offsets, timeline.time)

    def pick(self, rows: Ints) -> "Queries":
        """Some of the rows asked for, by their rising places among them."""
        time = None if self.time is None else self.time.like(self.time.ticks[rows])
        positions = rows if self.given_positions is None else self.given_positions[rows]
        splits = rows.searchsorted(self.splits)
        picked = Queries(self.timeline, len(rows), self.offsets, splits, time, positions)
        return self._alike(picked, rows)

    def on_filtered(self, timeline: Timeline) -> "Queries":
        """The same rows, looking back on `self.timeline.filtered(...)`."""
        assert timeline.kept_before is not None
        whole, before = self.positions, timeline.kept_before
        return replace(
            self,
            timeline=timeline,
            offsets=timeline.offsets,
            given_positions=gather(before, whole),
            whole_positions=whole,
            _ends={},
        )

    @property
    def are_apart(self) -> bool:
        """Whether a row asked for may not be on the timeline, or not in its order."""
        return self.cutoffs or self.whole_positions is not None or self.origins is not None

    @property
    def positions(self) -> Ints:
        return self._positions_plus(0)

    @property
    def clock(self) -> Times:
        """The time of each row asked for, in a plan that has one."""
        assert self.time is not None
        return self.time

    @property
    def ticks(self) -> Ints:
        """The tick at each position of the timeline, in a plan that has a time."""
        assert self.timeline.time is not None
        return self.timeline.time.ticks

    def firsts(self) -> Ints:
        """For each row asked for, the first position of its group."""
        return self.offsets[:-1].repeat(self.splits[1:] - self.splits[:-1])

    def moved(self, positions: Ints, shift: int, or_miss: bool = False) -> Ints:
        """`positions + shift`, but no earlier than each row's group starts; or else -1."""
        out = np.empty(self.n, np.int64)
        order.row_bounds(positions, self.offsets, self.splits, shift, or_miss, out)
        return out

    def seek(self, limits: Ints, less: int = 0) -> Ints:
        """For each row asked for, where its group's ticks up to its limit less `less` end."""
        out = np.empty(self.n, np.int64)
        order.seek(self.ticks, self.offsets, self.splits, limits, less, out)
        return out

    def earlier(self, *spans: Span, exact: bool = False, time: Times | None = None) -> Times:
        """Each row's time, or `time`, less each clock span in turn. `exact` is as for `back`.

        On the timeline of a series, whole months or days lead to that month's or day's row.
        """
        time, read = self.clock if time is None else time, self.timeline.time
        assert read is not None
        for span in in_turn(time, spans):
            by_period = goes_by_period(read, span)
            time = back(time, span, exact and not by_period)
            if by_period:
                stops = self.offsets[1:].repeat(np.diff(self.splits))
                time = onto_rows(time, read, self.seek(time.ticks), self.firsts(), stops)
        return time

    def known_until(self, delay: Delay, *further: Span) -> Times:
        """The latest time whose values each row knows, by the delay's clock spans alone.

        Any `further` span is then taken off that.
        """
        now = self.origins
        if not (spans := delay.clock_spans):
            return self.earlier(*further, time=now)
        until = self.earlier(spans[0], *further, time=now)
        for span in spans[1:]:
            np.minimum(until.ticks, self.earlier(span, *further, time=now).ticks, out=until.ticks)
        return until

    def known_end(self, delay: Delay, strict: bool = False) -> Ints:
        """Where the positions end whose values each row knows. Nothing reads past this.

        With `strict`, a row knows neither itself nor the rows tied with it.
        """
        key = delay.spans, strict or (delay.strict and not self.inclusive)
        ends = self._ends.get(key)
        if ends is None:
            ends = self._ends[key] = self._known_end(delay, key[1])
        return ends

    def _positions_plus(self, shift: int) -> Ints:
        """On a filtered timeline, the shift counts rows of the whole one."""
        if shift and self.whole_positions is not None:
            assert self.timeline.kept_before is not None
            return self.timeline.kept_before.take(self.whole_positions + shift, mode="clip")
        if self.given_positions is None:
            return np.arange(self.start + shift, self.start + shift + self.n)
        return self.given_positions + shift if shift else self.given_positions

    def _known_end(self, delay: Delay, strict: bool) -> Ints:
        if self.origins is not None:
            ends = self.seek(self.known_until(delay).ticks)
            return self.moved(ends, -delay.rows) if delay.rows else ends
        if delay.clock_spans:
            ends = self.seek(self.known_until(delay).ticks)
        elif self.inclusive and not strict and self.time is not None:
            ends = self.seek(self.time.ticks)
        elif strict and self.timeline.ties and self.time is not None and not self.cutoffs:
            ends = self.seek(self.time.ticks, 1)
        else:
            ends = self._positions_plus(0 if strict or self.cutoffs else 1)
        if delay.rows:
            ends = np.minimum(ends, self.moved(self._positions_plus(1 - delay.rows), 0))
        return ends

    def checkpoints(self, key: str, width: int) -> Checkpoints:
        """For each group: the position of its checkpoint under `key`, or -1, and its state."""
        groups = len(self.offsets) - 1
        positions, states = np.full(groups, -1), np.zeros((groups, width))
        if stored := self.timeline.checkpoints.get(key):
            at = self.timeline.positions_of(stored.rows)
            owners = self.timeline.groups_at(at) - self.first_group
            here = (owners >= 0) & (owners < groups)
            positions[owners[here]], states[owners[here]] = at[here], stored.states[here]
        return Checkpoints(positions, states)

    def in_parts(
        self, work: Callable[["Queries"], T], size: int | None = None, whole_groups: bool = False
    ) -> list[T]:
        """`work` on each part of the rows, on all threads. A `size` is a multiple of 8."""
        if self.n <= (size or PART_ROWS):
            return [work(self)]
        size = size or even_size(self.n, PART_ROWS)
        if whole_groups:
            return self._between(work, whole_group_parts(self.splits, size))
        return self._between(work, [*range(0, self.n, size), self.n])

    def in_parts_by_history(self, work: Callable[["Queries"], T]) -> list[T]:
        """As `in_parts`, for one row of each group, which costs as much as the group is long."""
        length = int(self.offsets[-1])
        if length <= PART_ROWS:
            return [work(self)]
        firsts = self.offsets.searchsorted(np.arange(0, length, even_size(length, PART_ROWS)))
        return self._between(work, list(dict.fromkeys([*firsts.tolist(), self.n])))

    def fill(
        self,
        width: int,
        write: Callable[["Queries", Floats], Any],
        size: int | None = None,
        whole_groups: bool = False,
    ) -> Dense:
        """Make `width` real columns. `write(part, out)` fills `out[:, part.start:][:, :part.n]`.

        The rest is as for `in_parts`.
        """
        out = output_rows(width, self.n)
        if whole_groups or self.n <= (size or PART_ROWS):
            self.in_parts(lambda part: write(part, out), size, whole_groups)
            return Dense(out)
        present = bitmaps_for(out)

        def write_and_mark(part: Queries) -> None:
            write(part, out)
            # Now the values are still in the cache; later this would be a pass over memory.
            mark_present(out, part.start, part.start + part.n, present)

        self.in_parts(write_and_mark, size)
        return Dense(out, present)

    def _between(self, work: Callable[["Queries"], T], edges: list[int]) -> list[T]:
        return parallel(lambda edge: work(self._part(*edge)), list(pairwise(edges)))

    def _part(self, start: int, stop: int) -> "Queries":
        first = int(self.splits.searchsorted(start, "right")) - 1
        groups = slice(first, int(self.splits.searchsorted(stop, "left")) + 1)
        splits = self.splits[groups] - start
        splits[0], splits[-1] = 0, stop - start
        time = None if self.time is None else self.time.like(self.time.ticks[start:stop])
        positions = None if self.given_positions is None else self.given_positions[start:stop]
        offsets = self.offsets[groups]
        part = Queries(self.timeline, stop - start, offsets, splits, time, positions)
        part.start, part.first_group = start, first
        return self._alike(part, slice(start, stop))

    def _alike(self, some: "Queries", rows: Ints | slice) -> "Queries":
        """Have some of these rows see the timeline as these do."""
        some.cutoffs, some.inclusive = self.cutoffs, self.inclusive
        if self.whole_positions is not None:
            some.whole_positions = self.whole_positions[rows]
        if self.origins is not None:
            some.origins = self.origins.like(self.origins.ticks[rows])
        return some

    def at_the_earliest(self, slack: Span) -> "Queries":
        """Cutoffs whose windows start and end no later than these rows' or any later row's."""
        time, positions = self.time, self.positions
        if time is not None:
            time = back(time, slack) if slack else time
            positions = self.seek(time.ticks, 1)
        return Queries(self.timeline, self.n, self.offsets, self.splits, time, positions, True)
