"""Runs a kernel of unbounded reach from each group's checkpoint, and makes the next checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.table import Checkpoints
from hitherto.kernels.arrays import Floats, Ints
from hitherto.time.queries import Queries
from hitherto.time.windows import Window

# Takes a track's number, the queries, its values, each group's first position and state, and
# the rising ends. It writes its rows of `out` from `queries.start` on, and updates the states.
Advance = Callable[[int, Queries, Floats, Ints, Floats, Ints, Floats], None]


@dataclass(frozen=True)
class Scan:
    """A *track* is one pass over one input column, with a state of its own."""

    # The step's key.
    key: str
    window: Window
    advance: Advance
    state_width: int
    # For each track, its input column and its rows of the output.
    tracks: Sequence[tuple[int, Sequence[int]]]

    def write(self, part: Queries, values: Sequence[Floats], out: Floats) -> None:
        """Fill the tracks' rows of `out` for a part of whole groups."""
        ends, restore = self.window.ends(part), None
        if self.window.delay.clock_spans and (ends[1:] < ends[:-1]).any():
            order = np.argsort(ends, kind="stable")
            ends, restore = ends[order], np.argsort(order)
        self._run(part, values, ends, out)
        if restore is not None:
            for row in (row for _, rows in self.tracks for row in rows):
                written = out[row, part.start : part.start + part.n]
                written[:] = written[restore]

    def fold(self, queries: Queries, columns: Sequence[Column]) -> Checkpoints:
        """The checkpoints for one row of each group."""
        rows = 1 + max(row for _, rows in self.tracks for row in rows)
        values, unused = list(map(as_numbers, columns)), np.empty((rows, queries.n))

        def checkpoints(part: Queries) -> Checkpoints:
            ends = self.window.ends(part)
            begins, states = self._run(part, values, ends, unused)
            ends = np.maximum(ends, begins)
            return Checkpoints(np.where(ends > part.offsets[:-1], ends - 1, -1), np.hstack(states))

        return Checkpoints(
            *map(np.concatenate, zip(*queries.in_parts_by_history(checkpoints), strict=True))
        )

    def _run(
        self, queries: Queries, values: Sequence[Floats], ends: Ints, out: Floats
    ) -> tuple[Ints, list[Floats]]:
        width = self.state_width
        positions, checkpoints = queries.checkpoints(self.key, width * len(self.tracks))
        begins = np.maximum(positions + 1, queries.offsets[:-1])
        states = []
        for track, (column, _) in enumerate(self.tracks):
            states.append(checkpoints[:, track * width : (track + 1) * width].copy())
            self.advance(track, queries, values[column], begins, states[-1], ends, out)
        return begins, states
