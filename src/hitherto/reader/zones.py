"""Put a column of datetimes into the time zone that the user named."""

import numpy as np
import polars as pl

from hitherto.errors import warn
from hitherto.reader.input_files import Block
from hitherto.reader.remedies import skipping


def in_zone(times: pl.Series, zone: str, block: Block) -> pl.Series:
    """Show instants in `zone`, or take naive times as its wall clock."""
    if getattr(times.dtype, "time_zone", None):
        return times.dt.convert_time_zone(zone)
    earlier, latest = (
        times.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        for which in ("earliest", "latest")
    )
    if len(skipped := (earlier.is_null() & times.is_not_null()).arg_true()[:100]):
        raise block.error(
            skipped[0],
            f"{times[skipped[0]]} in column {times.name!r} never happened in {zone}, because the "
            f"clocks went forward. If this clock ignores summer time, name a fixed zone, such as "
            "Etc/GMT+5 for UTC-5.",
            skipping((block.lines[row] for row in skipped), why="such rows"),
        )
    rows = (earlier != latest).arg_true().to_numpy().astype(np.intp)
    if not len(rows):
        return earlier
    later, unsure = _second_time_round(times.to_physical().fill_null(0).to_numpy(), rows)
    if unsure:
        message = (
            f"{times[unsure[0]]} in column {times.name!r} happened twice in {zone}, and the order "
            "of the rows does not tell which is meant. The earlier was taken. To choose, write "
            "the times with their offsets."
        )
        warn(str(block.error(unsure[0], message)))
    return earlier.scatter(later, latest[later]) if later else earlier


def _second_time_round(ticks: np.ndarray, rows: np.ndarray) -> tuple[list[int], list[int]]:
    """Among rows in a repeated hour, those after the clock went back, and those in doubt."""
    later: list[int] = []
    unsure: list[int] = []
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
        # In one series that runs forward, the clock goes back exactly once.
        around = np.arange(max(run[0] - 2, 0), min(run[-1] + 2, len(ticks)))
        back = around[1:][np.diff(ticks[around]) <= 0]
        if len(back) == 1 and run[0] < back[0] <= run[-1]:
            later += range(back[0], run[-1] + 1)
        else:
            unsure.append(int(run[0]))
    return later, unsure
