import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.cli import main
from hitherto.io.plan_file import parse_plan_file
from hitherto.io.plan_writing import format_plan_file

PLAN = """
time = "date"
by = "customer"
target = "Col(Ahead('orders', 'count', '5d') == 0, name='churned')"
features = [
    "Rolling('orders.amount', 'sum', '30d', name='spent')",
    "Rolling('orders', 'count', '30d', where=Col('products.kind') == '07', name='food')",
    "Last('orders.gap', name='gap')",
    "Columns('customers.*')",
]

[sources.orders]
time = "placed"
on = { customer = "buyer" }
id = "order"
columns = { gap = "Since()" }

[sources.orders.read]
date_format = "%d/%m/%Y"

[sources.products]
on = "product"
of = "orders"

[sources.customers]
"""
CUTOFFS = '[cutoffs]\nsource = "orders"\nevery = "4d"\nstart = 2024-01-04\nend = 2024-01-08\n'
FILES = {
    "orders.csv": "order,buyer,placed,product,amount\n1,10,01/01/2024,1,10\n2,10,05/01/2024,2,20\n"
    "3,10,10/01/2024,1,30\n4,20,02/01/2024,2,99\n",
    "products.csv": "product,kind\n1,07\n2,7\n",
    "customers.csv": "customer,age\n010,1\n10,30\n20,41\n",
    "rows.csv": "customer,date\n10,2024-01-04\n10,2024-01-08\n20,2024-01-04\n20,2024-01-08\n",
    "plan.toml": PLAN,
    "cutoffs.toml": PLAN + CUTOFFS,
}
SOURCES = [f"--source={name}={name}.csv" for name in ("orders", "products", "customers")]
EXPECTED = [
    ("10", date(2024, 1, 4), 0, 10, 1, None, 30),
    ("10", date(2024, 1, 8), None, 30, 1, 4, 30),
    ("20", date(2024, 1, 4), 1, 99, 0, None, 41),
    ("20", date(2024, 1, 8), None, 99, 0, None, 41),
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(list(arguments))
        output = capsys.readouterr()
        assert exit.value.code == status, output.err
        return output.err if status else output.out

    return run


def written(path="out.parquet"):
    return pl.read_parquet(path).select("customer", pl.exclude("customer")).rows()


@pytest.mark.parametrize("files", [["plan.toml", "rows.csv"], ["cutoffs.toml"]])
def test_build_goes_from_raw_tables_to_a_labelled_one(run, files):
    run("build", *files, *SOURCES, "-o", "out.parquet")
    assert written() == EXPECTED


def test_cutoffs_are_made_from_the_data_file(run, tmp_path):
    table = CUTOFFS.replace('source = "orders"', 'time = "placed"\nby = "buyer"')
    (tmp_path / "plan.toml").write_text(PLAN + table)
    run("build", "plan.toml", "orders.csv", "--date-format=%d/%m/%Y", *SOURCES, "-o", "out.parquet")
    assert written() == EXPECTED


@pytest.mark.parametrize("how", ["--in-memory", "--stream"])
def test_apply_reads_a_source_as_build_did(run, tmp_path, how):
    run("build", "cutoffs.toml", *SOURCES, "-o", "train.csv", "--save", "fitted.json")
    assert "%d/%m/%Y" in json.dumps(json.loads((tmp_path / "fitted.json").read_text()))
    (tmp_path / "customers.csv").write_text("customer,age\n10,30\n20,41\n")
    run("apply", "fitted.json", "rows.csv", *SOURCES, how, "-o", "out.parquet")
    assert written() == EXPECTED
    error = run("apply", "fitted.json", "rows.csv", *SOURCES[1:], how, "-o", "x.csv", status=1)
    assert "Add --source orders=FILE." in error


def test_a_refusal_says_where_a_sources_options_go(run, tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN.replace('date_format = "%d/%m/%Y"', ""))
    command = ["build", "plan.toml", "rows.csv", "-o", "out.parquet", *SOURCES[1:]]
    error = run(*command, SOURCES[0], status=1)
    assert "The source 'orders'" in error
    assert "--source 'orders=orders.csv --OPTION VALUE'" in error
    run(*command, "--source", "orders=orders.csv --date-format %d/%m/%Y")
    assert written() == EXPECTED


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["plan.toml", "rows.csv", "--source", "orders.csv"], 2, "NAME=FILE"),
        (["plan.toml", "rows.csv", *SOURCES, SOURCES[0]], 2, "given twice"),
        (["plan.toml", "rows.csv", "--source", "orders=orders.csv --dates x"], 2, "--dates"),
        (["plan.toml", "rows.csv", "--source", "order=orders.csv"], 1, "Did you mean 'orders'"),
        (["plan.toml", *SOURCES], 2, "give a table"),
        (["cutoffs.toml", "rows.csv", *SOURCES], 2, "no DATA"),
        (["cutoffs.toml", *SOURCES, "--save", "orders.csv"], 1, "also the input"),
    ],
)
def test_mistakes_are_named(run, arguments, status, message):
    assert message in run("build", *arguments, "-o", "out.csv", status=status)


