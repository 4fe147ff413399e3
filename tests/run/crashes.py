"""Kills a process that writes to a store, over and over: `python -m tests.run.crashes ROUNDS`."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht

USERS = 5


def orders(n):
    """Each is worth 1 more than its id, so that a lost or doubled one shows in every later sum."""
    ids = np.arange(n)
    return pl.DataFrame({"order": ids, "t": ids // 7, "user": ids * ids % USERS, "x": ids + 1.0})


def plan():
    steps = [
        ht.Rolling("x", ["sum", "count"], [4, "all"], current=False),
        ht.Rolling("x", "sum", "all", by=[]),
        ht.Ewm("x", 3, current=False),
    ]
    return ht.Plan(steps, time="t", by="user", id="order").fit(orders(20))


def write(folder, start):
    """Send rows in lists of one to three, and print how many have been acknowledged."""
    live = ht.Live(ht.load(folder / "plan.json"), None, store=folder / "state.db")
    for sent in range(start, start + 300_000, 3):
        rows = orders(sent + 3)[sent:].to_dicts()
        for first, stop in [(0, 1), (1, 3)] if sent % 2 else [(0, 3)]:
            live.observe(rows[first:stop])
            print(sent + stop, flush=True)


def survive(folder, rounds, seed=0):
    """Gives how many rows were acknowledged, and how many kills came between a commit and that."""
    fitted, rng, acknowledged, unheard = plan(), random.Random(seed), 0, 0
    fitted.save(folder / "plan.json")
    for _ in range(rounds):
        # The client also sends again a few rows that it knows to have arrived.
        command = [sys.executable, "-m", __spec__.name, folder, str(max(acknowledged - 4, 0))]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        ) as writer:
            try:
                heard = [writer.stdout.readline() for _ in range(rng.randint(1, 120))]
                time.sleep(rng.random() * 0.02)
                assert writer.poll() is None
            finally:
                writer.kill()
            heard += writer.stdout.readlines()
        acknowledged = max(acknowledged, *(int(line) for line in heard if line.endswith(b"\n")))

        # A copy is checked, so that the next writer meets the files as the kill left them.
        with tempfile.TemporaryDirectory() as other:
            for file in folder.glob("state.db*"):
                Path(other, file.name).write_bytes(file.read_bytes())
            with ht.Live(fitted, store=Path(other, "state.db")) as live:
                asked = pl.DataFrame({"user": range(USERS)}).with_columns(t=10**6, x=0.0)
                found = live.features(asked)
        stored = int(found["x_count_all"].sum())
        assert acknowledged <= stored <= acknowledged + 3
        asked = asked.with_columns(order=-1 - pl.col("user"))
        expected = fitted.transform(asked, history=orders(stored))
        np.testing.assert_allclose(found.to_numpy(), expected.to_numpy(), rtol=1e-9)
        unheard += stored > acknowledged
    return acknowledged, unheard


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as name:
            rows, unheard = survive(Path(name), int(sys.argv[1]))
        print(f"{rows:,} rows acknowledged, and none lost or doubled.")
        print(f"{unheard} kills came after a commit and before its acknowledgement.")
