"""What row-wise steps of numbers, categories and text give, in the order of their columns."""

from collections.abc import Callable
from itertools import product
from typing import Any

from hitherto.columns.fields import Field
from hitherto.graph.binding import Context, State
from hitherto.graph.expressions import Arithmetic
from hitherto.graph.step import Step, as_step
from hitherto.io.meaning.phrases import Described, Phrases, Runs, Terms, Words, in_pairs, summary_of
from hitherto.io.meaning.spans import length
from hitherto.steps.levels import level_labels

_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "/", "**": "to the power", "&": "and", "|": "or"}
_SIGNS |= {">": "is over", ">=": "is at least", "<": "is under", "<=": "is at most"}
_SIGNS |= {"==": "is", "!=": "is not"}


def _each(form: str) -> Callable[[Described], Phrases]:
    return lambda of: Phrases(form.format, of.x)


def _value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "missing" if value is None else str(value).lower() if type(value) is bool else str(value)


def _operands(of: Described, *operands: object) -> list[Words]:
    """Those that are columns or steps are the step's inputs, in this order."""
    inputs = iter(of.inputs)
    return [next(inputs) if isinstance(x, str | Step) else [_value(x)] for x in operands]


def _arithmetic(of: Described) -> Phrases:
    leaves = dict(zip(of.step.inputs, of.inputs, strict=True))

    def side(operand: Any) -> Words:
        if isinstance(operand, Arithmetic):
            return Phrases("({})".format, whole(operand))
        return leaves[as_step(operand)] if isinstance(operand, str | Step) else [_value(operand)]

    def whole(step: Arithmetic) -> Phrases:
        return in_pairs(
            "{} {} {}".format, side(step.left), [_SIGNS[step.operator]], side(step.right)
        )

    return whole(of.step)


def _two_sided(of: Described) -> Phrases:
    right = of.inputs[1] if of.inputs[1:] else [_value(of.step.right)]
    return in_pairs("{} {} {}".format, of.inputs[0], [_SIGNS[of.step.operator]], right)


def _where(of: Described) -> Phrases:
    sides = _operands(of, of.step.inputs[0], of.step.then, of.step.otherwise)
    return in_pairs("{1} if {0}, else {2}".format, *sides)


def _clip(of: Described) -> Phrases:
    step = of.step
    limits = ["at least {1}"] * (step.low is not None) + ["at most {2}"] * (step.high is not None)
    form = f"{{0}}, kept {' and '.join(limits)}"
    return in_pairs(form.format, *_operands(of, step.inputs[0], step.low, step.high))


def _fill(of: Described) -> Phrases:
    step = of.step
    if isinstance(step.value, Step):
        return in_pairs("{}, or {} if missing".format, *of.inputs)
    fills = [] if step.value is None else [_value(step.value)]
    if step.how == "last":
        fills.insert(
            0, "its last value" + (f" within {length(step.within)}" if step.within else "")
        )
    fill = " or else ".join(fills) or f"its {step.how}"
    return Phrases("{}, or {} if missing".format, of.x, [fill])


def _log(of: Described) -> Phrases:
    offset = of.step.offset
    form = (
        f"log of ({{}} {'+' if offset > 0 else '−'} {abs(offset):.12g})" if offset else "log of {}"
    )
    return Phrases(form.format, of.x)


def _is_in(of: Described) -> Phrases:
    values = [*map(_value, of.step.values), *["missing"] * of.step.takes_missing]
    return Phrases("{} is {}".format, of.x, ["one of " * (len(values) > 1) + summary_of(values)])


def _ordinal(of: Described) -> Phrases:
    first, last = (_value(of.step.order[end]) for end in (0, -1))
    return Phrases(lambda x: f"rank of {x}, from {first} to {last}", of.x)


def _levels(x: str, field: Field, state: State, drop_first: bool) -> Phrases:
    levels = level_labels(field, state["levels"])
    levels += ["another level"] * state["other"] + ["missing"] * state["missing"]
    return Phrases(lambda level: f"{x} is {level}", levels[drop_first:], summary=x)


def _one_hot(of: Described) -> Phrases:
    columns = zip(of.x, of.fields, of.node.state, strict=True)
    runs = [_levels(*column, of.step.drop_first) for column in columns]
    return Runs(runs, f"each level of {of.x.summary}")


def _interact(of: Described) -> Phrases:
    context = Context(tuple(child.fields for child in of.node.inputs), (), None, "frame")
    plain, fields = list(of.x), of.fields
    columns: list[Words] = [[x] for x in plain]
    categories = of.step._categories(context).items()
    for (place, (_, drop_first)), state in zip(categories, of.node.state, strict=True):
        levels = _levels(plain[place], fields[place], state, drop_first)
        columns[place] = Phrases("({})".format, levels)
    factors = of.step._places(context)
    runs = [Phrases(_times, *(columns[place] for place in term)) for term in product(*factors)]
    return Runs(runs, _times(*(summary_of([plain[place] for place in own]) for own in factors)))


def _times(*factors: str) -> str:
    return " × ".join(factors)


def _terms(of: Described, form: str) -> Phrases:
    each = "each run of characters" if of.step.pipeline.chars else "each term"
    return Runs(
        [
            Phrases(form.format, [x], Terms(learned["terms"], len(learned["docs"]), each))
            for x, learned in zip(of.x, of.node.state, strict=True)
        ]
    )


def _numbered(form: str, summary: str) -> Callable[[Described], Phrases]:
    def phrases(of: Described) -> Phrases:
        count = len(of.node.fields) // max(len(of.x), 1)
        whole = summary.format(of.x.summary, count)
        return Phrases(form.format, of.x, list(map(str, range(count))), summary=whole)

    return phrases


PHRASERS: dict[str, Callable[[Described], Phrases]] = {
    "AbsoluteValue": _each("absolute value of {}"),
    "Arithmetic": _arithmetic,
    "Bucket": _each("bucket of {}"),
    "Clip": _clip,
    "Comparison": _two_sided,
    "Embed": _numbered("dimension {1} of the embedding of {0}", "embedding of {0}"),
    "Fill": _fill,
    "Interact": _interact,
    "IsIn": _is_in,
    "Log": _log,
    "Logic": _two_sided,
    "Negation": _each("not {}"),
    "Norm": lambda of: Phrases("magnitude of {}".format, [of.x.summary]),
    "OneHot": _one_hot,
    "Ordinal": _ordinal,
    "Present": _each("{} is present"),
    "Scale": _each("{}, standardised"),
    "Sqrt": _each("square root of {}"),
    "TfIdf": lambda of: _terms(of, "TF-IDF weight of {1} in {0}"),
    "Topics": _numbered("share of topic {1} in {0}", "shares of {1} topics in {0}"),
    "Where": _where,
    "Words": lambda of: _terms(of, "{0} holds {1}" if of.step.binary else "count of {1} in {0}"),
}
