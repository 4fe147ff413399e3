"""Fields that are made only when someone looks at them: a vocabulary may have millions."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from hitherto.columns.fields import Field


class LazyFields(Sequence[Field]):
    """`size` fields, which `make` gives.

    A `prefix` is a promise: every name starts with it, and what follows it is distinct, has no
    space and is accepted by models.
    """

    def __init__(
        self, size: int, make: Callable[[], Sequence[Field]], prefix: str | None = None
    ) -> None:
        self._size, self._make, self.prefix = size, make, prefix

    @cached_property
    def _fields(self) -> Sequence[Field]:
        return self._make()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Field]:
        return iter(self._fields)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and "_fields" not in self.__dict__:
            return LazyFields(len(range(self._size)[key]), lambda: self._fields[key])
        return self._fields[key]


def join_fields(runs: Sequence[Sequence[Field]]) -> Sequence[Field]:
    """One run after another, without making any that is lazy."""
    if not any(isinstance(run, LazyFields) for run in runs):
        return tuple(chain.from_iterable(runs))
    if len(runs) == 1:
        return runs[0]
    return LazyFields(sum(map(len, runs)), lambda: tuple(chain.from_iterable(runs)))
