"""Peak memory with a source larger than it: `python -m benchmarks.large_source [MILLIONS]`.

Windows of an unsorted log at cutoffs: in memory, streamed, and on one Dask worker with a memory
limit. Each run is a process of its own, and their results are compared.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.streaming import alone

CUSTOMERS = 100_000
PART_ROWS = 1_000_000
START = np.datetime64("2024-01-01", "us")


def orders(seed, n=PART_ROWS):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "placed": START + rng.integers(0, 365 * 86_400, n) * np.timedelta64(1, "s"),
            "customer": rng.integers(0, CUSTOMERS, n),
            "amount": rng.gamma(2, 30, n).round(2),
            "items": rng.integers(1, 9, n),
        }
    )


def cutoffs():
    months, customers = divmod(np.arange(10 * CUSTOMERS), CUSTOMERS)
    dates = START + (months + 1) * np.timedelta64(30, "D")
    return pl.DataFrame({"date": dates, "customer": customers})


def write_input(folder, millions):
    (folder / "orders").mkdir()
    for part in range(millions):
        orders(part).write_parquet(folder / "orders" / f"{part}.parquet")
    cutoffs().write_parquet(folder / "rows.parquet")


def fitted(keyed):
    features = [ht.Rolling(["orders.amount", "orders.items"], "sum", "7d"), ht.Since("orders")]
    sources = {"orders": ht.Source("placed", on=None if keyed else [])}
    plan = ht.Plan(features, time="date", by="customer", sources=sources)
    return plan.fit(cutoffs()[:9], sources={"orders": orders(0)})


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def on_dask(plan, folder, sink, limit):
    import dask.dataframe as dd
    from distributed import Client

    import hitherto.dask

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 40}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, threads_per_worker=1, memory_limit=limit, **options) as client:
        rows = dd.read_parquet(folder / "rows.parquet").repartition(npartitions=4)
        log = dd.read_parquet(folder / "orders")
        found = hitherto.dask.transform(plan, rows, sources={"orders": log}).compute()
        pl.from_pandas(found).write_parquet(sink)
        return max(client.run(peak).values())


def run(how, folder, keyed, limit):
    plan, sink, highest = fitted(keyed), folder / "out.parquet", None
    start = time.perf_counter()
    if how == "stream":
        ht.stream(plan, folder / "rows.parquet", sink, sources={"orders": folder / "orders"})
    elif how == "dask":
        highest = on_dask(plan, folder, sink, limit)
    else:
        sources = {"orders": pl.read_parquet(folder / "orders")}
        plan.table(cutoffs(), sources=sources).write_parquet(sink)
    seconds = time.perf_counter() - start
    totals = pl.read_parquet(sink).select(pl.col("^.*orders.*$").sum()).row(0)
    return seconds, highest or peak(), totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="?", type=int, default=60)
    parser.add_argument("--runs", nargs="+", default=["memory", "stream", "dask"])
    parser.add_argument("--limit", default="800MB", help="The Dask worker's memory limit.")
    parser.add_argument("--no-key", action="store_true", help="All rows share one timeline.")
    options = parser.parse_args()
    print(f"A source of {options.millions} million rows, {options.millions * 32:,} MB in memory.")
    print("| Run | Seconds | Peak, MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        alone(write_input, folder := Path(name), options.millions)
        first = None
        for how in options.runs:
            seconds, highest, totals = alone(run, how, folder, not options.no_key, options.limit)
            np.testing.assert_allclose(totals, first := first or totals, rtol=1e-9)
            print(f"| {how} | {seconds:.1f} | {highest:.0f} |", flush=True)


if __name__ == "__main__":
    main()
