import html
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor

import hitherto as ht
from hitherto.analysis.report.cautions import cautions
from hitherto.analysis.report.view import View
from hitherto.cli import main
from tests.analysis import reports
from tests.analysis.churn import churn_plan, shop
from tests.analysis.reports import ODD, several_tables


@pytest.fixture(scope="module")
def hours():
    return reports.hours()


@pytest.fixture(scope="module")
def result(hours):
    return ht.evaluate(reports.full_plan("y"), hours)


def caption(figure):
    return html.unescape(figure.layout.title.subtitle.text)


def test_a_season_gives_its_amplitude_and_peak(result):
    figure = result.plot("season 1d")
    assert max(figure.data[1].y) == pytest.approx(10, abs=0.3)
    assert abs(figure.data[2].x[0] - datetime(1970, 1, 1, 15)) < timedelta(minutes=10)
    assert f"peak at {figure.data[2].x[0]:%H:%M}" in caption(figure)


def test_a_circle_is_labelled_clockwise_from_the_top(result):
    dots, names = result.plot("circle hour").data
    assert list(names.text) == list(map(str, range(24)))
    assert (dots.x[6], dots.y[0], dots.y[12]) == pytest.approx((1, 1, -1))


def test_a_profile_steps_by_the_coefficients(hours):
    hours = hours.with_columns(pl.col(ODD).replace(ODD, "odd"))
    features = [ht.OneHot(ht.Calendar("hour"), ODD, drop_first=True)]
    seen, model = (
        ht.evaluate(ht.Plan(features, "at", target="y"), hours).plot(f"profile {ODD}").data
    )
    assert model.y[1] - model.y[2] == pytest.approx(4, abs=0.1)
    means = hours[:384].group_by(ODD).agg(pl.mean("y")).sort(ODD)["y"]
    assert list(seen.y) == pytest.approx(means.to_list())


def test_months_are_drawn_in_their_own_order():
    frame = pl.DataFrame({"month": ["Mar", "Jan", "Apr", "Feb"] * 50, "y": [3, 1, 4, 2] * 50})
    figure = ht.evaluate(ht.Plan([ht.OneHot("month")], target="y"), frame).plot("profile month")
    assert figure.layout.xaxis.ticktext == ("Jan", "Feb", "Mar", "Apr")
    assert list(figure.data[0].y) == [1, 2, 3, 4]
    assert figure.data[1].y[1:-1] == pytest.approx([1, 2, 3, 4], abs=0.1)


def test_steps_over_the_same_windows_share_a_spectrogram(hours):
    features = [ht.Spectrum("tone", 8, give) for give in ("peak", "entropy")]
    plots = ht.evaluate(ht.Plan(features, "at", target="y"), hours).plots
    assert [name for name in plots if "spectrogram" in name] == ["spectrogram tone"]


def test_a_spectrum_over_clock_time_is_drawn_and_one_over_all_is_not(hours):
    features = [ht.Spectrum("tone", over, "peak") for over in ("8h", "all")]
    found = ht.evaluate(ht.Plan(features, "at", target="y"), hours)
    assert [name for name in found.plots if "spectrogram" in name] == ["spectrogram tone"]
    assert len(found.plot("spectrogram tone").data[0].y) == 4


def test_a_number_in_a_one_hot_is_drawn_by_its_levels():
    frame = pl.DataFrame({"shop": [*range(10)] * 20, "x": range(200), "y": range(200)})
    plan = ht.Plan([ht.Interact("x", ht.OneHot("shop"))], target="y")
    figure = ht.evaluate(plan, frame).plot("profile x x shop")
    assert figure.layout.xaxis.ticktext == tuple(map(str, range(10)))
    assert len(figure.data) == 4


def test_a_spectrogram_shows_the_tone(result):
    cells = result.plot("spectrogram tone").data[0]
    assert {cells.y[row] for row in cells.z.argmax(axis=0)} == {25}


