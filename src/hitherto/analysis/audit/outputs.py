"""What an audited function returned, and where two of its results differ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.columns import Categories, Text, as_numbers, as_text
from hitherto.columns.times import NO_TIME, Times
from hitherto.errors import ColumnError
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Array, Ints, Mask

# Differences below this share of a column's size are rounding.
_TOLERANCE = 1e-7
_FLOAT32_TOLERANCE = 1e-5


def comparable(frame: Frame, name: str) -> Array:
    """A column as floats, or else as integers that are equal where its values are."""
    series = frame.series(name)
    try:
        field, column = frame.column(name)
    except ColumnError:
        column = Text(pl.Series([repr(value) for value in series.to_list()], dtype=pl.String))
    else:
        if field.sort == "numbers" and not isinstance(column, Categories):
            narrow = "float32" in str(series.dtype).lower()
            return as_numbers(column).astype(np.float32 if narrow else np.float64)
    if isinstance(column, Times):
        return column.coarse().copy()
    text = as_text(column)
    return np.where(text.is_null().to_numpy(), NO_TIME, text.hash().to_numpy().view(np.int64))


def is_absent(values: Array) -> Mask:
    return np.isnan(values) if values.dtype.kind == "f" else np.equal(values, NO_TIME)


def row_hashes(columns: list[Array]) -> Ints:
    table = pl.DataFrame({str(place): values for place, values in enumerate(columns)})
    return table.hash_rows().to_numpy().view(np.int64)


@dataclass(frozen=True)
class Output:
    columns: dict[str, Array]
    n: int
    # Each row's time, and a key that the same row has in any result; None where neither is known.
    ticks: Ints | None = None
    keys: Ints | None = None
    # Whether the keys come from a pandas index.
    is_indexed: bool = False

    @classmethod
    def of(
        cls, result: Any, given: Frame, rows: Ints, ticks: Ints, roles: Roles, like: "Output | None"
    ) -> "Output":
        """Read the result for `given`, which holds these `rows` of a table with these `ticks`.

        Its rows are told apart in the same way as those of `like`.
        """
        frame = Frame(_as_frame(result))
        names = [str(name) for name in frame.data.columns if str(name) not in roles.identifiers]
        output = cls({name: comparable(frame, name) for name in names}, frame.n)
        if frame.is_pandas and given.is_pandas and (like is None or like.is_indexed):
            index, alone = frame.data.index, ~given.data.index.duplicated(keep=False)
            places = given.data.index[alone].get_indexer(index)
            # An index of 0, 1, 2 may have been reset after a sort, so it proves nothing.
            is_reset = np.array_equal(index, np.arange(frame.n))
            if like is not None or (not is_reset and alone.all() and (places >= 0).all()):
                found = np.append(rows[alone], -1)[places]
                return replace(output.at(found, ticks), is_indexed=True)
        if roles.time and all(map(frame.find, roles.time)):
            try:
                time = frame.read([], roles.time, grid=roles.grid)[0].time
            except ColumnError:
                return output
            assert time is not None
            own = time.coarse().copy()
            if np.isin(own, ticks).any():
                entity = [comparable(frame, name) for name in roles.keys if frame.find(name)]
                return replace(output, ticks=own, keys=row_hashes([own, *entity]))
        return output

    def at(self, rows: Ints, ticks: Ints) -> "Output":
        """The same values, taken to be those of the table's `rows`."""
        return replace(self, ticks=ticks[rows], keys=rows)

    def changes(self, other: "Output") -> Iterator[tuple[str, Ints]]:
        """Each column that differs in `other`, and at which of this result's rows."""
        if self.keys is None or other.keys is None:
            mine = theirs = np.arange(self.n)
            ties = None
        else:
            mine, theirs = _pairs(self.keys, other.keys)
            ties = self.keys[mine] if (np.diff(self.keys[mine]) == 0).any() else None
        for name, values in self.columns.items():
            if name not in other.columns:
                continue
            before, after = values[mine], other.columns[name][theirs]
            differ = _differ(before, after)
            if ties is not None and differ.any():
                # Rows that share a key may come back in another order.
                differ = _differ(
                    before[np.lexsort((before, ties))], after[np.lexsort((after, ties))]
                )
            if differ.any():
                yield name, mine[differ]


def _pairs(mine: Ints, theirs: Ints) -> tuple[Ints, Ints]:
    """The rows of each side, in order of key, whose key is as frequent on the other."""
    if np.array_equal(mine, theirs):
        order = mine.argsort(kind="stable")
        return order, order
    distinct, codes = np.unique(np.concatenate([mine, theirs]), return_inverse=True)
    sides = np.split(codes, [len(mine)])
    shared = np.equal(*(np.bincount(side, minlength=len(distinct)) for side in sides))
    first, second = ((order := side.argsort(kind="stable"))[shared[side[order]]] for side in sides)
    return first, second


def _differ(before: Array, after: Array) -> Mask:
    differ: Mask = (before != after) & ~(is_absent(before) & is_absent(after))
    if before.dtype.kind == after.dtype.kind == "f" and differ.any():
        sizes = np.abs(before[np.isfinite(before)], dtype=np.float64)
        tolerance = _FLOAT32_TOLERANCE if before.itemsize == 4 else _TOLERANCE
        floor = tolerance * np.median(sizes) if len(sizes) else 0
        # The spread bounds it too, or a change in large values of little spread would be missed.
        if len(sizes) and before.itemsize == 8 and (spread := np.ptp(sizes)):
            floor = min(floor, tolerance * spread)
        with np.errstate(all="ignore"):
            differ &= ~np.isclose(before, after, rtol=1e4 * np.finfo(float).eps, atol=floor)
    return differ


def _as_frame(result: Any) -> Any:
    if hasattr(result, "tocsr"):
        # One weighted sum a row stands for any number of sparse columns.
        matrix = result.tocsr().astype(np.float64)
        matrix.data = np.nan_to_num(matrix.data, nan=0.5, posinf=2, neginf=-2)
        return pl.DataFrame({"matrix": matrix @ np.random.default_rng(0).random(matrix.shape[1])})
    if isinstance(result, np.ndarray) and result.ndim in (1, 2):
        columns = np.atleast_2d(result.T)
        return pl.DataFrame({f"column_{place}": values for place, values in enumerate(columns)})
    if hasattr(result, "to_frame"):
        return result.to_frame()
    if not hasattr(result, "collect") and not hasattr(result, "columns"):
        raise ColumnError(
            f"The function returned {type(result).__name__}, but an audit needs its features. "
            "Return a Polars or pandas frame."
        )
    return result
