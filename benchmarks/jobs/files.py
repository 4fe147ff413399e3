"""Reading CSV with nothing given, beside Polars given the schema. The goal is half its speed."""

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


@job("Read CSV: times, text and numbers", goal=0.5)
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


@job("Read CSV: dates and counts", goal=0.5)
def counts():
    rows, random = 3_400_000, np.random.default_rng(1)
    days = pl.date_range(date(2010, 1, 1), date(2020, 1, 1), eager=True)
    counts = {name: random.integers(0, 3000, rows) for name in ("store", "item", "sold", "stock")}
    return reading(pl.DataFrame({"date": days.gather(np.arange(rows) // 1000), **counts}))


@job("Read CSV: numbers, some missing", goal=0.5)
def numbers():
    random = np.random.default_rng(2)
    values = random.normal(0, 50, (650_000, 20)).round(4)
    values[random.random(values.shape) < 0.02] = np.nan
    return reading(pl.DataFrame(values).fill_nan(None))


def sentences(rows, length, words):
    random, words = np.random.default_rng(3), pl.Series(words)
    parts = [words.gather(random.integers(0, len(words), rows)) for _ in range(length)]
    notes = pl.select(pl.concat_str(parts, separator=" ")).to_series()
    return pl.DataFrame({"id": np.arange(rows), "note": notes})


WORDS = ["late", "train,", "again", "the", "café", '"fine"', "was", "platform"]


@job("Read CSV: quoted text", goal=0.5)
def text():
    return reading(sentences(900_000, 16, WORDS))


@job("Read CSV: line breaks in quotes, CRLF", goal=0.5)
def breaks():
    return reading(sentences(800_000, 16, [*WORDS, "stop.\r\nThen"]), line_terminator="\r\n")


@job("Read CSV: long articles, unquoted", goal=0.5)
def articles(**writing):
    return reading(sentences(45_000, 400, [word for word in WORDS if word.isalpha()]), **writing)


@job("Read CSV: long articles, unquoted, CRLF", goal=0.5)
def windows_articles():
    return articles(line_terminator="\r\n")


@job("Read CSV: a web log, unquoted", goal=0.5)
def log():
    rows, random = 820_000, np.random.default_rng(6)
    pages = pl.Series([f"https://example.org/a/{random.bytes(30).hex()}" for _ in range(50_000)])
    agents = pl.Series(["Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/120.0", "curl/8.1"])
    levels = {"page": pages, "agent": agents, "status": pl.Series([200, 404, 500])}
    columns = {
        name: each.gather(random.integers(0, len(each), rows)) for name, each in levels.items()
    }
    return reading(pl.DataFrame(columns))


@job("Read CSV: 20 columns of categories", goal=0.5)
def categories():
    random = np.random.default_rng(4)
    levels = pl.Series(["red", "green", "north", "small", "admin.", "unknown", "dark blue"])
    columns = [levels.gather(random.integers(0, len(levels), 750_000)) for _ in range(20)]
    return reading(pl.DataFrame({f"kind {at}": each for at, each in enumerate(columns)}))


@job("Read CSV: 500 columns", goal=0.5)
def wide():
    return reading(pl.DataFrame(np.random.default_rng(5).normal(size=(27_000, 500)).round(4)))
