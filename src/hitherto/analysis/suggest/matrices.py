"""Computes candidates' columns, scaled as the default model would scale them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hitherto.analysis.models import Matrix
from hitherto.analysis.suggest.candidates import Candidate
from hitherto.analysis.suggest.setting import Setting
from hitherto.columns.fields import Field, Kind
from hitherto.errors import HithertoError

# So many values are kept for candidates that are tried again.
_KEPT_VALUES = 1 << 24
# One plan computes up to so many candidates, or values, so that the tables are sorted once.
_BATCH, _BATCH_VALUES = 32, 1 << 20


class Made(NamedTuple):
    candidate: Candidate
    names: frozenset[str]
    matrix: Matrix


class Matrices:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._kept: dict[Candidate, Made | None] = {}
        self._room = _KEPT_VALUES

    def of(self, candidates: Sequence[Candidate]) -> Iterator[Made]:
        """Those that give finite columns, in order."""
        size = min(max(_BATCH_VALUES // len(self.setting.data), 1), _BATCH)
        for start in range(0, len(candidates), size):
            batch = candidates[start : start + size]
            fresh = [x for x in batch if x not in self._kept and not x.is_sparse]
            made = dict(zip(fresh, self._compute(fresh), strict=True))
            for candidate in batch:
                if candidate in self._kept:
                    own = self._kept[candidate]
                else:
                    own = self._compute([candidate])[0] if candidate.is_sparse else made[candidate]
                    if (cost := own.matrix.size if own else 0) <= self._room:
                        self._kept[candidate], self._room = own, self._room - cost
                if own:
                    yield own

    def _compute(self, batch: Sequence[Candidate]) -> list[Made | None]:
        if not batch:
            return []
        setting, is_sparse = self.setting, batch[0].is_sparse
        plan = setting.plan([each.step for each in batch], "sparse" if is_sparse else "numpy")
        try:
            matrix = plan.fit_transform(setting.data, sources=setting.tables)
        except HithertoError:  # Such as a lag that no row has, which therefore has no mean.
            if len(batch) == 1:
                return [None]
            return self._compute(batch[: len(batch) // 2]) + self._compute(batch[len(batch) // 2 :])
        made, start = [], 0
        for candidate, node in zip(batch, plan._fitted.graph.outputs, strict=True):
            start += len(node.fields)
            own = matrix if is_sparse else matrix[:, start - len(node.fields) : start]
            made.append(self._scaled(candidate, node.fields, own))
        return made

    def _scaled(self, candidate: Candidate, fields: Sequence[Field], matrix: Matrix) -> Made | None:
        names, roles = frozenset(f.name.replace(" ", "_") for f in fields), self.setting.roles
        if not names or names & {*roles.labels, roles.target}:
            return None
        is_real = np.array([field.kind is not Kind.FLAG for field in fields])
        with np.errstate(all="ignore"):
            if candidate.is_sparse:
                values, columns, n = matrix.data, matrix.indices, matrix.shape[0]
                means, squares = (np.bincount(columns, values**k, len(fields)) / n for k in (1, 2))
                spreads = np.sqrt(squares - means**2)
                values /= np.where(is_real & (spreads > 0), spreads, 1)[columns]
            else:
                means, spreads = matrix.mean(axis=0), matrix.std(axis=0)
                varies = spreads > 1e-12 * np.abs(means)
                values = matrix = (matrix - means) / np.where(is_real & varies, spreads, 1)
        return Made(candidate, names, matrix) if np.isfinite(values).all() else None
