"""Streams a fitted plan over a file that need not fit in memory, and writes its table."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context, copy_context
from io import BytesIO
from itertools import chain, count, islice
from os import PathLike
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from hitherto.engine.fitted import CARRIED
from hitherto.io.atomic import check_target, unwritable
from hitherto.io.data_files import DataFile, FilePath, read_with_history
from hitherto.io.overwriting import check_outputs
from hitherto.io.sources import blaming, declared_tables, read_sources
from hitherto.io.write import check_output, write_table
from hitherto.plan import Plan
from hitherto.run.given import columns_to_compare, expected_by, fitted_of
from hitherto.run.stream.chunks import in_chunks, needs_passes, resized
from hitherto.steps.arguments import check_whole

# The values in a chunk's input and output together.
CHUNK_CELLS = 16_000_000


def stream(
    plan: Plan,
    source: FilePath,
    sink: FilePath,
    *,
    history: Any = CARRIED,
    sources: Any = None,
    chunk_rows: int | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> int:
    """Write `plan.table` of a file larger than memory, and return the number of rows.

    >>> import tempfile, polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": [1, 2, 3, 4], "sales": [10, 20, 60, 50]})
    >>> plan = ht.Plan([ht.Lag("sales", 1)], time="day").fit(days[:1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     days[1:].write_csv(f"{folder}/in.csv")
    ...     ht.stream(plan, f"{folder}/in.csv", f"{folder}/out.parquet", chunk_rows=2)
    ...     pl.read_parquet(f"{folder}/out.parquet").rows()
    3
    [(2, 10.0), (3, 20.0), (4, 60.0)]

    Each entity's rows must come in time order, as they do in a file sorted by time, or by entity
    and then time. A first pass checks that, so other input is refused before anything is computed.
    The sink appears whole or not at all.

    Args:
        plan: A fitted plan.
        source: A Parquet or CSV file, or a folder or pattern of them.
        sink: A `.parquet`, `.csv` or `.tsv` file.
        history: A frame or a file of earlier rows, as for `Plan.transform`. It is read whole.
        sources: Frames or paths by name, as for `Plan.transform`. A file that has a time and is
            longer than a chunk is joined on disk, beside the sink, and may be in any order.
        chunk_rows: The rows to compute at a time. By default, the wider the plan the fewer.
        progress: Whether to show a progress bar. By default, only in a terminal.
        **reading: Options of `ht.read`, on top of those that the plan was built with.
    """
    tables = dict(declared_tables(fitted_of(plan).graph.roles, sources))
    check_output(sink)
    check_outputs([sink], [source, history, *tables.values()])
    if chunk_rows is not None:
        check_whole(chunk_rows, "chunk_rows", 1)
    path = history if isinstance(history, str | PathLike) else None
    expected, also = expected_by(plan), columns_to_compare(plan, source, history, reading)
    opened, earlier, _ = read_with_history(
        lambda file, typed: expected.open(file, None, plan.reading, typed, also),
        source,
        path,
        reading,
        lambda file: Stream(plan, file),
    )
    for name, table in tables.items():
        if isinstance(table, str | PathLike):
            with blaming(name):
                tables[name] = SourceBatches(expected.open(table, name).batches())
    return opened.write(sink, earlier if path else history, tables, chunk_rows, progress)


class SourceBatches(NamedTuple):
    """A source's file whose types are settled, and whose rows are yet to be read."""

    frames: Iterator[pl.DataFrame]


class Stream:
    """An input file whose types are settled, and whose rows are yet to be read."""

    def __init__(self, plan: Plan, file: DataFile) -> None:
        self.plan, self.file, self.graph = plan, file, plan._fitted.graph
        self._batches = file.batches()

    def write(
        self,
        sink: FilePath,
        history: Any,
        sources: Mapping[str, Any],
        chunk_rows: int | None = None,
        progress: bool | None = None,
    ) -> int:
        """Each of `sources` is a frame or `SourceBatches`."""
        graph = self.graph
        size = chunk_rows or max(CHUNK_CELLS // (len(graph.fields) + len(graph.columns) + 8), 64)
        hidden = None if progress is None else not progress
        bar = tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, disable=hidden)
        try:
            with bar:
                return self._write(sink, history, sources, size, bar)
        except OSError as error:  # From the spool, which lies beside the sink.
            raise unwritable(sink, error) from error

    def _sorted_out(
        self, sources: Mapping[str, Any], size: int
    ) -> tuple[dict[str, Any], dict[str, Iterator[pl.DataFrame]]]:
        """The sources to hold in memory, and the chunks of those that are too long for that."""
        small, large = {}, {}
        for name, table in sources.items():
            if not isinstance(table, SourceBatches):
                small[name] = table
            elif name in self.graph.tables:
                chunks = resized(table.frames, size)
                is_lookup = self.graph.roles.joins[name].is_lookup
                head = list(islice(chunks, None if is_lookup else 2))
                if is_lookup or len(head) == 1:
                    small[name] = pl.concat(head)
                else:
                    large[name] = _emptying(head, chunks)
        return small, large

    def _write(
        self, sink: FilePath, history: Any, sources: Mapping[str, Any], size: int, bar: Any
    ) -> int:
        plan, frames = self.plan, resized(self._batches, size)
        small, large = self._sorted_out(sources, size)
        head = list(islice(frames, 2))
        if len(head) == 1 and not large:
            return write_table(plan.table(head[0], history=history, sources=small), sink)
        tables, folder = read_sources(self.graph, small), check_target(sink).parent
        frames = _emptying(head, frames)

        def read() -> Iterator[pl.DataFrame]:
            for chunk in next(passes):
                bar.update(chunk.height)
                yield chunk

        def counted(rows: int) -> None:
            bar.set_description("Writing")
            bar.reset(rows)

        with ExitStack() as stack:
            if needs_passes(self.graph, large) and not self.file.is_parquet:
                spool = stack.enter_context(TemporaryFile(dir=folder))
                passes = _spooled(frames, spool)
            else:
                passes = chain([frames], (resized(self.file.batches(), size) for _ in count()))
            chunks = in_chunks(plan, read, history, counted, tables, large, folder)
            # The Parquet writer queues several frames, whatever their size.
            slices = resized(chunks, max(size // 8, 1024))
            # It also asks from many threads, and the allocator would keep freed chunks for each.
            thread = stack.enter_context(ThreadPoolExecutor(1))
            return write_table(_made_on(thread, copy_context(), slices), sink)


def _spooled(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> Iterator[Iterator[pl.DataFrame]]:
    """Passes over frames that are costly to make. Later ones read what the first wrote."""
    sizes = []

    def written(frame: pl.DataFrame) -> pl.DataFrame:
        sizes.append(file.write(frame.write_ipc_stream(None, compression="lz4").getbuffer()))
        return frame

    yield map(written, frames)
    while True:
        file.seek(0)
        yield (pl.read_ipc_stream(BytesIO(file.read(size))) for size in sizes)


def _emptying(head: list[pl.DataFrame], rest: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """As `itertools.chain`, but lets go of each leading item once it has been yielded."""
    while head:
        yield head.pop(0)
    yield from rest


def _made_on(
    thread: Executor, context: Context, frames: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """The frames, as copies: a slice that waits in a queue would hold on to its whole chunk."""

    def copy_next() -> pl.DataFrame | None:
        frame = next(frames, None)
        return None if frame is None else frame[np.arange(frame.height)]

    while (frame := thread.submit(context.run, copy_next).result()) is not None:
        yield frame
