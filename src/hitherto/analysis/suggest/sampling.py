"""Which rows of a big table a search looks at."""

import numpy as np

from hitherto.analysis.given import take_rows
from hitherto.analysis.suggest.clock import TypedColumns
from hitherto.columns.columns import as_text
from hitherto.errors import ColumnError
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.timeline import Timeline

# What a second of the budget pays for: rows to score, cells to look over, and text to read.
_ROWS, _CELLS, _TEXT_ROWS, _TEXT_BYTES = 1500, 150_000, 300, 150_000
_LEAST_ROWS, _MOST_ROWS = 2000, 300_000
# Windows are computed on up to so many times the rows that are scored.
_HISTORY = 4
_RUNS, _RUN_ROWS = 20, 1000


def rows_to_score(seconds: float) -> int:
    return int(min(max(_ROWS * seconds, _LEAST_ROWS), _MOST_ROWS))


def rows_to_read(seconds: float, glance: TypedColumns, is_ordered: bool) -> int:
    most = min(
        rows_to_score(seconds) * (_HISTORY if is_ordered else 1), _CELLS * seconds / len(glance)
    )
    texts = [as_text(column) for field, column in glance.values() if field.sort == "text"]
    # A category has few levels, however long their names.
    size = sum(int(text.unique().str.len_bytes().sum()) / len(text) for text in texts)
    if size > 10:
        most = min(most, seconds * min(_TEXT_ROWS, _TEXT_BYTES / size))
    return int(max(most, _LEAST_ROWS))


def glance_at(frame: Frame) -> Frame:
    """Runs of rows from all over the table, enough to tell what its columns are."""
    if frame.n <= _RUNS * _RUN_ROWS:
        return frame
    starts = np.linspace(0, frame.n - _RUN_ROWS, _RUNS).astype(np.int64)
    return Frame(take_rows(frame, (starts[:, None] + np.arange(_RUN_ROWS)).ravel()))


def read_columns(frame: Frame, left_out: dict[str, str]) -> TypedColumns:
    columns = {}
    for name in frame.names:
        try:
            columns[name] = frame.column(name)
        except ColumnError:
            left_out[name] = "no step can read its type"
    return columns


def sample(timeline: Timeline, present: Mask, is_ordered: bool, most: int) -> Ints:
    """Whole entities if there are many, then their latest rows; in order of entity and time."""
    rng = np.random.default_rng(0)
    rows = timeline.sorted_rows()
    if len(rows) <= most:
        return rows
    if not is_ordered:
        return rows.take(np.sort(rng.permutation(np.flatnonzero(present[rows]))[:most]))
    sizes = np.diff(timeline.offsets)
    shuffled = rng.permutation(len(sizes))
    kept = np.zeros(len(sizes), bool)
    kept[shuffled[: max(sizes[shuffled].cumsum().searchsorted(most), 4)]] = True
    if timeline.time is None:
        ticks = np.arange(len(rows)) - timeline.offsets[1:].repeat(sizes)
    else:
        ticks = timeline.time.ticks
    # Rows still to be predicted may follow the last that has a target.
    chosen = kept.repeat(sizes) & (ticks <= ticks[present[rows]].max())
    latest: Ints = rows[chosen][np.sort(ticks[chosen].argsort(kind="stable")[-most:])]
    return latest
