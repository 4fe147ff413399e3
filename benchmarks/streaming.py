"""Peak memory and speed of `ht.stream`: `python -m benchmarks.streaming [MILLIONS ...]`.

Each run is a process of its own, so that the peak is its alone. 100 million rows need about
5 GB of disk, and 12 GB of memory for the run that they are compared with.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht
from hitherto.io.write import write_table

ENTITIES = 10_000


def rows_between(start, stop, n, order):
    rows = np.arange(start, stop)
    hours, meters = divmod(rows, ENTITIES) if order == "time" else divmod(rows, n // ENTITIES)[::-1]
    return pl.DataFrame(
        {
            "time": np.datetime64("2024-01-01", "us") + hours * np.timedelta64(1, "h"),
            "meter": meters,
            "load": np.random.default_rng(start).gamma(2, 3, len(rows)).round(2),
        }
    )


def fitted():
    features = [
        ht.Calendar("hour"),
        ht.Lag("load", "24h"),
        ht.Rolling("load", ["mean", "max"], "24h"),
    ]
    plan = ht.Plan(features, time="time", by="meter", target="load")
    return plan.fit(rows_between(0, 1000, ENTITIES * 100, "entity"))


def run(how, source, sink):
    plan = fitted()
    start = time.perf_counter()
    if how == "stream":
        ht.stream(plan, source, sink, history=None)
    else:
        plan.table(pl.read_parquet(source), history=None).write_parquet(sink)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    totals = pl.scan_parquet(sink).select(pl.col("^load_.*$").sum()).collect().row(0)
    return seconds, peak, totals


def write_input(path, n, order):
    starts = range(0, n, 1_000_000)
    write_table((rows_between(at, min(at + 1_000_000, n), n, order) for at in starts), path)


def alone(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="*", type=int, default=[10, 100])
    parser.add_argument("--order", nargs="+", default=["time", "entity"])
    options = parser.parse_args()
    print("| Rows | Sorted by | Stream, s | Peak, MB | In memory, s | Peak, MB | Speed ratio |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    for n in (millions * 1_000_000 for millions in options.millions):
        for order in options.order:
            with tempfile.TemporaryDirectory() as folder:
                source, sink = Path(folder, "in.parquet"), Path(folder, "out.parquet")
                alone(write_input, source, n, order)
                ours, whole = (alone(run, how, source, sink) for how in ("stream", "memory"))
            np.testing.assert_allclose(ours[2], whole[2], rtol=1e-9)
            print(
                f"| {n:,} | {order} | {ours[0]:.1f} | {ours[1]:.0f} | {whole[0]:.1f} "
                f"| {whole[1]:.0f} | {whole[0] / ours[0]:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
