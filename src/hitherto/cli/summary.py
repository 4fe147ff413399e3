"""Describe a table in words: what was assumed, its columns and its missing codes."""

import polars as pl

from hitherto.errors import count_of, listing, shorten
from hitherto.reader.options import option
from hitherto.reader.table import TableReader


def summarize(table: TableReader, frame: pl.DataFrame, time_facts: list[list[str]]) -> str:
    """`frame` is what the table has read, and `time_facts` are pairs of a heading and a finding."""
    first = table.sources[0]
    others = len(table.sources) - 1
    title = first.label + (f" and {count_of(others, 'other file')}" if others else "")
    columns = [
        [
            _printable(values.name),
            _type(values.dtype),
            _share(values),
            _range(values),
            table.assumed(values.name),
        ]
        for values in frame
    ]
    sections = [
        f"{title}: {count_of(frame.height, 'row')}, {count_of(frame.width, 'column')}",
        _aligned([[name, note] for name, note in first.notes.items()]),
        _aligned([["column", "type", "missing", "range", "read as"], *columns]),
        _aligned(time_facts),
        _missing_codes(frame),
    ]
    return "\n\n".join(filter(None, sections))


def _printable(text: str) -> str:
    return shorten(text if text.isprintable() else repr(text), 40)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _type(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Datetime):
        return f"datetime, {dtype.time_zone}" if dtype.time_zone else "datetime"
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    name = dtype.base_type().__name__.lower()
    return {"string": "text", "time": "time of day"}.get(name, name)


def _present(values: pl.Series) -> pl.Series:
    return (values.drop_nans() if values.dtype.is_float() else values).drop_nulls()


def _share(values: pl.Series) -> str:
    share = 1 - len(_present(values)) / len(values) if len(values) else 0
    return "0%" if share == 0 else f"{share:.1%}" if share >= 0.001 else "<0.1%"


def _range(values: pl.Series) -> str:
    values = _present(values)
    if values.is_empty():
        return ""
    if values.dtype == pl.Boolean:
        return f"{values.sum() / len(values):.1%} true"
    if values.dtype.is_numeric() or values.dtype.is_temporal():
        ends = values.min(), values.max()
        return " to ".join(f"{end:.7g}" if isinstance(end, float) else f"{end!s}" for end in ends)
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        distinct = values.unique(maintain_order=True)
        return shorten(f"{len(distinct):,} distinct: {listing(distinct.head(5), 4)}", 46)
    return ""


def _missing_codes(frame: pl.DataFrame) -> str:
    found: dict[str, list[str]] = {}
    for values in frame:
        if values.dtype.is_numeric():
            for code in _codes_in(_present(values).cast(pl.Float64)):
                found.setdefault(f"{code:.15g}", []).append(values.name)
    lines = []
    for shown, names in found.items():
        where = listing(names) if len(names) < 5 else count_of(len(names), "column")
        remedy = option("missing", [shown], names[0] if len(names) == 1 else None)
        lines.append(f"{shown} may mean missing in {where}. If so, pass {remedy}")
    return "\n".join(lines)


def _codes_in(values: pl.Series) -> list[float]:
    """Values such as -1, -200 or 9999 that stand apart from the rest of their column."""
    distinct = values.unique().sort()
    if len(distinct) < 4:
        return []
    codes = []
    for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        digits = f"{abs(code):.15g}".replace(".", "")
        nines = set(digits) == {"9"} and (code < 0 or len(digits) > 1)
        round_negative = code <= -1 and len(digits.rstrip("0")) == 1
        far = min(abs(code - rest[0]), abs(code - rest[-1])) > rest[-1] - rest[0]
        only_negative = code < 0 <= rest[0] and (values == code).sum() > 1
        if (nines or round_negative) and (far or only_negative):
            codes.append(code)
    return codes
