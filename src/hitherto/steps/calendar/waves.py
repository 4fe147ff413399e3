"""Sine and cosine columns, as `Cyclic` and `Seasonal` give them."""

from hitherto.columns.fields import Field
from hitherto.kernels.arrays import Floats
from hitherto.kernels.calendar import wave
from hitherto.steps.arguments import check_whole

MAX_HARMONICS = 1000


def check_harmonics(harmonics: object) -> int:
    return check_whole(harmonics, "harmonics", 1, MAX_HARMONICS)


def wave_fields(stems: list[str], harmonics: int, named: bool) -> list[Field]:
    """`hour_sin`, `hour_cos`, `hour_sin_2` and so on. A step's `name=` replaces a lone stem."""
    starts = [""] if named and len(stems) == 1 else [f"{stem}_" for stem in stems]
    ends = ["", *(f"_{harmonic}" for harmonic in range(2, harmonics + 1))]
    return [Field(s + wave + end) for s in starts for end in ends for wave in ("sin", "cos")]


def write_waves(turns: Floats, out: Floats) -> None:
    """Fill each pair of rows of `out`, one harmonic after another."""
    for place in range(0, len(out), 2):
        wave(turns, place // 2 + 1, out[place], out[place + 1])
