"""Reading CSV with nothing given, beside Polars given the schema. The bound is 3x its time."""

import atexit
import shutil
import tempfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import hitherto as ht
from benchmarks.harness import Race, job


def reading(table, **writing):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    path = Path(folder, "table.csv")
    table.write_csv(path, **writing)
    return Race(
        ours=lambda: ht.read(path),
        peers={"Polars with the schema": lambda: pl.read_csv(path, schema=table.schema)},
        check=assert_frame_equal,
        notes=[f"{path.stat().st_size / 1e6:.0f} MB"],
    )


@job("Read CSV: times, text and numbers", goal=1 / 3)
def mixed():
    rows, random = 1_450_000, np.random.default_rng(0)
    start = datetime(2020, 1, 1)
    table = pl.DataFrame(
        {
            "time": pl.select(pl.lit(start) + pl.duration(minutes=pl.int_range(rows))).to_series(),
            "shop": "shop " + pl.Series(random.integers(0, 50, rows)).cast(pl.String),
            "visits": random.integers(0, 1000, rows),
            "staff": random.integers(0, 10, rows),
            "price": random.gamma(2, 10, rows).round(2),
            "warmth": random.normal(12, 8, rows).round(1),
            "score": random.normal(size=rows),
        }
    )
    return reading(table, datetime_format="%Y-%m-%dT%H:%M:%S")


@job("Read CSV: dates and counts", goal=1 / 3)
def counts():
    rows, random = 3_400_000, np.random.default_rng(1)
    days = pl.date_range(date(2010, 1, 1), date(2020, 1, 1), eager=True)
    counts = {name: random.integers(0, 3000, rows) for name in ("store", "item", "sold", "stock")}
    return reading(pl.DataFrame({"date": days.gather(np.arange(rows) // 1000), **counts}))


@job("Read CSV: numbers, some missing", goal=1 / 3)
def numbers():
    random = np.random.default_rng(2)
    values = random.normal(0, 50, (650_000, 20)).round(4)
    values[random.random(values.shape) < 0.02] = np.nan
    return reading(pl.DataFrame(values).fill_nan(None))


@job("Read CSV: quoted text", goal=1 / 3)
def text():
    rows, random = 900_000, np.random.default_rng(3)
    words = pl.Series(["late", "train,", "again", "the", "café", '"fine"', "was", "platform"])
    parts = [words.gather(random.integers(0, len(words), rows)) for _ in range(16)]
    notes = pl.select(pl.concat_str(parts, separator=" ")).to_series()
    return reading(pl.DataFrame({"id": np.arange(rows), "note": notes}))
