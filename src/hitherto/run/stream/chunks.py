"""A plan's table, computed chunk by chunk."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.table import Table, stack
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.graph.node import groupings_of
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_history, read_input
from hitherto.io.labelled import labelled
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.run.partition import Keys, numbered, numbers_of, shared_keys
from hitherto.run.relay import Leg
from hitherto.run.stream.survey import Survey
from hitherto.time.timeline import timeline_of

# Carried rows are sorted again with each leg, so beyond this many, a leg spans several chunks.
_CHEAP_CARRY_ROWS = 100_000


def in_chunks(
    plan: Plan,
    read: Callable[[], Iterable[pl.DataFrame]],
    history: Any = CARRIED,
    counted: Callable[[int], object] = lambda rows: None,
) -> Iterator[pl.DataFrame]:
    """The rows of `plan.table`, for the one or more chunks that each call of `read` gives.

    `counted` hears the number of rows, if a first pass finds it.
    """
    graph, dtype = plan.fitted.graph, np.dtype(plan.dtype).name
    sources, nodes = plan.fitted.sources(warns=False), graph.history_nodes
    carry, last_rows = None, None
    if graph.history_nodes:
        carry, last_rows = _first_pass(plan.fitted, sources, read(), history, counted)
    start, waiting = 0, iter(read())
    for chunk in waiting:
        held = 0 if carry is None else carry.n
        frames = [*map(Frame, _at_least(held // 2 * (held > _CHEAP_CARRY_ROWS), chunk, waiting))]
        tables = [read_input(sources, frame) for frame in frames]
        parts: Iterator[Rows] = (Rows(table, sources) for table in tables)
        leg = None
        if nodes:
            table = numbered(stack(*tables) if len(tables) > 1 else tables[0], start)
            leg, start = Leg.after(carry, table, sources, nodes), start + table.n
            parts = leg.parts(tables)
        for frame, rows in zip(frames, parts, strict=True):
            yield labelled(graph, frame, None, rows.outputs(graph.outputs), dtype)
        del rows, parts, frames, frame, tables, chunk
        if leg is not None:
            carry = leg.carry(graph, nodes)
            del leg, table
            if last_rows is not None:
                carry = _unfinished(carry, shared_keys(nodes), last_rows)


def resized(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """The same rows in chunks of about `size`; one empty chunk if there are none."""
    waiting, sent = iter(frames), False
    for frame in waiting:
        if frame.height < (least := max(size // 2, 1)):
            frame = pl.concat(_at_least(least, frame, waiting), rechunk=True)
        if frame.height:
            parts = -(-frame.height // size)
            yield from frame.iter_slices(-(-frame.height // parts))
        elif not sent:
            yield frame
        sent = True
        del frame  # Or it would be held while the next is made.


def _first_pass(
    fitted: Fitted,
    sources: SourceTables,
    chunks: Iterable[pl.DataFrame],
    history: Any,
    counted: Callable[[int], object],
) -> tuple[Table | None, Ints | None]:
    """The rows that the input follows, and where entities end, if that helps."""
    graph = fitted.graph
    if history is not None and history is not CARRIED:
        history = read_history(sources, history)
    tables = (read_input(sources, Frame(chunk)) for chunk in chunks)
    groupings = groupings_of(graph.history_nodes)
    survey = Survey.of(graph, groupings, tables)
    counted(survey.rows)
    earlier, last_rows = fitted.earlier(survey.ends, history), None
    if (keys := shared_keys(graph.history_nodes)) and len(keys) in map(len, groupings):
        last_rows = survey.last_rows(keys)
    return survey.preceding(graph, earlier), last_rows


def _at_least(rows: int, first: pl.DataFrame, rest: Iterator[pl.DataFrame]) -> list[pl.DataFrame]:
    frames, height = [first], first.height
    while height < rows and (frame := next(rest, None)) is not None:
        frames.append(frame)
        height += frame.height
    return frames


def _unfinished(carry: Table, keys: Keys, last_rows: Ints) -> Table:
    """Without the entities whose last row has passed, of which a sorted file leaves ever more."""
    if not len(last_rows):
        return carry
    timeline = timeline_of(carry, keys)
    newest = numbers_of(carry)[timeline.last_rows()]
    going_on = last_rows[last_rows.searchsorted(newest).clip(max=len(last_rows) - 1)] != newest
    if going_on.all():
        return carry
    positions = np.flatnonzero(going_on.repeat(np.diff(timeline.offsets)))
    return carry.take(np.sort(timeline.rows_at(positions)))
