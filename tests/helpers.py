"""Tiny tables, and features read back as plain lists."""

import tracemalloc
from datetime import date, timedelta

import polars as pl

import hitherto as ht
from hitherto.testing.case import as_polars


def daily(days, **columns):
    """A table whose `day` column holds these days of January 2024."""
    dates = [None if day is None else date(2023, 12, 31) + timedelta(day) for day in days]
    return pl.DataFrame({"day": pl.Series(dates, dtype=pl.Date), **columns}, strict=False)


def values(frame):
    """A frame's only column, with None for missing."""
    (column,) = as_polars(frame).get_columns()
    return column.to_list()


def feature(step, table, **options):
    """One step's only column. `day` is the time, if the table has it."""
    time = "day" if "day" in table.columns else None
    return values(ht.Plan([step], **{"time": time, **options}).fit_transform(table))


def with_peak(run):
    """What `run` returns, and the most bytes that Python and NumPy took for it."""
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
