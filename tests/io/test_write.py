import errno
import os
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hitherto as ht
from hitherto.io.atomic import atomic
from hitherto.io.write import write_table

TABLE = pl.DataFrame(
    {
        "at": [
            datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC),
            datetime(2024, 1, 2, 0, 0, 0, 1, tzinfo=UTC),
        ],
        "note": ['é, "so"\nthen', None],
        "x": [0.1 + 0.2, -1e-300],
    }
)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.parquet"])
def test_batches_come_back_as_written(tmp_path, name):
    assert write_table(iter([TABLE.clear(), TABLE[:1], TABLE[1:]]), tmp_path / name) == 2
    assert_frame_equal(ht.read(tmp_path / name), TABLE, check_exact=True)


def test_csv_suits_a_spreadsheet(tmp_path):
    table = pl.DataFrame(
        {
            "=name": ["=1+1", " @cmd", "-x", "a=b"],
            "kind": pl.Series(["+a", "b", "b", None], dtype=pl.Categorical),
            "x": [-1.5, float("nan"), None, 2.0],
            "at": datetime(2024, 1, 2, 3),
        }
    )
    write_table(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8").splitlines() == [
        "\ufeff'=name,kind,x,at",
        "'=1+1,'+a,-1.5,2024-01-02 03:00:00",
        "' @cmd,b,,2024-01-02 03:00:00",
        "'-x,b,,2024-01-02 03:00:00",
        "a=b,,2.0,2024-01-02 03:00:00",
    ]


def test_lone_missing_value_keeps_its_row(tmp_path):
    write_table(pl.DataFrame({"x": [None, 1.5, None]}), tmp_path / "a.csv")
    assert ht.read(tmp_path / "a.csv")["x"].to_list() == [None, 1.5, None]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_failure_leaves_the_old_file(tmp_path, name):
    def batches():
        yield TABLE
        raise ht.ColumnError("late")

    (path := tmp_path / name).write_text("old")
    with pytest.raises(ht.ColumnError, match="late"):
        write_table(batches(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_full_disk(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ht.FileError, match=r"a\.csv: No space left"):
        write_table(TABLE, tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"), [("no/a.csv", "no folder"), ("a.xlsx", "end its name")]
)
def test_bad_path(tmp_path, name, message):
    with pytest.raises(ht.FileError, match=message):
        write_table(TABLE, tmp_path / name)


def test_link_and_permissions_survive(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with atomic(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
