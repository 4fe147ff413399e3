"""A small, awkward table to check steps on."""

import numpy as np
import polars as pl

_WORDS = "rain wind sun snow storm cloud warm cold fine grey the is not and very".split()  # noqa: SIM905


def sample_table(seed: int = 0, n: int = 150) -> pl.DataFrame:
    """Three entities' rows over a few days, with gaps, missing values and a clock change.

    | Column | Holds |
    |---|---|
    | `time`, `entity` | Rising times in Berlin, mostly whole hours apart within an entity. |
    | `x`, `y` | Reals with missing values; `y` is positive. |
    | `signal`, `amount` | A noisy wave with none missing; small integers. |
    | `flag`, `colour`, `note` | True and false, a category, and sentences, with missing values. |
    | `shop`, `country` | Other keys, with none missing. |
    | `joined` | Dates with missing values. |
    """
    rng = np.random.default_rng(seed)

    def gappy(values: object) -> pl.Series:
        return pl.Series(values).set(pl.Series(rng.random(n) < 0.08), None)  # type: ignore[arg-type]

    # Each entity has its own minute of the hour, so that no two rows tie.
    slots = np.sort(rng.choice(n * 5 // 4, n, replace=False))
    start = np.datetime64("2024-03-29T12:00", "us")
    times = pl.Series(start + slots * np.timedelta64(20, "m")).dt.replace_time_zone("UTC")
    notes = [" ".join(rng.choice(_WORDS, rng.integers(0, 8))) for _ in range(n)]
    return pl.DataFrame(
        {
            "time": times.dt.convert_time_zone("Europe/Berlin"),
            "entity": np.array(["a", "b", "c"])[slots % 3],
            "x": gappy(rng.normal(size=n)),
            "y": gappy(rng.gamma(2, 10, n) + 0.5),
            "signal": np.sin(slots * 0.4) + rng.normal(0, 0.3, n),
            "amount": rng.integers(0, 5, n),
            "flag": gappy(rng.random(n) < 0.3),
            "colour": gappy(rng.choice(["red", "green", "blue"], n)),
            "note": gappy(notes),
            "shop": rng.integers(1, 4, n),
            "country": rng.choice(["DE", "US"], n),
            "joined": gappy(np.datetime64("2023-12-01") + rng.integers(0, 120, n)),
        }
    )
