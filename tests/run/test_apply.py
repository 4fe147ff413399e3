import datetime as dt

import polars as pl
import pytest

import hitherto as ht
from hitherto.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Builds a plan on a file with its own conventions, then runs commands beside it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.toml").write_text(
        'time = "day"\nby = "shop"\ntarget = "sales"\nfeatures = ["Lag(\'sales\', \'1d\')"]\n'
    )
    (tmp_path / "old.csv").write_text("day;shop;sales\n31/01/2024;007;-9\n01/02/2024;007;1,5\n")
    (tmp_path / "new.csv").write_text(
        "day;shop;sales\n02/02/2024;007;-9\n03/02/2024;007;2,500\n04/02/2024;007;4\n"
    )

    def run(command):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code, "".join(capsys.readouterr())

    assert run("build plan.toml old.csv -o x.csv --save fitted.json --missing -9")[0] == 0
    return run


@pytest.mark.parametrize("how", ["", "--stream", "--in-memory"])
def test_apply_reads_as_the_plan_was_built(run, how):
    code, said = run(f"apply fitted.json new.csv --history old.csv -o out.parquet {how}")
    assert (code, said[:25]) == (0, "Wrote out.parquet: 3 rows")
    assert pl.read_parquet("out.parquet").drop("day").rows() == [
        ("007", None, 1.5),
        ("007", 2.5, None),
        ("007", 4, 2.5),
    ]


def test_apply_asks_for_history_in_its_own_words(run):
    code, said = run("apply fitted.json new.csv -o out.parquet")
    assert code == 1
    assert "'sales' over 1d. Pass them as --history, or --no-history" in said
    assert run("apply fitted.json new.csv -o out.parquet --no-history")[0] == 0
    assert pl.read_parquet("out.parquet")["sales_lag_1d"].to_list() == [None, None, 2.5]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("apply plan.toml new.csv -o out.csv", "plan.toml is not a saved plan"),
        ("apply gone.json new.csv -o out.csv", "Cannot read gone.json"),
        ("apply fitted.json new.csv -o new.csv", "would be overwritten"),
        ("apply fitted.json new.csv -o out.csv --stream --max-overlap 0", "needs the whole table"),
    ],
)
def test_mistakes_are_named(run, command, message):
    code, said = run(command)
    assert code
    assert message in said


@pytest.mark.parametrize("how", ["--stream", "--in-memory"])
def test_the_data_and_its_history_are_read_alike(run, how, tmp_path):
    """The plan knows only that ids are text, and just the history shows the day to come first."""
    table = pl.DataFrame({"day": [dt.date(2024, 1, 1)], "shop": "a", "x": 1})
    ht.Plan([ht.Lag("x", "1d")], time="day", by="shop").fit(table).save("python.json")
    (tmp_path / "old.csv").write_text("day,shop,x\n31/01/2024,007,1\n31/01/2024,7,2\n")
    (tmp_path / "new.csv").write_text("day,shop,x\n01/02/2024,7,3\n")
    assert run(f"apply python.json new.csv --history old.csv -o out.parquet {how}")[0] == 0
    assert pl.read_parquet("out.parquet").rows() == [(dt.date(2024, 2, 1), "7", 2)]
