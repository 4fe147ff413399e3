"""A plan's table, from file to file."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context, copy_context
from io import BytesIO
from itertools import chain, count, islice
from os import PathLike
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl
from tqdm import tqdm

from hitherto.engine.fitted import CARRIED
from hitherto.io.atomic import check_target, unwritable
from hitherto.io.data_files import DataFile, FilePath, read_with_history
from hitherto.io.overwriting import check_outputs
from hitherto.io.write import check_output, write_table
from hitherto.plan import Plan
from hitherto.run.given import columns_to_compare, expected_by, fitted_of
from hitherto.run.stream.chunks import in_chunks, resized
from hitherto.steps.arguments import check_whole

# The values in a chunk's input and output together.
CHUNK_CELLS = 16_000_000


def stream(
    plan: Plan,
    source: FilePath,
    sink: FilePath,
    *,
    history: Any = CARRIED,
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
        chunk_rows: The rows to compute at a time. By default, the wider the plan the fewer.
        progress: Whether to show a progress bar. By default, only in a terminal.
        **reading: Options of `ht.read`, on top of those that the plan was built with.
    """
    fitted_of(plan)
    check_output(sink)
    check_outputs([sink], [source, history])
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
    return opened.write(sink, earlier if path else history, chunk_rows, progress)


class Stream:
    """A source whose types are settled, and whose rows are yet to be read."""

    def __init__(self, plan: Plan, source: DataFile) -> None:
        self.plan, self.source, self.graph = plan, source, plan.fitted.graph
        self._batches = source.batches()

    def write(
        self,
        sink: FilePath,
        history: Any,
        chunk_rows: int | None = None,
        progress: bool | None = None,
    ) -> int:
        graph = self.graph
        size = chunk_rows or max(CHUNK_CELLS // (len(graph.fields) + len(graph.columns) + 8), 64)
        hidden = None if progress is None else not progress
        bar = tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, disable=hidden)
        try:
            with bar:
                return self._write(sink, history, size, bar)
        except OSError as error:  # From the spool, which lies beside the sink.
            raise unwritable(sink, error) from error

    def _write(self, sink: FilePath, history: Any, size: int, bar: Any) -> int:
        plan, frames = self.plan, resized(self._batches, size)
        head = list(islice(frames, 2))
        if len(head) == 1:
            return write_table(plan.table(head[0], history=history), sink)
        frames = chain(head, frames)
        del head

        def read() -> Iterator[pl.DataFrame]:
            for chunk in next(passes):
                bar.update(chunk.height)
                yield chunk

        def counted(rows: int) -> None:
            bar.set_description("Writing")
            bar.reset(rows)

        with ExitStack() as stack:
            # Only a plan with history steps goes through its input twice.
            if self.graph.history_nodes and not self.source.is_parquet:
                spool = stack.enter_context(TemporaryFile(dir=check_target(sink).parent))
                passes = _spooled(frames, spool)
            else:
                passes = chain([frames], (resized(self.source.batches(), size) for _ in count()))
            # The Parquet writer queues several frames, whatever their size.
            slices = resized(in_chunks(plan, read, history, counted), max(size // 8, 1024))
            # It also asks from many threads, and the allocator would keep freed chunks for each.
            thread = stack.enter_context(ThreadPoolExecutor(1))
            return write_table(_made_on(thread, copy_context(), slices), sink)


def _spooled(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> Iterator[Iterator[pl.DataFrame]]:
    """Two passes over frames that are costly to make. The second reads what the first wrote."""
    sizes = []

    def written(frame: pl.DataFrame) -> pl.DataFrame:
        sizes.append(file.write(frame.write_ipc_stream(None, compression="lz4").getbuffer()))
        return frame

    yield map(written, frames)
    file.seek(0)
    yield (pl.read_ipc_stream(BytesIO(file.read(size))) for size in sizes)


def _made_on(
    thread: Executor, context: Context, frames: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """The frames, as copies: a slice that waits in a queue would hold on to its whole chunk."""

    def copy_next() -> pl.DataFrame | None:
        frame = next(frames, None)
        return None if frame is None else frame[np.arange(frame.height)]

    while (frame := thread.submit(context.run, copy_next).result()) is not None:
        yield frame
