"""A plan's table, from file to file."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import Context, copy_context
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from typing import Any

import polars as pl
from tqdm import tqdm

from hitherto.core.errors import FileError, PlanError, shorten
from hitherto.engine.fitted import CARRIED
from hitherto.io.atomic import check_target
from hitherto.io.write import check_output, write_table
from hitherto.plan import Plan
from hitherto.run.chunks import in_chunks, resized
from hitherto.run.source import Source, Spool

# The values in a chunk's input and output together.
CHUNK_CELLS = 16_000_000


def stream(
    plan: Plan,
    source: str | PathLike[str],
    sink: str | PathLike[str],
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
    check_output(sink)
    if isinstance(history, str | PathLike):
        history = Source(plan, history, reading).read()
    return stream_source(plan, Source(plan, source, reading), sink, history, chunk_rows, progress)


def stream_source(
    plan: Plan,
    source: Source,
    sink: str | PathLike[str],
    history: Any,
    chunk_rows: int | None = None,
    progress: bool | None = None,
) -> int:
    graph, target = plan.fitted.graph, check_target(sink)
    if any(file.resolve() == target for file in source.files):
        raise FileError(f"{sink} is also the input, and would be overwritten. Choose another name.")
    if chunk_rows is None:
        chunk_rows = max(CHUNK_CELLS // (len(graph.fields) + len(graph.sources) + 8), 64)
    if isinstance(chunk_rows, bool) or not isinstance(chunk_rows, int) or chunk_rows < 1:
        raise PlanError(f"chunk_rows= takes a count from 1, not {shorten(repr(chunk_rows))}.")
    hidden = None if progress is None else not progress
    try:
        with tqdm(
            desc="Reading", unit=" rows", unit_scale=True, leave=False, disable=hidden
        ) as bar:
            return _write(plan, source, sink, history, chunk_rows, bar)
    except OSError as error:  # From the spool, which lies beside the sink.
        reason = error.strerror or error
        raise FileError(f"Cannot write {sink}: {reason}. Nothing was changed.") from error


def _write(
    plan: Plan, source: Source, sink: str | PathLike[str], history: Any, size: int, bar: Any
) -> int:
    frames = resized(source.batches(), size)
    head = list(islice(frames, 2))
    if len(head) == 1:
        return write_table(plan.table(head[0], history=history), sink)
    chunks: Iterable[pl.DataFrame] = chain(head, frames)
    del head, frames

    def tracked() -> Iterator[pl.DataFrame]:
        for chunk in chunks:
            bar.update(chunk.height)
            yield chunk

    def counted(rows: int) -> None:
        bar.set_description("Writing")
        bar.reset(rows)

    with ExitStack() as stack:
        # Only a plan with history steps goes through its input twice.
        if plan.fitted.graph.lookers and source.is_parquet:
            chunks = _Again(lambda: resized(source.batches(), size))
        elif plan.fitted.graph.lookers:
            chunks = stack.enter_context(closing(Spool(iter(chunks), check_target(sink).parent)))
        tables = in_chunks(plan, _Again(tracked), history, counted)
        # The Parquet writer queues several frames, whatever their size.
        slices = resized(tables, max(size // 8, 1024))
        # It also asks from many threads, and the allocator would keep freed chunks for each.
        thread = stack.enter_context(ThreadPoolExecutor(1))
        return write_table(_made_on(thread, copy_context(), slices), sink)


def _made_on(
    thread: Executor, context: Context, frames: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    while (frame := thread.submit(context.run, lambda: next(frames, None)).result()) is not None:
        yield frame


@dataclass
class _Again:
    """Frames that can be gone through more than once."""

    start: Callable[[], Iterator[pl.DataFrame]]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self.start()
