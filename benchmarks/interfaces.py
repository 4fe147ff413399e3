"""Times every step through each interface: `python -m benchmarks.interfaces [WORD]`.

Times are of `fit_transform`, or of `hitherto build` from Parquet to Parquet within this process.
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.pipeline import make_pipeline

import hitherto as ht
from benchmarks.harness import best_seconds
from hitherto.cli import main as command_line

SIZES = (1000, 3_000_000)
ROLES = {"time": "at", "by": "id"}
STEPS = [
    ht.Calendar("hour", "weekday", "month"),
    ht.Cyclic(ht.Calendar("hour")),
    ht.Trend(2),
    ht.Seasonal("1y", 2),
    ht.Holidays("US"),
    ht.Events({"sale": [("2024-01-03", "2024-01-09")]}),
    ht.Lag("x", ["1h", "24h"]),
    ht.Change("x", 1),
    ht.Rolling("x", ["mean", "std", "min", "max"], 48),
    ht.Rolling("x", "median", "48h"),
    ht.Ewm("x", "12h"),
    ht.Since("flag"),
    ht.Spectrum("x", 32),
    ht.Direction("x", 12, 0.1),
    ht.Patterns("flag", ht.Bucket("x", [10, 30]), over=4, support=0.3),
    ht.Col("x") * "y" + 1,
    ht.Log("x"),
    ht.Scale("x"),
    ht.Fill("y"),
    ht.Bucket("x", quantiles=4),
    ht.Present("y"),
    ht.IsIn("size", ["s", "m"]),
    ht.Ordinal("size", ["s", "m", "l"]),
    ht.OneHot("size"),
    ht.Interact("x", "size"),
    ht.Words("note"),
    ht.TfIdf("note"),
    ht.Topics("note", 4, sweeps=10),
]


def hourly(n):
    rng, hours = np.random.default_rng(0), min(n // 4, 3000)
    words = pl.Series(["late train", "good coffee", "rain and wind", "coffee was late", "fine"])
    columns = {
        "id": np.arange(n) // hours,
        "at": np.datetime64("2024-01-01", "us") + np.arange(n) % hours * np.timedelta64(1, "h"),
        "x": rng.gamma(2, 10, n),
        "y": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),
        "flag": rng.random(n) < 0.2,
        "size": pl.Series(["s", "m", "l"]).gather(rng.integers(3, size=n)),
        "note": words.gather(rng.integers(len(words), size=n)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def build(step, folder, n):
    settings = {**ROLES, "features": [repr(step)]}
    (folder / "plan.toml").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    files = [f"{folder}/plan.toml", f"{folder}/{n}.parquet", "-o", f"{folder}/out.parquet"]
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            command_line(["build", *files])
        except SystemExit as stop:
            if stop.code:
                raise


def batch_times(step, table, as_pandas, folder):
    plan = ht.Plan([step], **ROLES)
    runners = [
        lambda: plan.fit_transform(table),
        lambda: plan.fit_transform(as_pandas),
        lambda: make_pipeline(plan).fit_transform(table),
        lambda: build(step, folder, len(table)),
    ]
    return " / ".join(f"{seconds * 1e3:.3g}" for seconds in best_seconds(runners, runs=3))


def live_microseconds(step, table):
    live = ht.Live(ht.Plan([step], **ROLES).fit(table[:-100]))
    # A text that came lately is not read again, so each call brings a new one.
    rounds = [
        [row | {"note": f"{row['note']} {turn} {row['x']}"} for row in table[-100:].to_dicts()]
        for turn in range(3)
    ]
    (seconds,) = best_seconds([lambda: [*map(live.features, rounds.pop())]], runs=3)
    return seconds * 1e4


def main(word=""):
    tables = [hourly(n) for n in SIZES]
    frames = [(table, table.to_pandas()) for table in tables]
    sizes = " | ".join(f"{n:,} rows, ms: Polars / pandas / pipeline / command" for n in SIZES)
    print(f"| Step | {sizes} | Live row, µs |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for table in tables:
            table.write_parquet(f"{scratch}/{len(table)}.parquet")
        for step in (step for step in STEPS if word in repr(step)):
            times = " | ".join(batch_times(step, *pair, Path(scratch)) for pair in frames)
            live = live_microseconds(step, tables[0])
            print(f"| `{step!r}` | {times} | {live:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
