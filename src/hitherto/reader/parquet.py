"""A Parquet file as blocks, which keep their own types."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from operator import add

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError
from hitherto.reader.sources import Block, Source

BLOCK_CELLS = 4_000_000


class Parquet:
    def __init__(self, source: Source, needed: Collection[str] | None) -> None:
        self.source = source
        with self._guard():
            self.scan = pl.scan_parquet(source.content, glob=False, hive_partitioning=False)
            self.schema = self.scan.collect_schema()
            self.height: int = self.scan.select(pl.len()).collect().item()
        self.unread = {name for name in self.schema if needed and name_key(name) not in needed}
        if len(self.unread) == len(self.schema):
            self.unread.clear()

    def __iter__(self) -> Iterator[Block]:
        step = max(BLOCK_CELLS // max(len(self.schema) - len(self.unread), 4), 1)
        scan = self.scan.with_columns(pl.lit(None).alias(name) for name in self.unread)
        for start in range(0, max(self.height, 1), step):
            with self._guard():
                cells = scan.slice(start, step).collect()
            yield Block(self.source, cells, partial(add, start + 1), "row")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).splitlines()[0]
            raise FileError(f"{self.source.label} is damaged or cut short: {reason}.") from error
