"""Describe a table in words: what was assumed, its columns, its sampling and its missing codes."""

from datetime import timedelta

import polars as pl

from hitherto.core.errors import ColumnError, did_you_mean, listing, shorten
from hitherto.io.read.options import key, option
from hitherto.io.read.table import Table

_MICROSECONDS = {"d": 86_400 * 10**6, "h": 3600 * 10**6, "m": 60 * 10**6, "s": 10**6, "ms": 1000}


def summarize(table: Table, by: list[str]) -> str:
    frame, first = table.read(), table.sources[0]
    others = len(table.sources) - 1
    title = first.label + (f" and {_count(others, 'other file')}" if others else "")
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
        f"{title}: {_count(frame.height, 'row')}, {_count(frame.width, 'column')}",
        _aligned([[name, note] for name, note in first.notes.items()]),
        _aligned([["column", "type", "missing", "range", "read as"], *columns]),
        _sampling(frame, table.options.time, by or [*filter(None, [table.options.file_column])]),
        _missing_codes(frame),
    ]
    return "\n\n".join(filter(None, sections))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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


def _find(frame: pl.DataFrame, name: str) -> pl.Series:
    found = [name] if name in frame.columns else [n for n in frame.columns if key(n) == key(name)]
    if len(found) != 1:
        raise ColumnError(f"There is no column {name!r}. {did_you_mean(name, frame.columns)}")
    return frame[found[0]]


def _time_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """The first column of dates, and its time of day if that stands apart."""
    dates = [values for values in frame if values.dtype in (pl.Date, pl.Datetime)][:1]
    if not dates or dates[0].dtype != pl.Date:
        return dates
    clocks = [
        values
        for values in frame
        if values.dtype == pl.Time
        or (values.dtype.is_integer() and key(values.name) in ("hr", "hour"))
    ]
    return dates + clocks[:1]


def _sampling(frame: pl.DataFrame, time: list[str], by: list[str]) -> str:
    keys = {f"key{at}": _find(frame, name) for at, name in enumerate(by)}
    parts = [_find(frame, name) for name in time] or _time_columns(frame)
    if not parts or parts[0].dtype not in (pl.Date, pl.Datetime) or len(parts) > 2:
        return f"No column of dates was found. If there is one, name it: {option('time', ['NAME'])}"
    # Whole days are counted on the wall clock, where each is as long as the next.
    wall = parts[0].cast(pl.Datetime) if parts[0].dtype == pl.Date else parts[0]
    daily = (wall.dt.time().drop_nulls().n_unique() == 1) and len(parts) == 1
    ticks = (wall.dt.replace_time_zone(None) if daily else wall).dt.epoch("us")
    for part in parts[1:]:
        if part.dtype != pl.Time and not part.dtype.is_integer():
            raise ColumnError(f"Column {part.name!r} holds neither times of day nor whole hours.")
        ticks += (
            part.cast(pl.Int64) // 1000
            if part.dtype == pl.Time
            else part.cast(pl.Int64) * _MICROSECONDS["h"]
        )
    monthly = daily and (
        wall.dt.day().drop_nulls().n_unique() == 1 or (wall == wall.dt.month_end()).all()
    )
    ticks = wall.dt.year().cast(pl.Int64) * 12 + wall.dt.month() if monthly else ticks
    pause = pl.col("ticks").diff().over(list(keys) or pl.lit(0))
    rows = pl.DataFrame({"ticks": ticks, **keys}).with_row_index("row").drop_nulls("ticks")
    ordered = not (rows.select(pause).to_series() < 0).any()
    rows = rows.sort("ticks", maintain_order=True).with_columns(pause=pause).drop_nulls("pause")

    def when(row: int) -> str:
        return " ".join(str(part[row]) for part in parts)

    def spell(length: int) -> str:
        return f"{length}mo" if monthly else _spell(length)

    name = " + ".join(_printable(part.name) for part in parts)
    facts = [["time", name + (f", by {', '.join(by)}" if by else "")]]
    facts.append(["order", "sorted" if ordered else "not sorted"])
    steps, repeats = rows.filter(pl.col("pause") > 0), rows.filter(pause=0)
    if steps.height:
        step = steps["pause"].mode().sort()[0]
        facts.append(
            [
                "step",
                f"{spell(step)} ({(steps['pause'] == step).sum() / steps.height:.1%} of steps)",
            ]
        )
        gaps, found = (
            steps.filter(pl.col("pause") > step * 1.5).sort("pause", maintain_order=True),
            "none",
        )
        if gaps.height:
            absent = int(((gaps["pause"] / step).round() - 1).sum())
            found = (
                f"{gaps.height:,}, lacking {_count(absent, 'row')}; the longest is "
                f"{spell(gaps['pause'][-1])}, before {when(gaps['row'][-1])}"
            )
        facts.append(["gaps", found])
    found = "none"
    if repeats.height:
        found = f"{_count(repeats.height, 'row')}, the first at {when(repeats['row'][0])}"
        if not by and repeats.height > frame.height / 10:
            found += f"; for several series, pass {option('by', ['COLUMN'])}"
    return _aligned([*facts, ["repeated", found]])


def _spell(microseconds: int) -> str:
    """A length of time as a plan would write it.

    >>> _spell(90 * 60 * 10**6), _spell(1500)
    ('90m', '0:00:00.001500')
    """
    for unit, length in _MICROSECONDS.items():
        if microseconds % length == 0:
            return f"{microseconds // length}{unit}"
    return str(timedelta(microseconds=microseconds))


def _missing_codes(frame: pl.DataFrame) -> str:
    found: dict[str, list[str]] = {}
    for values in frame:
        if values.dtype.is_numeric():
            for code in _codes_in(_present(values).cast(pl.Float64)):
                found.setdefault(f"{code:.15g}", []).append(values.name)
    return "\n".join(
        f"{code} may mean missing in {listing(names, 6)}. If so, pass "
        + option("missing", [code], names[0] if len(names) == 1 else None)
        for code, names in found.items()
    )


def _codes_in(values: pl.Series) -> list[float]:
    """Round or all-nines values that stand far from the rest of their column."""
    distinct = values.unique().sort()
    if len(distinct) < 4:
        return []
    codes = []
    for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        digits = f"{abs(code):.15g}".replace(".", "")
        nines = set(digits) == {"9"} and (code < 0 or len(digits) > 1)
        distance, spread = min(abs(code - rest[0]), abs(code - rest[-1])), rest[-1] - rest[0]
        negative = (
            code < 0 <= rest[0] and len(digits.rstrip("0")) == 1 and (values == code).sum() > 1
        )
        apart = distance > spread and (nines or (code < 0 and len(digits.rstrip("0")) == 1))
        if apart or (negative and distance > 1) or (nines and code < 0 <= rest[0]):
            codes.append(code)
    return codes
