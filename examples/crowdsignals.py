"""From a phone's and a watch's raw files to a scored activity classifier.

    python examples/crowdsignals.py FOLDER

FOLDER holds the Crowdsignals.io recordings that come with Hoogendoorn and Funk (2018).
"""

import sys

from sklearn.ensemble import RandomForestClassifier

import hitherto as ht

FILES = {"heart": "heart_rate_smartwatch", "light": "light_phone", "air": "pressure_phone"}


def evaluate(folder):
    paths = {name: f"{folder}/{file}.csv" for name, file in FILES.items()}
    sensors = {name: ht.read(path, time="timestamps") for name, path in paths.items()}
    ends = {"label_start": "epoch_ns", "label_end": "epoch_ns"}
    spells = ht.read(
        f"{folder}/labels.csv",
        date_format=ends,
        text=["label_start_datetime", "label_end_datetime"],
    )
    grid = ht.resample(sensors, "timestamps", "1s", intervals={"label": (spells, *ends)})

    signals = ["heart_rate", "light_lux", "air_pressure", ht.Change("air_pressure", "5s")]
    windows = ht.Rolling(signals, ["mean", "std", "range"], ["5s", "30s"])
    plan = ht.Plan([ht.Fill(windows)], time="timestamps", target="label")
    # Some activities happen only once, so whole stretches of two minutes are held out in turn.
    grid = grid.with_columns(stretch=grid["timestamps"].dt.truncate("2m"))
    model = RandomForestClassifier(50, min_samples_leaf=3, random_state=0)
    return ht.evaluate(plan, grid, groups="stretch", splits=4, max_overlap=0.8, model=model)


if __name__ == "__main__":
    print(evaluate(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
