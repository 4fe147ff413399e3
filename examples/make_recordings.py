"""Writes ten people's made-up accelerometer readings at 50 Hz: `python make_recordings.py FOLDER`.

Each file has two columns, the vertical acceleration and the activity, and no header. Everyone has
their own pace and vigour, so how hard the sensor shakes says less than how fast.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

# Steps per second, and the shaking that they cause.
ACTIVITIES = {"sit": (0.3, 0.15), "walk": (1.8, 0.5), "run": (2.9, 0.7)}


def record(person, rate=50):
    """Thirty spells of twenty seconds."""
    rng = np.random.default_rng(person)
    activity = rng.choice(list(ACTIVITIES), 30).repeat(20 * rate)
    pace, shaking = np.array([ACTIVITIES[name] for name in activity]).T
    phase = 2 * np.pi * np.cumsum(pace * rng.uniform(0.9, 1.1)) / rate
    vertical = shaking * rng.uniform(0.6, 1.6) * np.sin(phase) + rng.normal(1, 0.2, len(phase))
    return pl.DataFrame({"person": person, "vertical": vertical, "activity": activity})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for person in range(10):
        readings = record(person).drop("person")
        readings.write_csv(folder / f"{person}.csv", include_header=False, float_precision=3)
