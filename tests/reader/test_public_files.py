"""Files as statistics offices, weather services, markets and sensors publish them."""

import re
import shlex
from datetime import date, datetime

import pytest

import hitherto as ht
from hitherto.cli import main

# For each file: its shape, and values by row and column.
AT_ONCE = {
    "ecdc_week.csv": ((11_362, 6), {(0, "yearweek"): date(2026, 4, 27), (-1, "value"): 11.2}),
    "entsoe_load.csv": ((8761, 3), {(-1, 0): datetime(2021, 12, 31, 23), (0, 2): 9508}),
    "giss.csv": ((141, 19), {(0, "Jan"): -0.17, (0, "DJF"): None, (-1, "Jan"): 1.18}),
    "investing.csv": (
        (119, 7),
        {(1, "Price"): 1324.7, (1, "Vol."): 270, (0, "Vol."): None, (1, "Change %"): -0.0123},
    ),
    "phyphox.csv": ((1991, 5), {(0, "Time (s)"): 0.007397174, (-1, 4): 9.897711108}),
    "worldbank_wide.csv": ((264, 61), {(0, "Country Code"): "ABW", (0, "1960"): 54_208}),
    "yfinance.csv": ((1509, 6), {(0, "Date"): date(2018, 1, 2), (-1, "Volume"): 42_672_100}),
}
AFTER_A_REMEDY = {
    "as_saved/destatis.csv": (
        (372, 5),
        {(0, 0): 1991, (1, 1): "February", (1, 2): 64.3, (1, 4): 0.5, (-1, 2): None},
    ),
    "as_saved/eurostat_q.tsv": (
        (1526, 78),
        {(2, 0): "NSA,Y15-24,PC_ACT,F,BG", (2, "2022Q1"): 16.3, (2, "2020Q1"): None},
    ),
    "as_saved/famafrench.zip": ((1198, 5), {(0, 0): 192607, (0, "SMB"): -2.55, (-1, "RF"): 0.29}),
    "as_saved/metoffice.txt": (
        (869, 8),
        {(0, "tmax"): 8.9, (0, "af"): None, (-1, "sun"): 308.6, (-1, 7): "Provisional"},
    ),
    "as_saved/noaa_co2.txt": ((787, 8), {(0, 0): 1958, (0, 3): 315.7, (-1, 7): 0.13}),
    "turbofan/train_FD001.txt": ((20_631, 26), {(0, 2): -0.0007, (0, 25): 23.419, (-1, 1): 200}),
    "turbofan/RUL_FD001.txt": ((100, 1), {(0, 0): 112, (-1, 0): 20}),
}


def check(frame, shape, values):
    assert frame.shape == shape
    assert {place: frame[place] for place in values} == values


@pytest.mark.parametrize("name", AT_ONCE)
def test_read_at_once(data, name):
    check(ht.read(data / "as_saved" / name), *AT_ONCE[name])


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", AFTER_A_REMEDY)
def test_read_after_one_remedy(data, remedied, name):
    check(remedied(data / name), *AFTER_A_REMEDY[name])


@pytest.mark.parametrize("name", ["as_saved/metoffice.txt", "as_saved/famafrench.zip"])
def test_remedy_as_flags(data, capsys, name):
    def inspect(*flags):
        with pytest.raises(SystemExit):
            main(["inspect", str(data / name), *flags])
        return "".join(capsys.readouterr())

    flags = shlex.split(re.search("whole table, pass (.*)", inspect())[1])
    rows, columns = AFTER_A_REMEDY[name][0]
    assert f"{rows:,} rows, {columns} columns" in inspect(*flags)


def test_hour_that_the_clocks_skipped(data, remedied):
    times = remedied(data / "as_saved/entsoe_load.csv", time_zone="Europe/Berlin")[:, 0]
    assert (len(times), times.diff().drop_nulls().n_unique()) == (8760, 1)
