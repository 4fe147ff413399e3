"""One live row, and a durable one.

`python -m benchmarks.jobs.serving latencies` times single calls at 100,000 entities; `store` opens
and reads a store of a million, and `service` calls the HTTP service. The last two need Linux.
"""

import datetime as dt
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks import harness
from benchmarks.harness import Race, job, same_numbers
from hitherto.run.live.store import SETTINGS

HOURS = 200
START = dt.datetime(2024, 3, 1)


def readings(entities, hours):
    """Hourly rows of each entity, in time order."""
    rng, n = np.random.default_rng(0), entities * hours
    return pl.DataFrame(
        {
            "time": np.datetime64(START, "us")
            + np.arange(hours).repeat(entities) * np.timedelta64(1, "h"),
            "meter": np.tile(np.arange(entities), hours),
            "tariff": pl.Series(["day", "flat", "night", "peak"]).gather(rng.integers(0, 4, n)),
            "temp": rng.normal(10, 5, n),
            "load": rng.gamma(2, 3, n),
        }
    )


def plan():
    """31 features."""
    features = [
        ht.Cyclic(ht.Calendar("hour")),
        ht.OneHot(ht.Calendar("weekday")),
        ht.OneHot("tariff"),
        ht.Scale("temp"),
        ht.Lag("load", ["1h", "2h", "24h", "168h"]),
        ht.Rolling("load", ["mean", "std", "min", "max"], ["6h", "24h", "168h"]),
        ht.Rolling("temp", "mean", "24h"),
    ]
    return ht.Plan(features, time="time", by="meter", target="load")


def race(later):
    """`later(turn, call)` is how long after the next hour each call's time lies."""
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    entities = calls = 100
    table = readings(entities, HOURS)
    past, last = table[:-entities], table[-entities:]
    live, rows = ht.Live(plan().fit(past)), last.drop("load").to_dicts()
    # No round repeats another's times, so none gains from what the last one left behind.
    rounds = [
        [row | {"time": row["time"] + later(turn, call)} for call, row in enumerate(rows)]
        for turn in range(50)
    ]
    steps = [
        ("hot", OneHotEncoder(sparse_output=False), ["tariff"]),
        ("z", StandardScaler(), ["temp"]),
    ]
    training = past.select("tariff", "temp")
    peers = {
        "pandas": ColumnTransformer(steps).fit(training.to_pandas()),
        "Polars": ColumnTransformer(steps).fit(training),
    }
    frames = [last[row].select("tariff", "temp") for row in range(calls)]
    frames = {"pandas": [frame.to_pandas() for frame in frames], "Polars": frames}

    def check(ours, theirs):
        shared = pl.DataFrame(ours).select("^tariff_.*$", "^temp_s.*$")
        same_numbers(shared, np.vstack(theirs), tolerance=1e-4)

    return Race(
        lambda: [*map(live.features, rounds.pop(0))],
        {
            f"ColumnTransformer on {kind}": lambda kind=kind: [
                *map(peers[kind].transform, frames[kind])
            ]
            for kind in peers
        },
        check,
        notes=[f"{calls} calls"],
    )


@job("One live row; each meter in turn, for one hour", goal=8)
def live_rows_of_one_time():
    return race(lambda turn, call: dt.timedelta(hours=turn))


@job("One live row; each call at a time of its own", goal=8)
def live_rows_of_many_times():
    return race(lambda turn, call: dt.timedelta(hours=turn, seconds=30 * call))


def stored_plan():
    features = [ht.Rolling("load", ["mean", "max"], "24h"), ht.Lag("load", "1h"), ht.Ewm("load", 9)]
    return ht.Plan(features, time="time", by="meter", target="load")


def fill(folder, entities, hours=3):
    """Save a plan, and a store with `hours` rows of each entity. Gives those rows."""
    table = readings(entities, hours)
    fitted = stored_plan().fit(readings(10, hours))
    fitted.save(Path(folder, "plan.json"))
    ht.Live(fitted, table, store=Path(folder, "state.db")).close()
    return table


def reopened(folder):
    return ht.Live(ht.load(Path(folder, "plan.json")), store=Path(folder, "state.db"))