def test_events_are_told_apart_by_columns_that_no_step_reads(run, tmp_path):
    plan = "time = \"t\"\nfreq = \"none\"\nfeatures = [\"Rolling('x', 'sum', 'all')\"]"
    (tmp_path / "plan.toml").write_text(plan)
    (tmp_path / "old.csv").write_text("t,order,x\n1,a,3\n2,b,7\n3,c,5\n")
    for order, total in [("d", 21), ("c", 16)]:
        (tmp_path / "new.csv").write_text(f"t,order,x\n3,{order},5\n4,e,1\n")
        run("build", "plan.toml", "new.csv", "--history", "old.csv", "-o", "out.parquet")
        assert pl.read_parquet("out.parquet")[-1, -1] == total


def test_paths_in_python_are_read_as_the_plan_expects(run, tmp_path):
    (tmp_path / "log.csv").write_text("user,at,x\n1,13.01.2024,5\n2,02.01.2024,7\n")
    rows = pl.DataFrame({"user": ["1", "01"], "day": date(2024, 1, 20)})
    plan = ht.Plan([ht.Since("log")], "day", "user", sources={"log": ht.Source("at")})
    assert plan.fit_transform(rows, sources={"log": "log.csv"}).rows() == [(7,), (None,)]
    plan.save("fitted.json")
    (tmp_path / "log.csv").write_text("user,at,x\n01,02.01.2024,7\n")
    found = ht.load("fitted.json").transform(rows, sources={"log": "log.csv"})
    assert found.rows() == [(None,), (18,)]


def test_a_plan_file_is_written_back_whole():
    more = 'id = "row"\nknown = ["Columns(\'p*\')", "CO(GT)"]\ndelay = { rul = "never" }\n'
    more += "response = \"Log('churned')\"\n"
    first = parse_plan_file((more + PLAN + CUTOFFS).encode())
    text = format_plan_file(first.arguments, {}, "", first.source_reading, first.cutoffs)
    second = parse_plan_file(text.encode())
    assert repr(sorted(second.arguments.items())) == repr(sorted(first.arguments.items()))
    assert second.arguments["known"][0].key == ht.Columns("p*").key
    assert second.source_reading == {"orders": {"date_format": "%d/%m/%Y"}}
    assert second.cutoffs == first.cutoffs
    assert second.cutoffs["start"] == date(2024, 1, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sources.a]\ntim = "t"', r"\[sources.a\] has no key 'tim'. Did you mean 'time'"),
        ("[sources.a]\nmissing = 0", r"under a line that says \[sources.a.read\]"),
        ('[sources.a]\nhorizon = "1d"', "Move it above"),
        ('[sources.a]\nknown = "yes"', "Write known = true"),
        ('[sources.a]\ndelay = "1h"', r"\[sources.a\]: A source with no time"),
        ('[cutoffs]\nactive = "9d"', "Write every ="),
        ('[cutoffs]\nevery = "9d"\nsource = "a"', r"no \[sources.a\]"),
    ],
)
def test_a_mistyped_table_is_refused(text, message):
    with pytest.raises(ht.PlanError, match=message):
        parse_plan_file(f'features = ["x"]\n{text}'.encode())


def test_suggest_and_report_go_from_raw_tables(run, tmp_path):
    rng = np.random.default_rng(0)
    days = pl.Series(np.datetime64("2024-01-01") + rng.integers(0, 200, 1500))
    buyers = [f"{n:03}" for n in rng.geometric(0.05, 1500)]
    orders = pl.DataFrame({"customer": buyers, "placed": days, "amount": rng.integers(1, 9, 1500)})
    orders.write_csv("orders.csv", date_format="%d/%m/%Y")
    plan = ht.Plan(
        [ht.Rolling("orders", "count", "30d", name="n")],
        time="placed",
        by="customer",
        target=ht.Ahead("orders", "count", "14d", name="next"),
        sources={"orders": ht.Source("placed")},
    )
    cutoffs = {"source": "orders", "every": "14d"}
    (tmp_path / "plan.toml").write_text(format_plan_file(plan.get_params(), cutoffs=cutoffs))
    assert "Wrote report.html" in run("report", "plan.toml", SOURCES[0])

    run("build", "plan.toml", SOURCES[0], "-o", "table.parquet")
    pl.read_parquet("table.parquet").drop("n").drop_nulls().write_csv("rows.csv")
    roles = ["--target", "next", "--by", "customer", "--time", "placed", "--delay", "14d"]
    run("suggest", "rows.csv", *roles, SOURCES[0], "--budget", "20s", "-o", "found.toml")
    found = parse_plan_file((tmp_path / "found.toml").read_bytes())
    assert found.arguments["delay"] == {"next": "14d"}
    assert found.arguments["sources"]["orders"].time == "placed"
    assert found.source_reading["orders"]["date_format"] == {"placed": "%d/%m/%Y"}
    run("build", "found.toml", "rows.csv", SOURCES[0], "-o", "out.parquet")
    assert any("orders" in name for name in pl.read_parquet_schema("out.parquet"))

    label = ["--target", "Ahead('orders', 'count', '14d')", *roles[2:6], "--ignore", "next"]
    assert "[sources.orders]" in run("report", "rows.csv", *label, SOURCES[0], "--budget", "1s")


def test_a_warning_names_the_option(run, tmp_path, capsys):
    (tmp_path / "rows.csv").write_text("customer,date\n10,2025-01-04\n")
    with pytest.raises(SystemExit):
        main(["build", "plan.toml", "rows.csv", *SOURCES, "-o", "out.csv"])
    assert "Pass any later rows with --source." in capsys.readouterr().err
