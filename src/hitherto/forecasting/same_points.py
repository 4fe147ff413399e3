"""What the recent values say of a row's own point of the season, as columns for the trees."""

import numpy as np

from hitherto.kernels.arrays import Array, Ints

# Seasons that are days repeat after seven. Two such rounds are read.
_WEEK = 7


def same_point_columns(
    recent: Array, season: int, origins: Ints, steps: Ints, linear: Array
) -> list[Array]:
    """Guesses at each row are given as their distance from the `linear` forecast.

    Args:
        recent: Each origin's values, newest first, without gaps.
        origins: Each row's row of `recent`.
    """
    cycles = min(recent.shape[1] // season, 2 * _WEEK)
    if season == 1 or cycles < 2:
        return []
    by_cycle = recent[:, : cycles * season].reshape(-1, cycles, season)
    # A column for each earlier season, latest first.
    same = by_cycle[origins, :, -steps % season] - linear[:, None]
    means = by_cycle.mean(axis=2)[origins]
    seasons_ahead = (-(-steps // season)).astype(np.float32)
    changes, swings = by_cycle[:, 0] - by_cycle[:, 1], by_cycle[:, :2].std(axis=2)
    of_origins = changes[:, 0], np.abs(changes).mean(axis=1), swings[:, 0], np.diff(swings)
    columns = [
        np.column_stack(of_origins)[origins],
        means[:, [1, -1]],
        same[:, :3],
        same.std(axis=1),
        *map(_medians, (same[:, :3], same, same - means)),
        same[:, 0] + seasons_ahead * (same[:, 0] - same[:, 1]),
        same[:, 0] + seasons_ahead * (means[:, 0] - means[:, 1]),
    ]
    if cycles > _WEEK:
        rows, week_ago = np.arange(len(steps)), -seasons_ahead.astype(np.int64) % _WEEK
        then, before = same[rows, week_ago], same[rows, np.minimum(week_ago + _WEEK, cycles - 1)]
        rise = means[:, 0] - means[:, _WEEK]
        columns += [then, (then + before) / 2, then + rise, means[rows, week_ago] - means[:, _WEEK]]
    return columns


def _medians(rows: Array) -> Array:
    """Several times as quick as `np.median`, for short rows."""
    ordered, width = np.sort(rows, axis=1), rows.shape[1]
    return np.asarray((ordered[:, width // 2] + ordered[:, (width - 1) // 2]) / 2)
