"""Loading Hitherto's kernels changes nothing for other Numba code."""

import numba
from numba.experimental import jitclass

from hitherto.kernels import jit, simd  # noqa: F401


def test_a_jitclass_compiles():
    @jitclass([("total", numba.float64)])
    class Tally:
        def __init__(self):
            self.total = 1.5

    assert Tally().total == 1.5


def test_so_does_generated_code_with_the_operators_that_kernels_extend():
    names = {}
    exec("def mixed(a, b): return a + b, a - b, a * b, a / b", names)
    assert numba.njit(names["mixed"])(3, 2) == (5, 1, 6, 1.5)


def test_so_does_a_block_in_object_mode():
    @numba.njit
    def length():
        with numba.objmode(n="int64"):
            n = len(repr(10))
        return n + 1

    assert length() == 3
