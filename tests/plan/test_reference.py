"""Scores and values on real data, as measured independently with pandas and scikit-learn."""

from datetime import date

import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

import hitherto as ht
from hitherto.cli import main

KNOWN = ["yr", "holiday", "workingday", "temp", "hum", "windspeed", "weathersit"]
BASE = [*KNOWN[:-1], ht.OneHot(ht.Calendar("weekday"), "weathersit")]
CLOCK = ht.Calendar("hour", "month")
RUSH = ht.Interact(ht.Calendar("hour"), "workingday")
RECENT = [ht.Lag("cnt", ["24h", "48h", "168h"]), ht.Rolling("cnt", "mean", ["24h", "168h"])]
BIKE_ROLES = {"time": ["dteday", "hr"], "target": "cnt", "horizon": "24h", "known": KNOWN}
STORE_ROLES = {"time": "date", "by": "store_nbr", "target": "transactions", "horizon": "1d"}
STORE_HISTORY = [
    ht.Lag("transactions", ["1d", "7d", "14d"]),
    ht.Rolling("transactions", "mean", ["7d", "28d"]),
    ht.Rolling("transactions", "std", "7d"),
]


def scores(plan, table, is_training):
    train, test = table.filter(is_training), table.filter(~is_training)
    model = make_pipeline(plan, Ridge()).fit(train, train[plan.target])
    actual, predicted = test[plan.target], model.predict(test)
    error, r2 = mean_absolute_error(actual, predicted), r2_score(actual, predicted)
    return len(plan.get_feature_names_out()), round(error, 3), round(r2, 4)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ([], (17, 148.982, 0.1946)),
        ([CLOCK], (19, 144.871, 0.2959)),
        ([ht.Cyclic(CLOCK)], (21, 123.949, 0.4179)),
        ([ht.OneHot(CLOCK)], (53, 102.193, 0.6140)),
        ([ht.OneHot(CLOCK), RUSH], (77, 81.182, 0.7574)),
        ([ht.OneHot(CLOCK), RUSH, ht.Fill(*RECENT)], (82, 58.435, 0.8601)),
    ],
    ids="abcdef",
)
def test_bike_rentals(data, more, expected):
    plan, bikes = ht.Plan([*BASE, *more], **BIKE_ROLES), ht.read(data / "bike_hour.csv")
    assert scores(plan, bikes, pl.col("dteday") < date(2012, 7, 1)) == expected


def test_a_grid_search_over_time(data, flavour):
    bikes = ht.read(data / "bike_hour.csv")
    best = [*BASE, ht.OneHot(CLOCK), RUSH, ht.Fill(*RECENT)]
    grid = {"plan__features": [BASE, best], "ridge__alpha": [1, 1e6]}
    model = make_pipeline(ht.Plan(BASE, **BIKE_ROLES), Ridge())
    search = GridSearchCV(model, grid, cv=TimeSeriesSplit(3), error_score="raise")
    search.fit(flavour(bikes), bikes["cnt"].to_numpy())
    assert search.best_params_ == {"plan__features": best, "ridge__alpha": 1}


@pytest.mark.filterwarnings("ignore:.*52")  # Store 52 opens in the test period.
@pytest.mark.parametrize(
    ("package", "recent", "expected"),
    [
        (False, False, (73, 201.557, 0.9054)),
        (False, True, (79, 131.116, 0.9499)),
        (True, False, (73, 200.091, 0.9052)),
        (True, True, (79, 131.305, 0.9490)),
    ],
)
def test_store_transactions(data, package, recent, expected):
    days_off = ht.read(data / "favorita/holidays_events.csv").filter(
        pl.col("type").is_in(["Holiday", "Transfer", "Additional", "Bridge"]),
        locale="National",
        transferred=False,
    )
    features = [
        ht.OneHot("store_nbr", ht.Calendar("weekday", "month")),
        ht.Holidays("EC") if package else ht.Events({"holiday": days_off["date"]}),
        *([ht.Fill(*STORE_HISTORY)] if recent else []),
    ]
    stores = ht.read(data / "favorita/transactions.csv")
    plan = ht.Plan(features, **STORE_ROLES)
    assert scores(plan, stores, pl.col("date") < date(2017, 1, 1)) == expected


def build(folder, source, roles, steps):
    """Run the command line on a file with its rows shuffled."""
    header, *lines = source.read_text().splitlines()
    (folder / "in.csv").write_text("\n".join([header, *pl.Series(lines).shuffle(0)]))
    settings = {**roles, "features": list(map(repr, steps))}
    (folder / "plan.toml").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    with pytest.raises(SystemExit, match="0"):
        main(["build", f"{folder}/plan.toml", f"{folder}/in.csv", "-o", f"{folder}/out.parquet"])
    return pl.read_parquet(folder / "out.parquet")


def test_bike_values_from_the_command_line(data, tmp_path):
    built = build(tmp_path, data / "bike_hour.csv", BIKE_ROLES, RECENT)
    assert built.null_count().row(0)[3:] == (160, 199, 304, 37, 24)
    july, october = (built.filter(dteday=date(2012, *day), hr=8) for day in [(7, 1), (10, 31)])
    assert july.row(0)[3:] == pytest.approx((194, 624, 141, 192.75, 286.4107), abs=1e-4)
    assert october.row(0)[3:] == pytest.approx((None, None, 801, None, 299.4559), abs=1e-4)


def test_store_values_from_the_command_line(data, tmp_path):
    built = build(tmp_path, data / "favorita/transactions.csv", STORE_ROLES, STORE_HISTORY)
    assert built.null_count().row(0)[3:] == (504, 745, 1362, 60, 59, 120)
    found = built.filter(date=date(2017, 1, 3), store_nbr=1).row(0)[3:]
    assert found == pytest.approx((516, 1845, 2221, 1595.5, 1736.8846, 562.5374), abs=1e-4)
