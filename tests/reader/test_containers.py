"""Workbooks, archives, Arrow files, Parquet folders and SQLite tables."""

import gzip
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.reader import TableReader, columnar, input_files, sqlite

TABLE = pl.DataFrame(
    {"day": [date(2024, 1, n) for n in (1, 2, 3)], "id": ["7", "12", "7"], "x": [1.125, None, 3]}
)


def workbook(path, rows, merged=(), shown=None, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet("a & b")
        for cells in merged:
            sheet.merge_range(cells, "")
        style = shown and book.add_format({"num_format": shown})
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row, style)
    return path


def zipped(path, **files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return path


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, rows in tables.items():
            quoted = name.replace('"', '""')
            connection.execute(f'CREATE TABLE "{quoted}" (day TEXT, id TEXT, x)')
            connection.executemany(f'INSERT INTO "{quoted}" VALUES (?, ?, ?)', rows)
    return path


@pytest.mark.parametrize("options", [{}, {"decimal": ","}, {"decimal": {"x": ","}}])
@pytest.mark.parametrize(("other", "value"), [(2, 2), ("1,5", 1.5)])
def test_a_number_is_itself_whatever_the_decimal_mark(tmp_path, saved, options, other, value):
    for path in (
        workbook(tmp_path / "a.xlsx", [["n", "x"], [1, 1.125], [2, other]]),
        saved(f'{{"x": 1.125}}\n{{"x": {other!r}}}\n'.replace("'", '"')),
        database(tmp_path / "a.db", t=[("", "", 1.125), ("", "", other)]),
    ):
        assert ht.read(path, **options)["x"].to_list() == [1.125, value]


def test_a_number_among_words_keeps_its_spelling(read):
    assert read('{"x": 1.125}\n{"x": "a"}\n{"x": "b"}\n')["x"].to_list() == ["1.125", "a", "b"]


@pytest.mark.parametrize(
    ("left", "merged"), [([], ["A2:A3", "A4:A5"]), ([None], ["B2:B3", "B4:B5"])]
)
def test_merged_cells(tmp_path, left, merged):
    rows = [["shop", "n"], ["a", 1], [None, 2], ["b", 3], [None, 4], [None, 5]]
    path = workbook(tmp_path / "a.xlsx", [left + row for row in rows], merged)
    assert ht.read(path)["shop"].to_list() == ["a", "a", "b", "b", None]


@pytest.mark.parametrize("in_1904", [False, True])
def test_durations_and_day_counts(tmp_path, in_1904):
    path = workbook(tmp_path / "a.xlsx", [["t"], [1.5], [-0.25]], shown="[h]:mm", date_1904=in_1904)
    assert ht.read(path)["t"].to_list() == [timedelta(hours=36), timedelta(hours=-6)]
    path = workbook(path, [["t"], [date(1905, 1, 1)]], shown="yyyy-mm-dd", date_1904=in_1904)
    assert ht.read(path).item() == date(1905, 1, 1)
    path = workbook(path, [["date"], [45292 - 1462 * in_1904]], date_1904=in_1904)
    assert ht.read(path).item() == date(2024, 1, 1)


@pytest.mark.parametrize(("in_1904", "year"), [(False, 1850), (True, 1902)])
def test_dates_before_the_first_day_of_a_workbook(tmp_path, in_1904, year):
    days = [datetime(year, 1, 1), datetime(year, 2, 1, 6), datetime(1950, 1, 1)]
    rows = [[None, "t"], *([None, day] for day in days)]
    path = workbook(tmp_path / "a.xlsx", rows, shown="yyyy-mm-dd", date_1904=in_1904)
    assert ht.read(path)["t"].to_list() == days


@pytest.mark.parametrize(("shown", "days"), [("hh:mm", 0.5), ("[h]:mm", 1.5)])
def test_a_time_of_day_or_a_duration_among_dates_is_refused(tmp_path, shown, days):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet, dated = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_column(0, 0, ["t", 45292, 45293], dated)
        sheet.write(3, 0, days, book.add_format({"num_format": shown}))
    with pytest.raises(ht.FileError, match=rf"row 4: column 't' holds times.*'{days * 24:.0f}:00"):
        ht.read(path)


@pytest.mark.parametrize(
    "top", [[["Sales"], []], [["Sales"], ["Printed", "2024-01-31"]], [["Sales", "by shop"], []]]
)
@pytest.mark.parametrize("names", [["shop", "n", "x"], ["shop", 2023, 2024]])
def test_header_on_the_third_row(tmp_path, top, names):
    frame = ht.read(workbook(tmp_path / "a.xlsx", [*top, names, ["a", 1, 2], ["b", 3, 4]]))
    assert (frame.columns, frame.height) == ([*map(str, names)], 2)


def test_sheet_with_a_cell_far_away(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 16_000, "b")
    with pytest.raises(ht.FileError, match=r"max 100000000.*stray cells"):
        ht.read(path)


def test_zip(tmp_path, remedied):
    path = zipped(tmp_path / "a.zip", a_csv=TABLE.write_csv(), README_txt="Hello")
    assert_frame_equal(ht.read(path, text="id"), TABLE)
    path = zipped(path, a_csv="a\n1\n", b_csv=TABLE.write_csv())
    assert_frame_equal(remedied(path, text="id"), TABLE)
    book = workbook(tmp_path / "a.xlsx", [["n"], [1]])
    assert ht.read(zipped(path, a_xlsx=book.read_bytes())).item() == 1


def test_limit_on_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(input_files, "MAX_UNPACKED_BYTES", 1000)
    archive = zipped(tmp_path / "a.zip", a_csv="n\n" + "1\n" * 1000)
    for path in (archive, workbook(tmp_path / "a.xlsx", [["n"], [1]])):
        with pytest.raises(ht.FileError, match="unpacks to more than the limit"):
            ht.read(path)


def test_gzipped_text_is_limited_only_where_it_is_held_whole(saved, monkeypatch):
    monkeypatch.setattr(input_files, "MAX_UNPACKED_BYTES", 1000)
    for text in ('{"n": 1}\n' * 1000, "n\n" + "1\n" * 1000):
        path = saved(gzip.compress(text.encode()), "a.gz")
        with pytest.raises(ht.FileError, match="unpacks to more than the limit"):
            ht.read(path)
    assert pl.concat(TableReader(path).batches())["n"].sum() == 1000


@pytest.mark.parametrize("write", [pl.DataFrame.write_ipc, pl.DataFrame.write_ipc_stream])
def test_arrow(tmp_path, monkeypatch, write):
    monkeypatch.setattr(columnar, "BLOCK_CELLS", 8)
    write(TABLE, path := tmp_path / "a.feather", compression="lz4")
    assert [batch.height for batch in TableReader(path).batches()] == [2, 1]
    assert_frame_equal(ht.read(path), TABLE)


def test_sqlite(tmp_path, monkeypatch, remedied):
    monkeypatch.setattr(sqlite, "BLOCK_CELLS", 6)
    rows, odd = [(str(day), *rest) for day, *rest in TABLE.rows()], 'a "b"; c'
    path = database(tmp_path / "odd?#.db", **{odd: rows, "other": []})
    before = path.read_bytes()
    assert_frame_equal(remedied(path), TABLE)
    assert [batch.height for batch in TableReader(path, {"table": odd}).batches()] == [2, 1]
    with pytest.raises(ht.FileError, match="Did you mean 'other'"):
        ht.read(path, table="othre")
    assert path.read_bytes() == before


def test_sqlite_names_that_look_like_patterns(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as connection:
        connection.executescript('CREATE TABLE t ("*", b); INSERT INTO t VALUES (1, 2);')
    assert ht.read(path).to_dicts() == [{"*_1": 1, "b": 2}]


def test_partitioned_folder(tmp_path, saved):
    for name, note in {"store=a/year=2023": None, "store=b%2Fc/year=2024": "hi"}.items():
        pl.DataFrame({"note": [note]}).write_parquet(saved("", f"sales/{name}/0.parquet"))
    saved("", "sales/_SUCCESS")
    assert ht.read(tmp_path / "sales").drop("file").rows() == [
        (None, "a", 2023),
        ("hi", "b/c", 2024),
    ]


def test_subfolders_are_read_and_other_files_named(tmp_path, saved):
    for name in ("1.csv", "old/2.csv", "3.log"):
        saved("n\n1\n", f"logs/{name}")
    with pytest.warns(ht.HithertoWarning, match=r"Left out 1 file .*'3\.log'"):
        assert ht.read(tmp_path / "logs")["file"].to_list() == ["1.csv", "old/2.csv"]


def test_files_of_other_types_are_refused(tmp_path):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": ["1"]}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(ht.FileError, match=r"'x' is Int64 in .* but String"):
        ht.read(tmp_path)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_periods_and_offsets_of_pandas(tmp_path, write):
    freqs = ["M", "Q", "Q-MAR", "Y", "Y-JUN", "W", "W-WED", "D", "h"]
    periods = {
        freq: pd.PeriodIndex(["1960-02-03", "2024-11-30", None], freq=freq) for freq in freqs
    }
    frame = pd.DataFrame(periods).assign(at=pd.Timestamp("2024-01-01 02:00+05:30"))
    write(frame, path := tmp_path / "a")
    found = ht.read(path)
    for freq in freqs:
        assert found[freq].cast(pl.Datetime).to_list() == [*periods[freq][:2].start_time, None]
    assert found[0, "at"] == datetime(2023, 12, 31, 20, 30, tzinfo=UTC)


@pytest.mark.parametrize("offset", ["+05:00", "-08:00", *columnar._PLACES])
def test_an_offset_keeps_its_wall_clock(tmp_path, offset):
    times = pd.to_datetime([f"{day} 02:00{offset}" for day in ("1990-01-01", "2024-07-01")])
    pd.DataFrame({"at": times}).to_parquet(path := tmp_path / "a")
    found = [each.isoformat() for each in ht.read(path)["at"]]
    assert found == [each.isoformat() for each in times]


def test_an_offset_with_no_zone_is_said_to_be_lost(tmp_path):
    pd.DataFrame({"at": [pd.Timestamp("2024-01-01 02:00+03:30")]}).to_parquet(
        path := tmp_path / "a"
    )
    with pytest.warns(ht.HithertoWarning, match=r"UTC, not at \+03:30.*time_zone="):
        assert ht.read(path).item() == datetime(2023, 12, 31, 22, 30, tzinfo=UTC)
    assert ht.read(path, time_zone="Asia/Tehran").item().hour == 2


def test_workbooks_of_a_folder_each_count_days_their_own_way(tmp_path):
    for name, in_1904 in (("a.xlsx", False), ("b.xlsx", True)):
        workbook(tmp_path / name, [["date"], [45292 - 1462 * in_1904]], date_1904=in_1904)
    assert ht.read(tmp_path)["date"].to_list() == [date(2024, 1, 1)] * 2


def test_int96_years(tmp_path):
    times = [datetime(1, 1, 1), datetime(2024, 1, 31), datetime(9999, 12, 31)]
    table = pa.table({"t": times, "near": [times[1]] * 3})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert ht.read(tmp_path / "a").to_dict(as_series=False) == table.to_pydict()


def test_a_plan_fitted_on_decimal_commas_streams_every_container(tmp_path, saved):
    first = TableReader(saved("day;id;x\n30.12.2023;7;1,5\n31.12.2023;7;2,5\n"))
    plan = ht.Plan(time="day", features=["x"]).fit(first.read())
    plan.reading = first.reading
    rows = [(str(day), *rest) for day, *rest in TABLE.rows()]
    TABLE.write_ipc(tmp_path / "a.arrow")
    TABLE.drop("id").write_parquet(saved("", "parts/id=7/0.parquet"))
    for path in (
        workbook(tmp_path / "a.xlsx", [TABLE.columns, *rows]),
        zipped(tmp_path / "a.zip", a_jsonl=TABLE.write_ndjson()),
        database(tmp_path / "a.db", t=rows),
        tmp_path / "a.arrow",
        tmp_path / "parts",
    ):
        ht.stream(plan, path, tmp_path / "out.parquet")
        assert pl.read_parquet(tmp_path / "out.parquet")["x"].to_list() == [1.125, None, 3]


def test_every_container_is_a_source(tmp_path, saved):
    log = TABLE.with_columns(id="c" + pl.col("id"))
    rows = [(str(day), *rest) for day, *rest in log.rows()]
    log.write_ipc(tmp_path / "a.feather")
    log.write_parquet(tmp_path / "parts", partition_by="id")
    plan = ht.Plan(
        time="day",
        by="id",
        sources={"log": ht.Source(time="day")},
        features=[ht.Rolling("log.x", "sum", "30d")],
    )
    cutoffs = pl.DataFrame({"id": ["c7", "c7"], "day": [date(2024, 1, 2), date(2024, 1, 4)]})
    for path in (
        workbook(tmp_path / "a.xlsx", [log.columns, *rows]),
        zipped(tmp_path / "a.zip", a_csv=log.write_csv()),
        saved(gzip.compress(log.write_ndjson().encode()), "a.jsonl.gz"),
        database(tmp_path / "a.db", t=rows),
        tmp_path / "a.feather",
        tmp_path / "parts",
    ):
        assert plan.fit_transform(cutoffs, sources={"log": path})[:, -1].to_list() == [1.125, 4.125]
