"""A fitted forecaster as a document: its plan, its default model and its rows."""

from os import PathLike
from typing import Any

import numpy as np

from hitherto.engine.fitted import Fitted
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.errors import PlanError
from hitherto.forecasting.bands import SHARES
from hitherto.forecasting.default_model import DefaultModel
from hitherto.forecasting.fitted import FittedForecaster
from hitherto.forecasting.frames import Flavour
from hitherto.forecasting.panel import Panel
from hitherto.forecasting.reading import MAX_AHEAD, graph_for
from hitherto.forecasting.strategies import Strategy
from hitherto.forecasting.trained import Bands, Trained
from hitherto.graph.graph import Graph
from hitherto.io.saved.document import Document, expect, write_document
from hitherto.io.saved.plans import decode_plan, encode_plan
from hitherto.io.saved.tables import decode_table, encode_table
from hitherto.plan import Plan


def write_forecaster(path: str | PathLike[str], fitted: FittedForecaster) -> None:
    trained, graph, model = fitted.trained, fitted.graph, fitted.trained.model
    if trained.regressor is not None:
        raise PlanError(
            "Only the default model can be saved as data. Keep a forecaster with a model of your "
            "own by pickle or joblib, or leave model= out."
        )
    assert trained.bands is not None
    tables = trained.strategy.sources.tables
    saved = {
        "plan": encode_plan({"output": "numpy", "dtype": trained.dtype}, {}, Fitted(graph)),
        "ahead": trained.strategy.ahead,
        "strategy": "direct" if graph.roles.forecasts else "recursive",
        "season": trained.season,
        "aims_at_mean": trained.aims_at_mean,
        "pandas": fitted.flavour.is_pandas,
        "types": dict(fitted.flavour.types),
        "model": model.to_json() if isinstance(model, DefaultModel) else None,
        "bands": [None if errors is None else errors.tolist() for errors in trained.bands],
        "rows": encode_table(fitted.panel.table, graph),
        "sources": {name: encode_table(table, graph) for name, table in tables.items()},
    }
    write_document(path, {"forecaster": saved})


def decode_forecaster(body: Document) -> tuple[Plan, FittedForecaster]:
    saved, plan = body["forecaster"], Plan([])

    def resolve(arguments: dict[str, Any]) -> Graph:
        return graph_for(saved["strategy"], plan.set_params(**arguments)._resolve())

    graph = decode_plan(saved["plan"], resolve).graph
    ahead, season = expect(saved["ahead"], int), expect(saved["season"], int)
    if not 0 < ahead <= MAX_AHEAD or season < 1 or graph.roles.target is None:
        raise ValueError("it is not a forecaster that fit could have made")
    tables = {name: decode_table(rows, graph, name) for name, rows in saved["sources"].items()}
    strategy = Strategy(SourceTables(graph, graph.schema, tables), ahead)
    trained = Trained(strategy, season=season, aims_at_mean=expect(saved["aims_at_mean"], bool))
    shape = ahead, len(SHARES)
    trained.bands = Bands(*(e and np.array(e, float).reshape(shape) for e in saved["bands"]))
    if saved["model"] is not None:
        trained.model = trained.new_model()
        assert isinstance(trained.model, DefaultModel)
        trained.model.restore(saved["model"])
    panel = Panel.of(Rows(decode_table(saved["rows"], graph)), graph.roles.by, graph.roles.target)
    flavour = Flavour(expect(saved["pandas"], bool), expect(saved["types"], dict))
    return plan, FittedForecaster(trained, panel, flavour).going_on_from(panel)
