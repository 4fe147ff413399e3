import random
import runpy
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import mean

import polars as pl
import pytest

import hitherto as ht
from hitherto.cli import main
from hitherto.testing.case import as_polars

START = datetime(2024, 1, 1)


def second(count):
    return START + timedelta(seconds=count)


@pytest.mark.parametrize("seed", range(5))
def test_cells_match_a_slow_count(seed, flavour):
    rng = random.Random(seed)

    def readings(n):
        return [
            (rng.choice("ab"), rng.randrange(1, 200), rng.choice([None, 1, 5, 9])) for _ in range(n)
        ]

    tables = {"fast": readings(60), "slow": readings(12)}
    spells = []
    for who in "ab":
        edges = sorted(rng.sample(range(220), 12))
        spells += [
            (who, a, b, rng.choice(["sit", "run"]))
            for a, b in zip(edges[::2], edges[1::2], strict=True)
        ]
    expected = []
    for who in "ab":
        own = [t for rows in tables.values() for key, t, _ in rows if key == who]
        for end in range(min(own) // 7 * 7 + 7, max(own) // 7 * 7 + 8, 7):
            held = [
                [x for k, t, x in rows if k == who and end - 7 <= t < end and x]
                for rows in tables.values()
            ]
            cover = Counter(
                d for k, a, b, d in spells if k == who for t in range(end - 7, end) if a <= t < b
            )
            level, most = (cover.most_common(1) or [(None, 0)])[0]
            level = level if most >= 7 - cover.total() else None
            expected.append((end, who, *(mean(xs) if xs else None for xs in held), level))

    frames = {
        n: flavour(pl.DataFrame(r, ["who", "t", "x"], orient="row")) for n, r in tables.items()
    }
    labels = flavour(pl.DataFrame(spells, ["who", "a", "b", "doing"], orient="row"))
    found = as_polars(
        ht.resample(frames, "t", "7s", "who", intervals={"doing": (labels, "a", "b")}, unit="s")
    )
    assert found.columns == ["t", "who", "fast_x", "slow_x", "doing"]
    assert found.sort("who", "t").rows() == [pytest.approx(row) for row in expected]


def test_statistics_by_column_and_empty_cells(flavour):
    table = pl.DataFrame({"t": [second(0), second(1), second(5)], "x": [1, 2, 4], "s": [*"abc"]})
    found = as_polars(ht.resample(flavour(table), "t", "2s", how="sum"))
    assert found.rows() == [(second(2), 3, "b"), (second(4), None, None), (second(6), 4, "c")]
    found = as_polars(ht.resample(flavour(table), "t", "2s", how={"x": ["max", "count"]}))
    assert found.drop("t").to_dict(as_series=False) == {"x_max": [2, None, 4], "x_count": [2, 0, 1]}


@pytest.mark.parametrize(
    ("every", "ends", "sums"),
    [
        ("1w", [date(2024, 3, 25), date(2024, 4, 1), date(2024, 4, 8)], [1, 2, 1]),
        ("1mo", [date(2024, 4, 1), date(2024, 5, 1)], [3, 1]),
        ("1q", [date(2024, 4, 1), date(2024, 7, 1)], [3, 1]),
    ],
)
def test_calendar_cells_follow_the_wall_clock(every, ends, sums):
    days = [date(2024, 3, 24), date(2024, 3, 25), date(2024, 3, 31), date(2024, 4, 1)]
    table = pl.DataFrame({"t": days, "x": 1})
    assert ht.resample(table, "t", every, how="sum").rows() == list(zip(ends, sums, strict=True))
    late = (pl.col("t").cast(pl.Datetime) + timedelta(hours=23.5)).dt.replace_time_zone(
        "Europe/Berlin"
    )
    found = ht.resample(table.with_columns(late), "t", every, how="sum")
    assert [(t.date(), t.hour, x) for t, x in found.rows()] == [
        (e, 0, s) for e, s in zip(ends, sums, strict=True)
    ]


def test_durations_stay_durations():
    table = pl.DataFrame({"t": [timedelta(seconds=0.1), timedelta(seconds=0.3)], "x": [1, 2]})
    assert ht.resample(table, "t", "250ms").rows() == [
        (timedelta(seconds=0.25), 1),
        (timedelta(seconds=0.5), 2),
    ]


TABLE = pl.DataFrame({"t": [second(0), second(10**6)], "x": [1, 2]})
BACKWARDS = pl.DataFrame({"a": [second(9)], "b": [second(3)], "doing": ["sit"]})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"every": "1us"}, "1,000,000,000,001 rows, and the limit"),
        (TABLE, {"every": "1bd"}, "cannot be 1bd long"),
        (TABLE, {"how": {"xx": "sum"}}, "Did you mean 'x'"),
        (TABLE.with_columns(t=1), {}, "unit='s'"),
        (TABLE, {"intervals": {"doing": (BACKWARDS, "a", "b")}}, "row 0 ends at .*:03, before it"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(ht.HithertoError, match=message):
        ht.resample(table, "t", **{"every": "1d", **options})


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pulse.csv").write_text("t,rate\n1454956086.2,60\n1454956087.5,70\n")
    (tmp_path / "light.csv").write_text("t,lux\n1454956087.1,5\n")
    (tmp_path / "labels.csv").write_text("doing,a,b\nsit,1454956086,1454956087\n")
    options = ["--time", "t", "--every", "1s", "--intervals", "doing=labels.csv,a,b", "-o"]
    with pytest.raises(SystemExit, match="0"):
        main(["resample", "pulse.csv", "sun=light.csv", *options, "grid.csv"])
    found = pl.read_csv("grid.csv").drop("t").to_dict(as_series=False)
    assert found == {"pulse_rate": [60, 70], "sun_lux": [None, 5], "doing": ["sit", None]}
    with pytest.raises(SystemExit, match="1"):
        main(["resample", "pulse.csv", *options, "labels.csv"])


def test_raw_recordings_become_an_activity_classifier(data):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/crowdsignals.py"))
    result = example["evaluate"](data / "crowdsignals")
    assert result.scores["accuracy"] > 0.55 > 2 * result.baseline["accuracy"]


DAYS = pl.DataFrame({"t": [date(2024, 1, day) for day in (1, 2, 3)], "x": [1, 2, 3]})


@pytest.mark.parametrize("given", [DAYS, DAYS.to_pandas(date_as_object=True)], ids=["pl", "pd"])
def test_a_date_counts_in_the_last_cell_of_its_day(given):
    found = pl.DataFrame(ht.resample(given, "t", "12h"))
    assert found["x"].to_list() == [1, None, 2, None, 3]
    assert found["t"].to_list()[::2] == [datetime(2024, 1, day) for day in (2, 3, 4)]


def test_dates_beside_times_of_day_are_not_seen_before_their_end():
    hours = pl.DataFrame({"t": [datetime(2024, 1, 1, hour) for hour in (0, 13)], "x": [5, 6]})
    found = ht.resample({"hour": hours, "day": DAYS[:1]}, "t", "12h")
    assert found.rows() == [(datetime(2024, 1, 1, 12), 5, None), (datetime(2024, 1, 2), 6, 1)]


def test_midnights_are_refused_on_cells_that_split_days():
    midnights = DAYS.cast({"t": pl.Datetime})
    with pytest.raises(ht.ColumnError, match=r"convert the times to dates.*add a microsecond"):
        ht.resample(midnights, "t", "12h")
    found = ht.resample(midnights.with_columns(pl.col("t") + timedelta(microseconds=1)), "t", "12h")
    assert found.row(0) == (datetime(2024, 1, 1, 12), 1)
    assert ht.resample(midnights, "t", "24h").row(0) == (datetime(2024, 1, 2), 1)


def test_a_skipped_midnight_loses_no_reading():
    ends = datetime(2024, 9, 6), datetime(2024, 9, 10)
    times = pl.datetime_range(*ends, "30m", time_zone="America/Santiago", eager=True)
    found = ht.resample(pl.DataFrame({"t": times, "x": 1}), "t", "1d", how="count")
    assert found["x"].to_list() == [48, 48, 46, 48, 1]


def test_any_column_has_a_last_value_and_keys_may_differ_in_type():
    first = TABLE.with_columns(who=pl.lit("a", pl.Enum(["a"])), seen=pl.col("t"))
    found = ht.resample({"p": first, "q": TABLE.with_columns(who=pl.lit("b"))}, "t", "1y", "who")
    assert found.drop("t").rows() == [("a", 1.5, second(10**6), None), ("b", None, None, 1.5)]
    with pytest.raises(ht.ColumnError, match=r"^'seen' holds times.*another statistic in how="):
        ht.resample(first, "t", "1y", "who", how={"seen": "mean"})
