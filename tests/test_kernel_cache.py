"""Compiled kernels outlive a process, but not the code that they were made from."""

import os
import shutil
import subprocess
import sys

from hitherto.kernels import jit

KERNELS = """
from hitherto.kernels.callee import base
from hitherto.kernels.jit import kernel

def adder(amount):
    @kernel
    def add():
        return base() + amount
    return add
"""
CALLEE = "from hitherto.kernels.jit import kernel\n@kernel\ndef base():\n    return {}\n"
CALLER = """
import sys
from hitherto.kernels.caller import adder
adders = [adder(int(amount)) for amount in sys.argv[1:]]
print([add() for add in adders], [sum(add.stats.cache_hits.values()) for add in adders])
symbols = {add.overloads[()].fndesc.qualname for add in adders}
assert len(symbols) == len(adders)
"""


def test_the_cache_tells_closures_apart_and_notices_an_upgraded_callee(tmp_path):
    package = tmp_path / "hitherto/kernels"
    package.mkdir(parents=True)
    for folder in (package, package.parent):
        (folder / "__init__.py").touch()
    shutil.copy(jit.__file__, package)
    (package / "caller.py").write_text(KERNELS)

    def run(base, *amounts):
        (package / "callee.py").write_text(CALLEE.format(base))
        command = [sys.executable, "-B", "-c", CALLER, *amounts]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert run(10, "1") == "[11] [0]"
    assert run(10, "1", "2") == "[11, 12] [1, 0]"
    assert run(20, "1") == "[21] [0]"


TINY = """
import numpy as np, polars as pl, hitherto as ht
from numba.core import event

days = np.arange("2024-01-01", "2024-03-01", dtype="M8[D]")
table = pl.DataFrame({"t": days.repeat(2), "id": ["a", "b"] * 60, "y": np.arange(120.0) / 7})
table = table.with_columns(pl.when(pl.col("y") != 1).then("t"))
steps = [ht.OneHot(ht.Calendar("weekday")), ht.Holidays("US"), ht.Lag("y", ["1d", "7d"])]
plan = ht.Plan(steps, time="t", by="id")

def run():
    with event.install_recorder("numba:compiler_lock") as recorder:
        return plan.fit_transform(table), bool(recorder.buffer)

outputs, loaded = zip(*(run() for _ in range(20)))
assert all(output.equals(outputs[0]) for output in outputs)
assert not loaded[1] and any(loaded[2:]) and not loaded[-1], loaded
"""


def test_a_tiny_table_gets_the_same_numbers_before_and_after_its_kernels_are_compiled():
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", TINY], check=True)