@job("Durable observe; each of an entity not used before", goal=1 / 3)
def durable_rows():
    entities, calls, folder = harness.rows(1_000_000), 300, tempfile.TemporaryDirectory()
    table, live = fill(folder.name, entities), reopened(folder.name)
    bare = sqlite3.connect(Path(folder.name, "bare.db"), isolation_level=None)
    bare.executescript(f"{SETTINGS} CREATE TABLE rows (time, meter, load); BEGIN")
    bare.executemany("INSERT INTO rows VALUES (0, ?, ?)", table["meter", "load"].iter_rows())
    bare.commit()
    hour, meters = START + dt.timedelta(hours=3), np.random.default_rng(0).permutation(entities)
    rounds = [
        [{"time": hour, "meter": meter, "load": meter / 7} for meter in some.tolist()]
        for some in np.resize(meters, (25, calls))
    ]
    our_rounds, their_rounds = iter(rounds), iter(rounds)

    def ours():
        for row in (rows := next(our_rounds)):
            live.observe(row)
        return rows

    def theirs():
        for row in next(their_rounds):
            values = row["time"].isoformat(), row["meter"], row["load"]
            bare.execute("INSERT INTO rows VALUES (?, ?, ?)", values)
        return folder  # It lasts as long as the race does.

    def check(rows, _):
        asked = [row | {"time": hour + dt.timedelta(hours=1)} for row in rows]
        kept = [found["load_lag_1h"] for found in live.features(asked)]
        inserted = bare.execute("SELECT load FROM rows WHERE rowid > ?", [len(table) + 4 * calls])
        same_numbers(kept, [load for (load,) in inserted])

    # Until a log has reached its full size, a flush must also write the file's new length.
    for _ in range(4):
        ours(), theirs()
    notes = [f"{entities:,} entities", f"{calls} calls"]
    return Race(ours, {"SQLite insert and commit": theirs}, check, runs=20, notes=notes)


def store(entities=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        fill(folder, int(entities))
        megabytes = Path(folder, "state.db").stat().st_size / 1e6
        print(f"Filled {megabytes:.0f} MB in {time.perf_counter() - start:.0f} s", flush=True)
        command = [sys.executable, "-m", __spec__.name, "visit", folder, str(entities)]
        subprocess.run(command, check=True)


def visit(folder, entities):
    """In a fresh process, whose peak memory is then that of reading every entity."""
    fitted, opening, start = ht.load(Path(folder, "plan.json")), ht.Live, time.perf_counter()
    live = opening(fitted, store=Path(folder, "state.db"))
    print(f"Opened in {(time.perf_counter() - start) * 1e3:.0f} ms", flush=True)
    hour, start = START + dt.timedelta(hours=3), time.process_time()
    for meter in range(int(entities)):
        assert live.features({"time": hour, "meter": meter})["load_lag_1h"] is not None
    micros = (time.process_time() - start) / int(entities) * 1e6
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3
    print(f"Read every entity, in {micros:.0f} CPU µs each. Peak memory: {peak:.0f} MB")


def service(entities=10_000, calls=2000):
    """The clients are threads of this process, each on one connection, on the same machine."""
    with tempfile.TemporaryDirectory() as folder:
        fill(folder, entities, 24)
        command = [sys.executable, "-m", "hitherto", "serve", "plan.json", "--store", "state.db"]
        with subprocess.Popen([*command, "--port", "0"], cwd=folder, stdout=subprocess.PIPE) as own:
            try:
                _time_requests(int(re.search(rb":(\d+),", own.stdout.readline())[1]), calls)
            finally:
                own.terminate()


def _time_requests(port, calls):
    def client(path, meters):
        connection, seconds = HTTPConnection("127.0.0.1", port, timeout=30), []
        for meter in meters:
            body = json.dumps({"time": "2024-03-02T00:00", "meter": meter, "load": 1.5}).encode()
            start = time.perf_counter()
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            answer = (response := connection.getresponse()).read()
            seconds.append(time.perf_counter() - start)
            assert response.status == 200, answer
        connection.close()
        return seconds

    client("/features", [0])
    print("| Call | Clients | Requests a second | Median, ms | 99th percentile, ms |")
    print("|---|--:|--:|--:|--:|")
    for turn, (path, clients) in enumerate(product(["/features", "/observe"], [1, 8])):
        shares = [range(turn * calls + k, (turn + 1) * calls, clients) for k in range(clients)]
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            seconds = np.concatenate(list(pool.map(client, [path] * clients, shares)))
        rate = calls / (time.perf_counter() - start)
        median, slow = np.percentile(seconds, [50, 99]) * 1e3
        print(f"| `{path}` | {clients} | {rate:,.0f} | {median:.2f} | {slow:.2f} |")


def latencies(entities=100_000, calls=20_000):
    """Each entity has a week of history. Half the calls go to any, and half to a few busy ones,
    whose rows pile up and are trimmed."""
    table, rng = readings(entities, 170), np.random.default_rng(0)
    live = ht.Live(plan().fit(table))
    clocks, rows = np.full(entities, 170), table[:calls].to_dicts()
    del table
    seconds = {live.features: [], live.observe: []}
    for row in rows:
        meter = int(rng.integers(rng.choice([10, entities])))
        row |= {"meter": meter, "time": START + dt.timedelta(hours=int(clocks[meter]))}
        clocks[meter] += 1
        for call, taken in seconds.items():
            start = time.perf_counter()
            call(row)
            taken.append(time.perf_counter() - start)
    print("| Call | Median, µs | 99th percentile, µs | 99.9th, µs |\n|---|--:|--:|--:|")
    for call, taken in seconds.items():
        figures = " | ".join(f"{s * 1e6:.0f}" for s in np.percentile(taken, [50, 99, 99.9]))
        print(f"| `{call.__name__}` | {figures} |")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (latencies, store, visit, service)}
    name, *arguments = sys.argv[1:] or ["latencies"]
    measures[name](*arguments)
