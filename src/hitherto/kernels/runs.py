"""Finds the commonest value of each window, going through runs of equal values."""

from hitherto.kernels.arrays import Codes, Ints
from hitherto.kernels.jit import kernel


@kernel
def commonest(
    codes: Codes, edges: Ints, runs: Ints, starts: Ints, ends: Ints, counts: Ints, out: Ints
) -> None:
    """For each window, `out[0]` gets its commonest code's last position, and `out[1]` its codes.

    Run `r` holds `codes[r]` from `edges[r]` up to `edges[r + 1]`, and window `i` starts in run
    `runs[i]`. The code -1 is skipped. Of tied codes, the one that ends last wins. `counts` is
    scratch space of zeros.
    """
    for i in range(len(starts)):
        run, most, found, distinct = runs[i], 0, -1, 0
        while edges[run] < ends[i]:
            code = codes[run]
            if code >= 0:
                stop = min(edges[run + 1], ends[i])
                distinct += counts[code] == 0
                counts[code] += stop - max(edges[run], starts[i])
                if counts[code] >= most:
                    most, found = counts[code], stop - 1
            run += 1
        for seen in range(runs[i], run):
            counts[codes[seen]] = 0
        out[0, i], out[1, i] = found, distinct
