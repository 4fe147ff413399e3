"""Stand-ins for lists of columns, and their replacement by the lists themselves."""

import inspect
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, get_args

from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import ColumnError, HithertoError, PlanError, did_you_mean, listing, shorten
from hitherto.graph.binding import Bound, Context, State
from hitherto.graph.expressions import Col
from hitherto.graph.literals import as_tuple, column_names
from hitherto.graph.step import Input, Step, as_step

_KINDS = ("number", "category", "text")


class Columns(Step):
    """Stands for a list of columns, chosen by name and type, wherever one is taken.

    >>> import hitherto as ht
    >>> sensors = ht.Columns("sensor_*", exclude="sensor_id")
    >>> ht.Rolling(sensors, "mean", 30) - sensors
    Rolling(Columns('sensor_*', exclude='sensor_id'), 'mean', 30) - Columns('sensor_*', exclude='sensor_id')

    `fit` settles the list, in the table's order; columns that come later are not read. It never
    picks the time, an entity, the id or the target, and it is an error to pick nothing. A source's
    columns are picked only by a pattern that starts with its name and a dot, such as `"orders.*"`.

    The kind is the column's declared type, whatever its values are:

    | `kind` | Types |
    |---|---|
    | `"number"` | Integers, floats, decimals, booleans, durations and times of day. |
    | `"category"` | Polars' `Categorical` and `Enum`; pandas' `category` of strings or numbers. |
    | `"text"` | Strings, however few or short. |

    Args:
        pattern: A name in which `*` is any text, `?` any character and `[1-4]` one of those
            characters; or a list of them. Case counts.
        kind: One of the kinds, or a list of them. None takes any type, dates too.
        exclude: Names or patterns to leave out. Each must match a column, so that a mistyped
            one cannot let a column in.
    """  # noqa: E501

    def __init__(
        self,
        pattern: str | Sequence[str] = "*",
        kind: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.patterns = as_tuple(column_names(pattern, "pattern"), "pattern")
        self.exclude = column_names(exclude, "exclude")
        self.kinds = () if kind is None else as_tuple(kind, "kind")
        for each in self.kinds:
            if not isinstance(each, str) or each not in _KINDS:
                raise PlanError(
                    f"kind= cannot be {shorten(repr(each))}. {did_you_mean(each, _KINDS)}"
                )

    @classmethod
    def literal_arguments(
        cls, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if "name" in kwargs:
            raise PlanError("It takes no name=. To rename, write Col(Columns(...), name=...).")
        return super().literal_arguments(args, kwargs)

    def bind(self, context: Context, state: State) -> Bound:
        raise PlanError("Columns stands for a table's columns, so it needs a plan that is fitted.")


def has_selectors(features: Iterable[object]) -> bool:
    """Whether `Columns` is among, or anywhere inside, these steps and names."""
    return any(
        isinstance(each, Columns) or has_selectors(_parts(each))
        for each in features
        # A step's key holds its arguments' keys, so most steps need no walk.
        if not isinstance(each, Step) or "Columns(" in each.key
    )


def expand(
    features: Iterable[Input],
    fields: Mapping[str, Field],
    reserved: Collection[str],
    sources: Collection[str] = (),
) -> list[Step]:
    """The features as they would be written with lists of columns in place of each `Columns`.

    >>> fields = {name: Field(name) for name in ("a", "b", "y")}
    >>> expand([Columns(), Columns() * 2], fields, reserved=["y"])
    [Col('a'), Col('b'), Col(['a', 'b']) * 2]

    Args:
        features: Steps and column names. Those without a `Columns` come back as they are.
        fields: Every column that may be read, in order.
        reserved: The columns that are never picked.
        sources: The names of the sources. `"orders"` marks each field `"orders.<column>"`.
    """
    return list(map(as_step, _Expansion(fields, reserved, sources).spliced(features)))


def expand_names(
    names: object,
    fields: Mapping[str, Field],
    reserved: Collection[str],
    sources: Collection[str] = (),
) -> Any:
    """An argument such as `known=`, as a list without `Columns`; as it is if it has none."""
    if not has_selectors([names]):
        return names
    spliced = _Expansion(fields, reserved, sources).spliced(as_tuple(names, "column"))
    return list(dict.fromkeys(spliced))


class _Expansion:
    def __init__(
        self, fields: Mapping[str, Field], reserved: Collection[str], sources: Collection[str]
    ) -> None:
        self._fields, self._reserved = fields, set(reserved)
        self._prefixes = [f"{source}." for source in sources]
        self._rebuilt: dict[Step, Step] = {}

    def spliced(self, values: Iterable[Any]) -> list[Any]:
        return [
            item
            for value in values
            for item in (self._pick(value) if isinstance(value, Columns) else [self._plain(value)])
        ]

    def _plain(self, value: Any, takes_list: bool = False) -> Any:
        if isinstance(value, Columns):
            names = self._pick(value)
            # Where no list is taken, a string may be a value, as it is in a comparison.
            return names if takes_list else Col(names if len(names) > 1 else names[0])
        if isinstance(value, list | tuple):
            return type(value)(self.spliced(value))
        if isinstance(value, dict):
            return {key: self._plain(each) for key, each in value.items()}
        if not isinstance(value, Step) or not has_selectors([value]):
            return value
        if value not in self._rebuilt:
            self._rebuilt[value] = self._rebuild(value)
        return self._rebuilt[value]

    def _rebuild(self, step: Step) -> Step:
        parameters = list(inspect.signature(type(step).__init__).parameters.values())[1:]
        lists = {each.name for each in parameters if _takes_list(each)}
        args: list[Any] = []
        for place, (value, parameter) in enumerate(zip(step._args, parameters, strict=False)):
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += self.spliced(step._args[place:])
                break
            args.append(self._plain(value, parameter.name in lists))
        kwargs = {key: self._plain(value, key in lists) for key, value in step._kwargs.items()}
        return type(step)(*args, **kwargs)

    def _pick(self, selector: Columns) -> list[str]:
        try:
            return self._names(selector)
        except HithertoError as error:
            error.blame(selector)
            raise

    def _names(self, selector: Columns) -> list[str]:
        everything = list(dict.fromkeys([*self._fields, *sorted(self._reserved)]))
        left_out: set[str] = set()
        for pattern in selector.exclude:
            if not (found := [name for name in everything if _matches(name, pattern)]):
                raise ColumnError(
                    f"exclude= has {shorten(pattern)!r}, which matches no column. "
                    + did_you_mean(pattern, everything)
                )
            left_out.update(found)
        named = [
            name
            for name in self._fields
            if any(_matches(name, each) and self._is_open(name, each) for each in selector.patterns)
        ]
        free = [name for name in named if name not in self._reserved and name not in left_out]
        kinds = {name: _kind_of(self._fields[name]) for name in free}
        if picked := [name for name in free if not selector.kinds or kinds[name] in selector.kinds]:
            return picked
        if free:
            reason = (
                f"The columns that it matches are of other kinds: {listing(kinds.items(), 6)}. "
                "Strings are 'text' unless they are declared as a Categorical or an Enum."
            )
        elif named:
            reason = (
                f"It matches only {listing(named)}, but it never picks the time, an entity, "
                "the id, the target or what it excludes. Name such a column yourself."
            )
        else:
            reason = f"No name matches. The columns are {listing(self._fields, 20)}."
            reason += " A pattern for a source's columns starts with its name and a dot." * bool(
                self._prefixes
            )
        raise ColumnError(f"It picks no column. {reason}")

    def _is_open(self, name: str, pattern: str) -> bool:
        """Whether a pattern may pick a column: a source's, only if it names that source."""
        return all(pattern.startswith(each) for each in self._prefixes if name.startswith(each))


def _parts(value: object) -> Iterator[object]:
    if isinstance(value, Step):
        yield from (*value._args, *value._kwargs.values())
    elif isinstance(value, list | tuple | dict):
        yield from value.values() if isinstance(value, dict) else value


def _takes_list(parameter: inspect.Parameter) -> bool:
    return parameter.name == "by" or Sequence[Input] in get_args(parameter.annotation)


def _matches(name: str, pattern: str) -> bool:
    """A name such as `speed[km/h]` also matches itself."""
    return name == pattern or fnmatchcase(name, pattern)


def _kind_of(field: Field) -> str:
    if field.kind is Kind.CATEGORY or field.levels is not None:
        return "category"
    return "number" if field.kind in NUMERIC else field.kind.value
