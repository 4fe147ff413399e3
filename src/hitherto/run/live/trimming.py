"""Drops from live tracks the rows that no later row, nor a somewhat late one, will read."""

from collections.abc import Callable, Sequence

import numpy as np

from hitherto.columns.indexing import ranges
from hitherto.columns.table import Checkpoints, Table
from hitherto.engine.demand import tail
from hitherto.engine.rows import Rows
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Ints
from hitherto.run.live.track import Tracks
from hitherto.run.partition import numbered, numbers_of

# However little a plan reads, a row may be this many rows late.
LEAST_LATENESS = 32


def trimmed(
    tracks: Tracks, history_nodes: Sequence[Node], as_rows: Callable[[Table, Ints], Rows]
) -> Tracks:
    """Leave as many recent rows as the steps read, and before them just what those need."""
    starts, ends = tracks.offsets[:-1], tracks.offsets[1:]
    if not (ends - starts - tracks.settled > LEAST_LATENESS).any():
        return tracks
    table = numbered(tracks.table)
    read = numbers_of(tail(history_nodes, as_rows(table, tracks.offsets)))
    cuts = ends - np.maximum(np.diff(read.searchsorted(tracks.offsets)), LEAST_LATENESS)
    cutting = cuts > starts + tracks.settled
    if not cutting.any():
        return tracks

    old = ranges(starts[cutting], cuts[cutting])
    offsets = np.append(0, (cuts - starts)[cutting].cumsum())
    needed = tail(history_nodes, as_rows(table.take(old), offsets))
    drop = np.zeros(table.n, bool)
    drop[old] = True
    drop[numbers_of(needed)] = False
    dropped = np.add.reduceat(drop, starts, dtype=np.int64)

    # A track that loses nothing stays as it was, open to rows of any age.
    changed = (dropped > 0).repeat(ends - starts)
    checkpoints = {}
    for key, (rows, states) in needed.checkpoints.items():
        rows = numbers_of(needed)[rows]
        before = table.checkpoints.get(key, Checkpoints(rows[:0], states[:0]))
        new, stay = changed[rows], ~changed[before.rows]
        checkpoints[key] = Checkpoints(
            np.append(rows[new], before.rows[stay]),
            np.concatenate([states[new], before.states[stay]]),
        )
    kept = Table(table.n, tracks.table.columns, table.time, checkpoints).take(np.flatnonzero(~drop))
    settled = np.where(dropped > 0, cuts - starts - dropped, tracks.settled)
    return Tracks(tracks.keys, tracks.offsets - np.append(0, dropped.cumsum()), settled, kept)