def test_the_timeline_puts_windows_behind_the_horizon(result):
    figure = result.plot("timeline")
    reads = dict(zip(figure.layout.yaxis.ticktext, figure.layout.yaxis2.ticktext, strict=True))
    assert reads["tone 1 day earlier"] == "1d"
    assert reads["mean of tone over the 2 days ending 6 h earlier"] == "6h to 2d6h"


def test_missing_shares(result):
    figure = result.plot("missing")
    assert (figure.layout.yaxis.ticktext[0], figure.data[0].x[0]) == ("gappy", 0.25)


def test_every_plot_is_a_figure(result):
    for shown, empty in ((result, ["terms note"]), (reports.ten_classes(), ["missing"])):
        assert [name for name in shown.plots if not shown.plot(name).data] == empty


def test_a_plot_computes_no_gains_and_a_wrong_name_is_refused(hours):
    plan = ht.Plan([ht.OneHot(ODD), "tone"], target="y")
    result = ht.evaluate(plan, hours, model=DecisionTreeRegressor())
    assert len(result.plot("errors").data[0].x) == 96
    assert "gains" not in vars(result)
    with pytest.raises(ht.PlanError, match="Did you mean 'gains'"):
        result.plot("gain")


def test_the_page_stays_small(tmp_path):
    random = np.random.default_rng(0)
    long = pl.DataFrame({"t": range(300_000), "x": random.random(300_000)})
    wide = pl.DataFrame(random.random((100, 1200))).with_row_index("t").rename({"column_0": "x"})
    for frame in (long, wide):
        plan = ht.Plan(frame.columns[1:], time="t", target="y")
        ht.evaluate(plan, frame.with_columns(y=pl.col("x") * 2)).to_html(tmp_path / "r.html")
        assert (tmp_path / "r.html").stat().st_size < 5_500_000


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["report", *arguments])
    return stop.value.code, "".join(reversed(capsys.readouterr()))


def test_the_command(hours, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    hours.select("at", "y", week=pl.col("at").dt.week()).write_csv("hours.csv")
    (tmp_path / "plan.toml").write_text(
        'time = "at"\ntarget = "y"\nfeatures = ["Seasonal(\'1d\')"]'
    )
    for options, tested in [
        ("plan.toml hours.csv --test-from 2024-01-20", "24 rows from 2024-01-20"),
        ("plan.toml hours.csv --groups week --test-groups 1", "168 rows of 1 held-out value"),
        ("hours.csv --target y --budget 20", "96 rows from 2024-01-17"),
    ]:
        code, said = run(capsys, *options.split(), "-o", "out.html")
        assert (code, said.splitlines()[-1]) == (0, "Wrote out.html.")
        assert tested in (tmp_path / "out.html").read_text("utf-8")
    assert "on 384 training rows" in said
    assert "features = [" in said
    assert "may flatter" not in said
    folds = "hours.csv --target y --budget 100ms --groups week --splits 3"
    assert "so the scores may flatter" in run(capsys, *folds.split())[1]
    assert "a table and --target" in run(capsys, "hours.csv")[1]
    assert "with .html" in run(capsys, "plan.toml", "hours.csv", "-o", "hours.csv")[1]


def test_the_timeline_and_the_cautions_of_several_tables():
    result = several_tables()
    figure = result.plot("timeline")
    reads = dict(zip(figure.layout.yaxis.ticktext, figure.layout.yaxis2.ticktext, strict=True))
    assert [v for k, v in reads.items() if k.startswith("number of orders")] == [
        "1d to 15d",
        "1d to 91d",
    ]
    assert reads["number of promos over the next 7 days"] == "0 to 7d ahead"
    assert "Lookups are taken as never changing." in dict(cautions(View(result)))


def test_labels_that_are_still_open_are_pointed_out():
    rows, tables = shop()
    result = ht.evaluate(churn_plan(target=ht.Until("orders")), rows, sources=tables)
    share = result.backtest.plan.fit(rows, sources=tables).table(rows)["target"].is_null().mean()
    assert f"{share:.0%} of the rows have no label yet." in dict(cautions(View(result)))
