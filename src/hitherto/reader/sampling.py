"""How a table's rows are spaced in time: their usual step, their gaps and their repeats."""

from collections.abc import Callable
from datetime import timedelta

import polars as pl

from hitherto.columns.names import find_name, name_key
from hitherto.errors import ColumnError, count_of, did_you_mean
from hitherto.reader.options import option

_MICROSECONDS = {"d": 86_400 * 10**6, "h": 3600 * 10**6, "m": 60 * 10**6, "s": 10**6, "ms": 1000}


def sampling_facts(frame: pl.DataFrame, time: list[str], by: list[str]) -> list[list[str]]:
    """Pairs of a heading and a finding. Without `time`, the first column of dates is used."""
    keys = {f"key{at}": _find(frame, name) for at, name in enumerate(by)}
    parts = [_find(frame, name) for name in time] or _likely_time(frame)
    if not parts:
        return [["time", f"no dates found; if there are some, pass {option('time', ['COLUMN'])}"]]
    ticks, spell = _ticks(parts)
    pause = pl.col("ticks").diff().over(list(keys) or pl.lit(0))
    rows = pl.DataFrame({"ticks": ticks, **keys}).with_row_index("row").drop_nulls("ticks")
    is_sorted = not (rows.select(pause).to_series() < 0).any()
    rows = rows.sort("ticks", maintain_order=True).with_columns(pause=pause)
    steps, repeats = rows.filter(pl.col("pause") > 0), rows.filter(pause=0)

    def when(row: int) -> str:
        return " ".join(str(part[row]) for part in parts)

    name = " + ".join(part.name for part in parts) + (f", by {', '.join(by)}" if by else "")
    facts = {"time": name, "order": "sorted" if is_sorted else "not sorted"}
    if steps.height:
        step = steps["pause"].mode().sort()[0]
        share = steps.filter(pause=step).height / steps.height
        facts |= {"step": f"{spell(step)} ({share:.1%} of steps)", "gaps": "none"}
        gaps = steps.filter(pl.col("pause") > step * 1.5).sort("pause", maintain_order=True)
        if gaps.height:
            absent = int(((gaps["pause"] / step).round() - 1).sum())
            facts["gaps"] = (
                f"{gaps.height:,}, lacking {count_of(absent, 'row')}; the longest is "
                f"{spell(gaps['pause'][-1])}, before {when(gaps['row'][-1])}"
            )
    facts["repeated"] = "none"
    if repeats.height:
        facts["repeated"] = (
            f"{count_of(repeats.height, 'row')}, the first at {when(repeats['row'][0])}"
        )
        if not by and repeats.height > frame.height / 3:
            facts["repeated"] += f"; for several series, pass {option('by', ['COLUMN'])}"
    return [list(fact) for fact in facts.items()]


def _find(frame: pl.DataFrame, name: str) -> pl.Series:
    if (found := name if name in frame.columns else find_name(name, frame.columns)) is None:
        raise ColumnError(f"There is no column {name!r}. {did_you_mean(name, frame.columns)}")
    return frame[found]


def _likely_time(frame: pl.DataFrame) -> list[pl.Series]:
    """The first column of dates, and its time of day if that stands apart."""
    dates = [each for each in frame if each.dtype in (pl.Date, pl.Datetime)][:1]
    if not dates or dates[0].dtype != pl.Date:
        return dates
    hours = [x for x in frame if x.dtype.is_integer() and name_key(x.name) in ("hr", "hour")]
    return dates + [*(each for each in frame if each.dtype == pl.Time), *hours][:1]


def _ticks(parts: list[pl.Series]) -> tuple[pl.Series, Callable[[int], str]]:
    """The time as whole numbers on which a regular series is evenly spaced, and their unit."""
    first, *rest = parts
    if first.dtype.is_integer() and not rest:
        return first.cast(pl.Int64), str
    if first.dtype not in (pl.Date, pl.Datetime):
        raise ColumnError(
            f"Column {first.name!r} does not hold dates. Name a column of dates, then perhaps "
            f"one of hours, or give the format, as in {option('date_format', '%d/%m/%Y')}."
        )
    times = first.cast(pl.Datetime) if first.dtype == pl.Date else first
    if not rest and times.dt.time().drop_nulls().n_unique() == 1:
        # Days and months are counted on the wall clock, where each is one step.
        wall = times.dt.replace_time_zone(None)
        if wall.dt.day().drop_nulls().n_unique() == 1 or (wall == wall.dt.month_end()).all():
            return wall.dt.year().cast(pl.Int64) * 12 + wall.dt.month(), "{}mo".format
        times = wall
    ticks = times.dt.epoch("us")
    for part in rest:
        if part.dtype != pl.Time and not part.dtype.is_integer():
            raise ColumnError(f"Column {part.name!r} holds neither times of day nor whole hours.")
        whole = part.cast(pl.Int64)
        ticks += whole // 1000 if part.dtype == pl.Time else whole * _MICROSECONDS["h"]
    return ticks, _spell


def _spell(microseconds: int) -> str:
    """A length of time as a plan would write it.

    >>> _spell(90 * 60 * 10**6), _spell(1500)
    ('90m', '0:00:00.001500')
    """
    for unit, length in _MICROSECONDS.items():
        if microseconds % length == 0:
            return f"{microseconds // length}{unit}"
    return str(timedelta(microseconds=microseconds))
