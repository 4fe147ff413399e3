from pathlib import Path

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import hitherto as ht
from hitherto.cli.forecast import forecast
from hitherto.forecasting.load import load
from hitherto.run.load import load_plan_or_live
from tests.forecasting.panels import shops, split

PAST, NEXT = split(shops(days=67).with_columns(pl.col("shop").str.replace("s", "00")), 60)
PLAN = """time = "day"
by = "shop"
target = "sales"
response = "Col('sales') / Rolling('sales', 'mean', '7d')"
features = ["Last('promos.promo')", "Calendar('weekday')"]

[sources.promos]
time = "day"
known = true
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAST.write_csv("sales.csv")
    NEXT.select("shop", "day", "promo").write_csv("next.csv")
    app = typer.Typer()
    app.command()(forecast)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def written():
    return pl.read_csv("out.csv", try_parse_dates=True, schema_overrides={"shop": pl.String})


def test_a_forecast_with_its_report(run):
    said = run(
        "sales.csv --target sales --by shop --ahead 7d --known promo --future next.csv "
        "--quantiles 0.1,0.9 -o out.csv --report out.html --origins 1 --show 002 --save f.json"
    )
    assert "Wrote out.csv: 21 rows of 6 columns" in said.output
    assert written().select("shop", "day").equals(NEXT.select("shop", "day"))
    assert (written()["forecast"] / NEXT["sales"] - 1).abs().mean() < 0.1
    assert load("f.json").predict(NEXT, [0.1, 0.9]).equals(written())
    page = Path("out.html").read_text("utf-8")
    assert "Forecasting sales, 1w ahead" in page
    assert page.index('"label": "002"') < page.index('"label": "001"')


def test_a_plan_file_with_a_source(run):
    Path("plan.toml").write_text(PLAN)
    pl.concat([PAST, NEXT]).select("shop", "day", "promo").write_csv("promos.csv")
    run("sales.csv --plan plan.toml --source promos=promos.csv --ahead 7 -o out.csv")
    assert (written()["forecast"] / NEXT["sales"] - 1).abs().mean() < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ahead 7d -o out.csv", r"in --by\. .* hitherto resample DATA --time day .* day's end"),
        ("--by promo --ahead 7d -o out.csv", "--how sum --by 'promo', with"),
        ("--by shop --ahead 28d -o out.csv --report r.html", "before the first row"),
        ("--by shop --ahead 7 -o out.csv --report r.html --show zz", "no entity 'zz'"),
        ("--by shop --ahead 7 --future next.csv -o out.csv", "Name its columns in --known"),
        ("--by shop --ahead 36h -o out.csv", "The nearest that is: --ahead 2d"),
        ("--by shop --ahead 7 --known promo -o out.csv", "as --future"),
        ("--by shop --ahead 7 -o sales.csv", "sales.csv"),
    ],
)
def test_errors_name_the_options(run, options, message):
    with pytest.raises(ht.HithertoError, match=message):
        run(f"sales.csv --target sales {options}")
    assert not Path("out.csv").exists()
    assert len(pl.read_csv("sales.csv")) == len(PAST)


def test_a_source_needs_a_plan_file(run):
    said = run("sales.csv --target sales --ahead 7 -o out.csv --source next=next.csv")
    assert said.exit_code == 2
    assert "only a plan file" in said.output


def test_commands_that_take_a_plan_say_that_a_file_holds_a_forecaster():
    with pytest.raises(ht.FileError, match="holds a Forecaster, not a plan"):
        load_plan_or_live(Path(__file__).parent / "fixtures" / "2.json")
