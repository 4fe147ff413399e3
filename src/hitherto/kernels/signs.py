"""Tells which side of a band around zero each value is on."""

from hitherto.kernels.arrays import Codes, Floats
from hitherto.kernels.jit import kernel


@kernel
def signs(values: Floats, scales: Floats, limit: float, leeway: float, out: Codes) -> None:
    """0 below, 1 within and 2 above `limit + leeway * scale` either way; -1 if missing."""
    for i in range(len(values)):
        value, edge = values[i], limit + leeway * scales[i]
        out[i] = 1 + (value > edge) - (value < -edge) if value == value else -1
