"""Times every step through each interface: `python -m benchmarks.interfaces [WORD] [ROWS ...]`.

Frames, the pipeline and Dask's threads fit and transform. The command is `hitherto build`, within
this process. It and the stream, which does not fit, go from Parquet to Parquet.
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
    ht.Last("y"),
    ht.Rolling("x", "sum", "48h", where=ht.Col("size") == "s"),
    ht.Rolling("log.x", ["count", "sum", "max"], "48h"),
    ht.Last("log.size"),
    ht.Correlation(["x", "y"], 48),
    ht.Spectrum("x", 32),
    ht.Direction("x", 12, 0.1),
    ht.Patterns("flag", ht.Bucket("x", [10, 30]), over=4, support=0.3),
    ht.Col("x") * "y" + 1,
    (ht.Col("x") > 20) & (ht.Col("y") < 0.5),
    ht.Where("flag", "x", "y"),
    ht.Norm("x", "y"),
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


def plan_of(step):
    """The source, if the step reads one, is a second copy of the table."""
    sources = {"log": ht.Source(time="at")} if "log." in repr(step) else None
    return ht.Plan([step], **ROLES, sources=sources)


def build(plan, path):
    settings = {**ROLES, "features": list(map(repr, plan.features))}
    lines = [f"{name} = {value!r}" for name, value in settings.items()]
    arguments = [str(toml := path.with_name("plan.toml")), str(path)]
    if plan.sources:
        lines += ["[sources.log]", "time = 'at'"]
        arguments += ["--source", f"log={path}"]
    toml.write_text("\n".join(lines))
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            command_line(["build", *arguments, "-o", str(path.with_name("out.parquet"))])
        except SystemExit as stop:
            if stop.code:
                raise


def batch_seconds(step, table, as_pandas, path):
    import dask.dataframe as dd

    import hitherto.dask

    plan = plan_of(step)

    def given(source):
        return {"log": source} if plan.sources else None

    fitted, parts = plan_of(step).fit(table, sources=given(table)), dd.from_pandas(as_pandas, 4)
    out = path.with_name("out.parquet")

    def on_dask():
        hitherto.dask.fit(plan, parts, sources=given(parts))
        return hitherto.dask.transform(plan, parts, sources=given(parts)).compute()

    runners = [
        lambda: plan.fit_transform(table, sources=given(table)),
        lambda: plan.fit_transform(as_pandas, sources=given(as_pandas)),
        lambda: make_pipeline(plan).fit_transform(table, plan__sources=given(table)),
        lambda: build(plan, path),
        lambda: ht.stream(fitted, path, out, history=None, sources=given(path)),
        on_dask,
    ]
    return best_seconds(runners, runs=2)


def live_microseconds(step):
    plan, table = plan_of(step), hourly(1000)
    live = ht.Live(plan.fit(table[:-100], sources=plan.sources and {"log": table}))
    # A text that came lately is not read again, so each call brings a new one.
    rounds = [
        [row | {"note": f"{row['note']} {turn} {row['x']}"} for row in table[-100:].to_dicts()]
        for turn in range(3)
    ]
    (seconds,) = best_seconds([lambda: [*map(live.features, rounds.pop())]], runs=3)
    return seconds * 1e4


def main(word="", *sizes):
    steps = [step for step in STEPS if word in repr(step)]
    for n in map(int, sizes or SIZES):
        table = hourly(n).sort("at", "id")  # As in a log.
        as_pandas = table.to_pandas()
        print(f"\n| {n:,} rows, ms | Polars | pandas | Pipeline | Command | Stream | Dask |")
        print("|---" + "|--:" * 6 + "|")
        with tempfile.TemporaryDirectory() as folder:
            table.write_parquet(path := Path(folder, "in.parquet"))
            for step in steps:
                times = [f"{s * 1e3:.4g}" for s in batch_seconds(step, table, as_pandas, path)]
                print(f"| `{step!r}` | {' | '.join(times)} |", flush=True)
    print("\n| Live row | µs |\n|---|--:|")
    for step in steps:
        print(f"| `{step!r}` | {live_microseconds(step):.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
