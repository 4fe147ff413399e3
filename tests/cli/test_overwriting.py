"""No command writes over a file that it reads, however that file is named."""

import os
from pathlib import Path

import pytest

import hitherto as ht
from hitherto.cli import main

PLAN = 'time = "day"\ntarget = "y"\nfeatures = ["Lag(\'y\', 1)"]\n'


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("plan.toml").write_text(PLAN)
    for name, day in [("old.csv", 1), ("data/jan.csv", 2), ("data/feb.csv", 3)]:
        Path(name).write_text(f"day,y\n2024-01-0{day},{day}\n")
    fitted = ht.Plan([ht.Lag("y", 1)], time="day", target="y").fit(ht.read("old.csv"))
    fitted.save("fitted.json", history=True)
    Path("soft.csv").symlink_to("data/jan.csv")
    Path("page.html").symlink_to("data/jan.csv")
    Path("linked").symlink_to("data")
    os.link("data/jan.csv", "hard.csv")
    os.link("fitted.json", "fitted.csv")
    return fitted


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def status_of(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.parametrize(
    "line",
    [
        "build plan.toml data -o data/jan.csv",
        "build plan.toml data/*.csv -o data/feb.csv",
        "build plan.toml **/jan.csv -o linked/../data/jan.csv",
        "build plan.toml linked -o data/jan.csv",
        "build plan.toml data -o soft.csv",
        "build plan.toml soft.csv -o data/jan.csv",
        "build plan.toml data -o hard.csv",
        "build plan.toml old.csv --history data -o data/jan.csv",
        "build plan.toml data -o out.csv --save data/jan.csv",
        "build plan.toml data -o out.csv --save plan.toml",
        "build plan.toml data -o out.csv --save ./out.csv",
        "apply fitted.json data -o data/jan.csv",
        "apply fitted.json data/*.csv --stream -o hard.csv",
        "apply fitted.json old.csv --history data/j* -o data/jan.csv",
        "apply fitted.json data -o fitted.csv",
        "suggest data --target y -o data/jan.csv",
        "report plan.toml data -o page.html",
    ],
)
def test_an_input_is_refused_as_the_output(plan, line, capsys):
    before = contents()
    assert status_of(line) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert contents() == before


def test_so_is_the_file_behind_standard_input(plan, monkeypatch, capsys):
    with Path("old.csv").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert status_of("build plan.toml - -o old.csv") == 1
    assert "would be overwritten" in capsys.readouterr().err


def test_an_earlier_output_beside_the_inputs_is_replaced(plan):
    Path("data/out.parquet").write_text("earlier")
    assert status_of("build plan.toml data/*.csv -o data/out.parquet") == 0
    assert ht.read("data/out.parquet")["y_lag_1"].to_list() == [2, None]


@pytest.mark.parametrize(
    ("source", "history", "sink"),
    [
        ("data", None, "hard.csv"),
        ("data/*.csv", None, "soft.csv"),
        ("old.csv", "data", "data/jan.csv"),
        ("old.csv", Path("linked/*.csv"), "data/feb.csv"),
    ],
)
def test_nor_does_a_stream(plan, source, history, sink):
    before = contents()
    with pytest.raises(ht.FileError, match="would be overwritten"):
        ht.stream(plan, source, sink, history=history)
    assert contents() == before
