"""Picks windows that overlap little."""

from hitherto.kernels.arrays import Ints, Mask
from hitherto.kernels.jit import kernel


@kernel
def keep_apart(starts: Ints, ends: Ints, full: Mask, splits: Ints, share: float, out: Ints) -> int:
    """Note each full window that has at most `share` of its length in the last one noted.

    `starts` and `ends` have one row for each way of measuring, and all must agree.
    """
    kept = 0
    for g in range(len(splits) - 1):
        last = -1
        for row in range(splits[g], splits[g + 1]):
            apart = full[row]
            for way in range(len(starts) if last >= 0 else 0):
                start = starts[way, row]
                apart &= ends[way, last] - start <= share * (ends[way, row] - start)
            if apart:
                out[kept] = last = row
                kept += 1
    return kept


@kernel
def keep_pace(ticks: Ints, offsets: Ints, lead: int, pace: int, out: Ints) -> int:
    """Note each row that is `lead` after its group's first, and `pace` after the last one noted."""
    kept = 0
    for g in range(len(offsets) - 1):
        own = ticks[offsets[g] : offsets[g + 1]]
        due = own[0] + lead if len(own) else 0
        for row in range(len(own)):
            if own[row] >= due:
                out[kept], due = offsets[g] + row, own[row] + pace
                kept += 1
    return kept
