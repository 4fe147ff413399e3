"""Combines and spreads out columns of which a row sets at most one."""

from hitherto.kernels.arrays import Codes
from hitherto.kernels.jit import kernel


@kernel
def cross_codes(left: Codes, right: Codes, width: int, out: Codes) -> None:
    """Each pair's column among all pairs, given the right side's width; -1 if either is -1."""
    for i in range(len(left)):
        out[i] = left[i] * width + right[i] if (left[i] | right[i]) >= 0 else -1
