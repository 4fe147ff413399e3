import subprocess
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from hitherto.cli import main

PLAN = """time = "Day"
by = "shop"
target = "sales"
features = ["Lag('sales', '1d')"]
"""
SALES = "day ,shop,SALES,junk\n20240101,007,10,1\n20240102,007,-1,2\n20240103,007,30,oops\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command among some files, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, **files):
        for name, text in ({"plan_toml": PLAN, "sales_csv": SALES} | files).items():
            Path(name.replace("_", ".")).write_text(text)
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, "".join(capsys.readouterr())

    return run_command


def test_build(run):
    assert run("build plan.toml sales.csv -o out.parquet --missing -1") == (
        0,
        "Wrote out.parquet: 3 rows of 4 columns.\n",
    )
    assert pl.read_parquet("out.parquet").rows() == [
        (date(2024, 1, 1), "007", 10, None),
        (date(2024, 1, 2), "007", None, 10),
        (date(2024, 1, 3), "007", 30, None),
    ]


def test_options_in_the_plan_and_history(run):
    plan = PLAN + "[read]\nmissing = { sales = -1 }\n"
    files = {"plan_toml": plan, "old_csv": "day,shop,sales\n2023-12-31,007,5\n"}
    assert run("build plan.toml sales.csv -o out.parquet --history old.csv", **files)[0] == 0
    assert pl.read_parquet("out.parquet")[:, -1].to_list() == [5, 10, None]


def test_history_and_data_are_read_alike(run):
    files = {
        "old_csv": "day,shop,sales\n30/01/2024,007,4\n31/01/2024,12,5\n",
        "sales_csv": "day,shop,sales\n01/02/2024,12,6\n",
    }
    assert run("build plan.toml sales.csv -o out.parquet --history old.csv", **files)[0] == 0
    assert pl.read_parquet("out.parquet").rows() == [(date(2024, 2, 1), "12", 6, 5)]


def test_recordings_without_headers(run):
    plan = 'by = "file"\nfeatures = ["Lag(\'x\', 1)"]\n'
    line = "build plan.toml *.txt -o out.parquet --names n,x"
    assert run(line, plan_toml=plan, a_txt="0,1\n1,2\n", b_txt="0,3\n")[0] == 0
    assert pl.read_parquet("out.parquet").rows() == [("a.txt", None), ("a.txt", 1), ("b.txt", None)]


@pytest.mark.parametrize(
    ("line", "files", "message"),
    [
        ("plan.toml sales.csv -o out.csv", {"plan_toml": PLAN.replace("shop", "shap")}, "'shop'?"),
        ("plan.toml sales.csv -o out.csv", {"plan_toml": PLAN.replace("1d", "1x")}, "'1x'"),
        ("plan.toml sales.csv -o out.csv", {"plan_toml": PLAN + 'horizon = "2d"'}, "2d"),
        (
            "plan.toml sales.csv -o out.csv",
            {"sales_csv": SALES + "20240104,007,x,1"},
            "--missing x",
        ),
        ("sales.csv plan.toml -o out.csv", {}, "not valid TOML"),
        ("nothing.toml sales.csv -o out.csv", {}, "Cannot read the plan nothing.toml"),
        ("plan.toml sales.csv -o sales.csv", {}, "would be overwritten"),
        ("plan.toml sales.csv -o out.csv --save no/fitted.json", {}, "no folder"),
    ],
)
def test_one_clear_error_and_no_output(run, line, files, message):
    status, printed = run(f"build {line}", **files)
    assert (status, printed.count("\n"), printed[:7]) == (1, 1, "Error: ")
    assert message in printed
    assert sorted(path.name for path in Path().iterdir()) == ["plan.toml", "sales.csv"]


