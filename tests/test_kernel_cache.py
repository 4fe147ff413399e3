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
