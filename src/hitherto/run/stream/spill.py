"""Holds rows in a temporary file, to be read back by address."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from hitherto.columns.columns import Categories, Column, unmasked
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.kernels.arrays import Array, Ints
from hitherto.run import routing
from hitherto.run.partition import detached


class Spill:
    """Tables by address. Several spills may share one file, to whose end each writes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # Where each table starts, and one with no rows that has its names and types.
        self._index: defaultdict[int, list[tuple[int, Table]]] = defaultdict(list)

    def add(self, address: int, table: Table) -> None:
        self._write(address, detached(table), _without_rows(table))

    def scatter(self, table: Table, addresses: Ints) -> None:
        """Add each row at its own address."""
        like = _without_rows(table)
        for address, rows in routing.split(table, addresses):
            self._write(address, rows, like)

    def at(self, address: int) -> list[Table]:
        """In the order in which they were added."""
        return [self._read(start, like) for start, like in self._index.get(address, ())]

    def __iter__(self) -> Iterator[Table]:
        for address in sorted(self._index):
            yield from self.at(address)

    def _write(self, address: int, table: Table, like: Table) -> None:
        self._index[address].append((self._file.seek(0, 2), like))
        self._file.write(table.n.to_bytes(8))
        for column in (*table.columns.values(), *([] if table.time is None else [table.time])):
            if isinstance(column := unmasked(column), Categories):
                self._put(json.dumps(list(column.levels)).encode())
                column = column.codes
            values = column.ticks if isinstance(column, Times) else np.asarray(column)
            self._put(values.dtype.str.encode())
            self._put(values.tobytes())

    def _read(self, start: int, like: Table) -> Table:
        self._file.seek(start)
        n = int.from_bytes(self._file.read(8))
        columns = {name: self._column(column) for name, column in like.columns.items()}
        time = None if like.time is None else like.time.like(self._array())
        return Table(n, columns, time)

    def _column(self, like: Column) -> Column:
        if isinstance(like, Categories):
            levels = json.loads(self._get())
            return Categories(self._array(), levels)
        return like.like(self._array()) if isinstance(like, Times) else self._array()

    def _array(self) -> Array:
        dtype = self._get().decode()
        return np.frombuffer(self._get(), dtype)

    def _put(self, data: bytes) -> None:
        self._file.writelines([len(data).to_bytes(8), data])

    def _get(self) -> bytearray:
        return bytearray(self._file.read(int.from_bytes(self._file.read(8))))


def _without_rows(table: Table) -> Table:
    return detached(replace(table, checkpoints={}).take(np.empty(0, np.int64)))
