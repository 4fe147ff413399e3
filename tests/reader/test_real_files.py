import gzip
from datetime import UTC, date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("AEP_hourly.csv", (121_273, 2), "Datetime", datetime(2004, 12, 31, 1)),
        (
            "airline_tweets.csv",
            (14_640, 5),
            "tweet_created",
            datetime(2015, 2, 24, 19, 35, 52, tzinfo=UTC),
        ),
        ("bank-additional.csv", (4119, 21), "cons.price.idx", 92.893),
        ("bbc_news_train.csv", (1490, 3), "Category", "business"),
        ("bike_hour.csv", (17_379, 17), "dteday", date(2011, 1, 1)),
        ("co2_weekly.csv", (2284, 2), "date", date(1958, 3, 29)),
        ("favorita/holidays_events.csv", (350, 6), "date", date(2012, 3, 2)),
        ("favorita/stores.csv", (54, 5), "city", "Quito"),
        ("favorita/transactions.csv", (83_488, 3), "transactions", 770),
        ("kc_house_data.csv", (21_613, 21), "date", datetime(2014, 10, 13)),
    ],
)
def test_needs_no_options(data, name, shape, column, first):
    frame = ht.read(data / name)
    assert (frame.shape, frame[column][0]) == (shape, first)


def test_air_quality_is_the_same_in_both_files(data):
    text, book = (ht.read(data / f"AirQualityUCI.{end}", missing=-200) for end in ("csv", "xlsx"))
    assert text.shape == book.shape == (9357, 15)
    assert_frame_equal(text["Date", "Time"], book["Date", "Time"])
    assert text["NMHC(GT)"].null_count() == book["NMHC(GT)"].null_count() == 8443


def test_recordings(data):
    frame = ht.read(data / "chest_accel", names=["n", "x", "y", "z", "label"])
    assert frame.row(0) == (0, 1928, 2382, 1943, 1, "3.csv")
    counts = frame.group_by("file").len().select(pl.len(), least=pl.min("len"), most=pl.max("len"))
    assert counts.row(0) == (8, 67_651, 126_801)


RESAVED = {
    "semicolons and decimal commas": lambda t: t.write_csv(separator=";", decimal_comma=True),
    "tabs": lambda t: t.write_csv(separator="\t"),
    "bars": lambda t: t.write_csv(separator="|"),
    "all quoted": lambda t: t.write_csv(quote_style="always"),
    "Windows line ends": lambda t: t.write_csv(line_terminator="\r\n"),
    "old Mac line ends": lambda t: t.write_csv(line_terminator="\r"),
    "empty rows": lambda t: t.write_csv(line_terminator="\n\n"),
    "empty columns": lambda t: t.write_csv(line_terminator=",,\n"),
    "title": lambda t: "Export\n\n" + t.write_csv(),
    "missing words": lambda t: t.write_csv(null_value="NA"),
    "day first": lambda t: t.write_csv(date_format="%d/%m/%Y"),
    "month first": lambda t: t.write_csv(date_format="%m/%d/%y"),
    "month names": lambda t: t.write_csv(date_format="%d %b %Y"),
    "byte-order mark": lambda t: t.write_csv().encode("utf-8-sig"),
    "UTF-16": lambda t: t.write_csv().encode("utf-16"),
    "gzip": lambda t: gzip.compress(t.write_csv().encode(), 1),
    "JSON Lines": lambda t: t.write_ndjson(),
}


@pytest.mark.parametrize("how", RESAVED)
@pytest.mark.parametrize(
    "name", ["bike_hour.csv", "airline_tweets.csv", "favorita/holidays_events.csv"]
)
def test_same_table_when_saved_again(data, read, name, how):
    table = ht.read(data / name)
    assert_frame_equal(read(RESAVED[how](table)), table, check_exact=True)
