"""The service's OpenAPI document, made from its plan."""

from typing import Any

from hitherto import __version__
from hitherto.columns.fields import Field, Kind
from hitherto.plan import Plan
from hitherto.run.live.grouping import groupings_for
from hitherto.run.live.row_reader import LiveTable
from hitherto.run.service.calls import MOST_BYTES, MOST_ROWS

Schema = dict[str, Any]

_SUMMARIES = {
    "features": "Gives a row's features, and changes nothing.",
    "observe": "Adds a row to the history. Once answered, it survives a crash.",
    "update": "Fills in or corrects values of a row that was observed.",
}
_ERRORS = {
    "400": "The body is not JSON, or the query has an unknown parameter.",
    "401": "The bearer token is absent or wrong.",
    "403": "The request comes from a web page, or names another host.",
    "404": "The plan has no such source.",
    "409": "The row is too late to be used, or there is no row to update.",
    "413": f"The body is over {MOST_BYTES:,} bytes or {MOST_ROWS:,} rows.",
    "415": "The Content-Type is not application/json.",
    "422": "A row lacks a field, or holds a value that the plan cannot take.",
    "503": "The store cannot be used, as when the disk is full.",
}
_TYPES = {Kind.REAL: "number", Kind.INTEGER: "integer", Kind.FLAG: "integer"}


def openapi(plan: Plan, has_token: bool) -> Schema:
    graph = plan._fitted.graph
    groupings = groupings_for(graph)
    sources = list(dict.fromkeys(each.source for each in groupings if each.source))
    tables = [LiveTable(graph, name, groupings) for name in (None, *sources)]
    outputs = zip(graph.fields, descriptions(plan), strict=True)
    features = {field.name: _type(field) | {"description": text} for field, text in outputs}
    done = {"type": "object", "properties": {"rows": {"type": "integer"}}}
    paths = {
        "/features": _post("features", tables[:1], _one_or_many([_ref("Features")])),
        "/observe": _post("observe", tables, done),
        "/update": _post("update", tables, done),
        "/health": {
            "get": {
                "operationId": "health",
                "summary": "Says whether the service can use its store.",
                "security": [],
                "responses": {"200": {"description": "It can."}, "503": _error("It cannot.")},
            }
        },
    }
    schemas = {
        "Features": {"type": "object", "properties": features},
        "Error": {"type": "object", "properties": {"error": {"type": "string"}}},
    }
    document: Schema = {
        "openapi": "3.1.0",
        "info": {"title": "Hitherto features", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas},
    }
    if has_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return document


def descriptions(plan: Plan) -> list[str]:
    """What each feature is."""
    return plan.describe()["meaning"].to_list()


def _post(call: str, tables: list[LiveTable], answer: Schema) -> Schema:
    rows = _one_or_many([_row(table, call) for table in tables])
    responses = {status: _error(text) for status, text in _ERRORS.items()}
    operation: Schema = {
        "operationId": call,
        "summary": _SUMMARIES[call],
        "requestBody": {"required": True, "content": _json(rows)},
        "responses": {"200": {"description": "Done.", "content": _json(answer)}, **responses},
    }
    if names := [table.source for table in tables[1:]]:
        about = "The source that the rows belong to; without it, the plan's own table."
        schema = {"type": "string", "enum": names}
        operation["parameters"] = [
            {"name": "source", "in": "query", "description": about, "schema": schema}
        ]
    return {"post": operation}


def _row(table: LiveTable, call: str) -> Schema:
    fields, properties = table.graph.schema.columns, dict[str, Schema]()
    for name in table.time_names:
        assert table.time is not None
        is_dated = table.grid.is_dated and table.time.kind is Kind.TIME
        whole = _type(table.time) | {"type": ["string"]} if is_dated else {"type": ["number"]}
        properties[name] = whole if len(table.time_names) == 1 else {"type": ["number", "string"]}
    for name in table.given:
        found = _type(fields[name])
        if fields[name].kind is Kind.FLAG:
            found["type"].insert(0, "boolean")
        properties.setdefault(name, found)
    return {
        "title": "row" if table.source is None else f"row of {table.source}",
        "type": "object",
        "properties": {table.bare(name): found for name, found in properties.items()},
        "required": list(map(table.bare, table.required(call))),
    }


def _type(field: Field) -> Schema:
    found: Schema = {"type": [_TYPES.get(field.kind, "string"), "null"]}
    if field.kind is Kind.TIME:
        zone = "with an offset" if field.zone else "with no offset"
        found["description"] = "An ISO 8601 date" if field.is_date else f"An ISO 8601 time, {zone}"
    return found


def _one_or_many(rows: list[Schema]) -> Schema:
    lists = ({"type": "array", "items": row, "maxItems": MOST_ROWS} for row in rows)
    return {"anyOf": [*rows, *lists]}


def _error(text: str) -> Schema:
    return {"description": text, "content": _json(_ref("Error"))}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
