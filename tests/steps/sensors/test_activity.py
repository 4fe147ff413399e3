"""Casale, Pujol and Radeva's chest accelerometer recordings, against pandas and SciPy."""

import subprocess
import sys

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier

import hitherto as ht

NAMES = ["counter", "x", "y", "z", "label"]
STATISTICS = ["mean", "std", "min", "max", "peak", "centroid", "entropy"]
FEATURES = [
    *(ht.Rolling(axis, STATISTICS[:4], over=104) for axis in "xyz"),
    *(ht.Spectrum(axis, 104, rate=52) for axis in "xyz"),
]
FIRST_WINDOW = [
    [1913.2019, 54.9791, 1813, 2021, 0.5, 4.3434, 1.1216],
    [2374.7692, 20.8961, 2324, 2447, 1.5, 7.0396, 2.4289],
    [1966.5000, 27.8006, 1919, 2055, 0.5, 5.2065, 1.9686],
]


def test_activities_are_recognised_from_python_and_the_command_line(data, tmp_path):
    recordings = ht.read(data / "chest_accel", names=NAMES)
    plan = ht.Plan(FEATURES, by="file", target="label").fit(recordings)
    windows = plan.table(recordings, max_overlap=0.5)

    toml, out = tmp_path / "plan.toml", tmp_path / "windows.parquet"
    toml.write_text(f'by = "file"\ntarget = "label"\nfeatures = {[repr(f) for f in FEATURES]}')
    options = ["--names", ",".join(NAMES), "--max-overlap", "0.5", "-o", out]
    command = [sys.executable, "-m", "hitherto", "build", toml, data / "chest_accel", *options]
    subprocess.run(command, check=True)
    assert_frame_equal(pl.read_parquet(out), windows)

    subject = pl.col("file").cast(pl.String).str.extract(r"(\d+)").cast(int)
    windows = windows.sort(subject, maintain_order=True)
    train, test = windows.filter(subject <= 12), windows.filter(subject > 12)
    assert (len(train), len(test)) == (10_964, 5_519)
    columns = [f"{axis}_{statistic}_104" for statistic in STATISTICS for axis in "xyz"]
    np.testing.assert_allclose(train[columns].row(0), np.ravel(FIRST_WINDOW, "F"), atol=5e-5)
    model = RandomForestClassifier(50, min_samples_leaf=3, random_state=0, n_jobs=2)
    model.fit(train[columns], train["label"])
    assert model.score(test[columns], test["label"]) >= 0.518 - 0.015  # The worst of five seeds.
