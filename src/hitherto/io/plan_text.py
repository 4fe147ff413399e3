"""Reads a step from its source text. The text is parsed, never run."""

import ast
import importlib
import pkgutil
import re
import warnings
from functools import cache
from typing import Any

import hitherto.steps
from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.graph.conditions import HOW_TO_JOIN, Comparison, Logic
from hitherto.graph.expressions import Arithmetic
from hitherto.graph.selectors import Columns
from hitherto.graph.step import MAX_DEPTH, Step, as_step

MAX_CHARACTERS = 1_000_000

_OPERATORS: dict[type[ast.operator], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
}
_COMPARISONS: dict[type[ast.cmpop], str] = {
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_PYTHON_CALLS = ("range", "list", "date", "datetime", "timedelta")
_CALL = re.compile(r"(?<![\w.])(?:ht\.|hitherto\.)?(\w+)\s*\(")


class _ForbiddenError(Exception):
    """Python that is no step, literal or operator."""


@cache
def _load_built_in_steps() -> None:
    for module in pkgutil.walk_packages(hitherto.steps.__path__, "hitherto.steps."):
        importlib.import_module(module.name)


def _callable_classes() -> dict[str, type[Step]]:
    """What text may call: the public steps and `Columns`, and any that users have defined."""
    _load_built_in_steps()
    public = set(dir(hitherto))
    return {
        name: step
        for name, step in Step.classes.items()
        if name.removeprefix("ht.") in public or not step.__module__.startswith("hitherto.")
    }


def step_classes() -> dict[str, type[Step]]:
    """The steps that compute something, by the bare names that text gives them."""
    found = _callable_classes().items()
    return {name: step for name, step in found if "." not in name and step is not Columns}


def parse_feature(text: str) -> Step | str:
    """A step, or a column's name: any text that calls no step, such as `CO(GT)`, is one.

    >>> parse_feature("Col('price') / 2"), parse_feature("CO(GT)")
    (Col('price') / 2, 'CO(GT)')
    """
    names = set(_CALL.findall(text[:MAX_CHARACTERS]))
    # With quotes in it, a call of an unknown name is a mistyped step rather than a column.
    is_step = names and (names & _callable_classes().keys() or re.search("['\"]", text))
    return parse_step(text) if is_step else text


def parse_step(text: str) -> Step:
    """The step whose `repr` is this text: step names, literals and operators only."""
    if len(text) > MAX_CHARACTERS:
        raise PlanError(f"A step's text may be at most {MAX_CHARACTERS:,} characters long.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python's advice on escapes and the like.
            tree = ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = (
            error.msg if isinstance(error, SyntaxError) else "it is malformed or nests too deep"
        )
        raise PlanError(
            f"Cannot read the step {shorten(text)!r}: {reason}. Write it as in Lag('sales', '7d')."
        ) from None
    try:
        step = _value(tree, 0)
    except _ForbiddenError:
        raise PlanError(
            "A step's text may hold only steps, literals, abs and + - * / ** > >= < <= == != "
            f"& | ~, which {shorten(text, 120)} does not."
        ) from None
    if not isinstance(step, Step):
        raise PlanError(f"{shorten(text)!r} is not a step. Write one as in Lag('sales', '7d').")
    return step


def _value(node: ast.expr, depth: int) -> Any:
    if (depth := depth + 1) > 2 * MAX_DEPTH:
        raise PlanError(f"Steps nest at most {MAX_DEPTH} deep. Split the feature up.")
    match node:
        case ast.Constant(None | bool() | int() | float() | str() as value):
            return value
        case ast.List(items):
            return [_value(item, depth) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item, depth) for item in items)
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return {
                _value(k, depth): _value(v, depth) for k, v in zip(keys, values, strict=True) if k
            }
        case ast.UnaryOp(ast.USub(), operand):
            if isinstance(inner := _value(operand, depth), int | float | Step):
                return -inner
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return Arithmetic(_value(left, depth), _OPERATORS[type(operator)], _value(right, depth))
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as operator, right):
            sign = "&" if isinstance(operator, ast.BitAnd) else "|"
            return Logic(_value(left, depth), sign, _value(right, depth))
        case ast.UnaryOp(ast.Invert(), operand):
            return ~as_step(_value(operand, depth))
        case ast.Compare(left, [test], [right]) if type(test) in _COMPARISONS:
            return _compared(_value(left, depth), _COMPARISONS[type(test)], _value(right, depth))
        case ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Compare(ops=[_, _, *_]):
            raise PlanError(
                f"A step's text cannot hold and, or, not, or a chain of comparisons. {HOW_TO_JOIN}"
            )
        case ast.Call(ast.Name("abs"), [operand], []):
            return abs(as_step(_value(operand, depth)))
        case ast.Call(
            (ast.Name(name) | ast.Attribute(ast.Name("ht" | "hitherto"), name)) as called,
            args,
            named,
        ):
            if name in _PYTHON_CALLS:
                raise PlanError(
                    f"A step's text cannot call {name}. Write the values out, "
                    "as in [1, 2, 3], '2024-03-01' or '7d'."
                )
            classes = _callable_classes()
            built_in = classes.get(f"ht.{name}") if isinstance(called, ast.Attribute) else None
            if (step := built_in or classes.get(name)) is None:
                names = (each for each in classes if "." not in each)
                raise PlanError(
                    f"There is no step {shorten(name)!r}. {did_you_mean(name, names)} "
                    "A step of your own must be defined before its plan is read."
                )
            if all(keyword.arg for keyword in named):
                options = {str(keyword.arg): _value(keyword.value, depth) for keyword in named}
                return step(*(_value(arg, depth) for arg in args), **options)
        case ast.Name(name):
            literals = {"true": "True", "false": "False", "null": "None"}
            remedy = literals.get(name, f"a column's name in quotes: {shorten(name)!r}")
            raise PlanError(f"{shorten(name)} means nothing in a step. Write {remedy}.")
    raise _ForbiddenError


def _compared(left: Any, sign: str, right: Any) -> Step:
    if isinstance(left, Step):
        return Comparison(left, sign, right)
    if isinstance(right, Step):
        return Comparison(right, sign.translate(str.maketrans("<>", "><")), left)
    raise PlanError(
        f"{shorten(repr(left))} {sign} {shorten(repr(right))} compares two values. "
        "Wrap a column's name in Col, as in Col('price') > 5."
    )