@pytest.mark.parametrize(
    ("plan", "cells", "last_column"),
    [
        ("by = 'v'\nfeatures = [\"Lag('x', 1)\"]", "1.10 1.1 1.10", [None, None, 0]),
        ("by = 'v'\nfeatures = ['v', \"Lag('x', 1)\"]", "+49 49 49", [None, None, 1]),
        ("by = 'v'\nfeatures = [\"Lag('x', 1)\"]", "y yes n", [None, None, None]),
        ("features = [\"OneHot('v')\"]", "1.10 1.1 1.10", [1, 0, 1]),
        ("features = [\"OneHot('v')\"]", "9 10 9", [0, 1, 0]),
        ("features = [\"OneHot('v')\"]", "9.0 10.0 9.0", [0, 1, 0]),
        ("features = [\"Interact('x', OneHot('v'))\"]", "1.10 1.1 1.10", [0, 0, 2]),
        ("features = [\"Rolling(Lag('v', 1), 'distinct', 2)\"]", "1.10 1.1 1", [None, 1, 2]),
        ("features = [\"OneHot('v')\", \"Col('v') * 2\"]", "1.50 1.5 2", [3, 3, 4]),
        ("features = [\"IsIn('v', ['yes'])\"]", "yes no yes", [1, 0, 1]),
        ("features = [\"IsIn('v', [1.5])\"]", "1.50 1.5 2", [1, 1, 0]),
        ("features = [\"IsIn('v', ['2024-01-31'])\"]", "31/01/2024 01/02/2024", [1, 0]),
        ("features = [\"Ordinal('v', ['1.9', '1.10'])\"]", "1.10 1.9", [1, 0]),
        ("time = 't'\nfeatures = [\"Holidays(Col('v'))\"]", "no no", [1, 0]),
    ],
)
def test_columns_are_read_as_the_plan_uses_them(run, plan, cells, last_column):
    rows = [f"2024-05-{17 + x},{x},{cell}\n" for x, cell in enumerate(cells.split())]
    files = {"plan_toml": plan, "sales_csv": "t,x,V\n" + "".join(rows)}
    assert run("build plan.toml sales.csv -o out.parquet", **files)[0] == 0
    assert pl.read_parquet("out.parquet")[:, -1].to_list() == last_column


def test_a_later_version_is_not_an_earlier_one(run):
    files = {"plan_toml": "features = [\"OneHot('v')\"]", "sales_csv": "v\n1.1\n1.9\n"}
    run("build plan.toml sales.csv -o out.parquet --save fitted.json", **files)
    run("apply fitted.json new.csv -o out.parquet", new_csv="v\n1.10\n1.1\n")
    assert pl.read_parquet("out.parquet").rows() == [(0, 0), (1, 0)]


def test_inspect(run):
    days = [1, 2, 3, 4, 4, 7, 13]
    rows = [f"{day:02}.01.2024;{'-200' if day == 4 else f'{day},5'};a\n" for day in days]
    status, printed = run("inspect air.csv", air_csv="Air\nday;warmth;site\n" + "".join(rows))
    assert status == 0
    assert printed.splitlines() == [
        "air.csv: 7 rows, 3 columns",
        "",
        "format     delimited text",
        "encoding   utf-8",
        "separator  ';'",
        "header     line 2",
        "",
        "column  type    missing  range                     read as",
        "day     date    0%       2024-01-01 to 2024-01-13  %d.%m.%Y",
        "warmth  number  0%       -200 to 13.5              decimal comma",
        "site    text    0%       1 distinct: 'a'",
        "",
        "time      day",
        "order     sorted",
        "rows      events; without the repeated times, a series of freq 1d",
        "repeated  1 row, the first at 2024-01-04",
        "",
        "-200 may mean missing in 'warmth'. If so, pass --missing warmth=-200",
    ]


def test_inspect_months_by_entity(run):
    rows = [f"2024-{month:02}-01,{shop}\n" for month in (1, 2, 3, 5) for shop in "ab"]
    printed = run("inspect m.csv --by shop", m_csv="month,shop\n" + "".join(rows))[1]
    assert "rows      a series, freq 1mo" in printed
    assert "gaps      2, lacking 2 rows" in printed
    assert "repeated  none" in printed


@pytest.mark.parametrize("text", ["a,b\n", "day,b\n2024-01-01,\n", "day,b\n,1\n2024-01-01,2\n"])
def test_inspect_next_to_nothing(run, text):
    status, printed = run("inspect a.csv", a_csv=text)
    assert (status, printed[:6]) == (0, "a.csv:")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hitherto", "build", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "--date-format" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"polars", "numpy", "numba", "rich"}
