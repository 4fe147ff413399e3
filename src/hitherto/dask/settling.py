"""Settles the grid of a table that no one machine holds."""

from dataclasses import replace

import dask
import pandas as pd

from hitherto.columns.table import Table, stack
from hitherto.dask.exchange import exchange, later, opened, outbox, shared
from hitherto.dask.partitions import Partitions
from hitherto.engine.rows import Rows
from hitherto.engine.settling import starts_with_repeats, tally_rows
from hitherto.graph.graph import Schema
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.run import routing
from hitherto.time.gaps import REPEATS, Tally
from hitherto.time.settling import settle


def settled(schema: Schema, roles: Roles, partitions: Partitions, earlier: Table | None) -> Schema:
    """Settle the grid as one machine would. One task tallies each entity's times."""
    grid, found = schema.grid, Tally()
    if schema.time is not None and grid.declared is not None:
        sent, frames = shared((schema, roles)), partitions.frames
        if dask.compute(later(_repeats, sent, frames[0]))[0]:
            found = REPEATS
        else:
            count = len(frames) if roles.by else 1
            inboxes = exchange([later(_send, sent, frame, count) for frame in frames], count)
            found = sum(dask.compute(*(later(_tally, sent, inbox) for inbox in inboxes)), found)
        if earlier is not None:
            found += tally_rows(grid, roles.by, Rows(earlier))
    grid = settle(grid, found)
    if earlier is not None:
        Rows(earlier).put_on(grid)
    return replace(schema, grid=grid)


def _read(sent: tuple[Schema, Roles], frame: pd.DataFrame) -> Table:
    schema, roles = sent
    return Frame(frame).read(roles.by, roles.time, schema)[0]


def _repeats(sent: tuple[Schema, Roles], frame: pd.DataFrame) -> bool:
    return starts_with_repeats(_read(sent, frame), sent[1].by)


def _send(sent: tuple[Schema, Roles], frame: pd.DataFrame, count: int) -> pd.DataFrame:
    table = _read(sent, frame)
    addresses = routing.by_entity(sent[0], table, sent[1].by, count)
    return outbox(routing.split(table, addresses))


def _tally(sent: tuple[Schema, Roles], inbox: pd.DataFrame) -> Tally:
    tables = opened(inbox)
    return tally_rows(sent[0].grid, sent[1].by, Rows(stack(*tables))) if tables else Tally()
