"""What is predicted: its values, whether they are numbers or classes, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import ColumnError, PlanError, shorten
from hitherto.kernels.arrays import Array, Floats, Ints, Mask

MAX_CLASSES = 200
# No prediction is charged more than the log loss of this probability.
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Target:
    name: str
    # Numbers, or places among `classes`. NaN where the target is missing.
    values: Floats
    # In sorted order; empty for a number.
    classes: tuple[Any, ...] = ()

    @classmethod
    def read(cls, field: Field, column: Column, task: str | None = None) -> "Target":
        """Without a `task`, anything but a number of more than two values is a class."""
        name = field.name
        if task not in (None, "number", "class"):
            raise PlanError(f"task= is 'number' or 'class', not {shorten(repr(task))}.")
        if field.kind is Kind.TIME:
            raise ColumnError(f"The target {name!r} holds times. Predict a duration instead.")
        if task == "number" and field.kind not in NUMERIC:
            raise ColumnError(
                f"The target {name!r} holds text, so it cannot be predicted as a number. "
                "Use a classifier, or convert it if it should hold numbers."
            )
        if field.kind in NUMERIC:
            target = cls(name, as_numbers(column).copy())
            present = target.values[target.present]
            if np.isinf(present).any():
                raise ColumnError(
                    f"The target {name!r} is infinite in row {np.isinf(target.values).argmax()}. "
                    "Correct it, or make it missing."
                )
            target.require_variety(present, "row")
            two = ((present == present.min()) | (present == present.max())).all()
            if task == "number" or not (task or two or field.is_category):
                return target
        found = compact(as_categories(column))
        if len(found.levels) > MAX_CLASSES:
            is_number = field.kind in NUMERIC
            remedy = "predict a number" if is_number else "convert it if it should hold numbers"
            raise ColumnError(
                f"The target {name!r} has {len(found.levels):,} classes; the limit is "
                f"{MAX_CLASSES}. Pool the rare ones, or {remedy}."
            )
        order = sorted(range(len(found.levels)), key=found.levels.__getitem__)
        classes = [found.levels[place] for place in order]
        if field.kind in NUMERIC and all(float(level).is_integer() for level in classes):
            classes = list(map(bool if field.kind is Kind.FLAG else int, classes))
        target = cls(name, np.append(np.argsort(order), np.nan)[found.codes], tuple(classes))
        target.require_variety(target.values[target.present], "row")
        return target

    @property
    def present(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def loss_name(self) -> str:
        return "log_loss" if self.classes else "mae"

    def labels(self, rows: Ints) -> Array:
        """As a model is given them."""
        values = self.values[rows]
        return self._taught[values.astype(np.intp)] if self.classes else values

    def learned_by(self, model: Any) -> list[int]:
        """The places among `classes` of those that a fitted classifier knows, in its order."""
        taught = self._taught.tolist()
        return [taught.index(label) for label in getattr(model, "classes_", taught)]

    @property
    def _taught(self) -> Array:
        """scikit-learn refuses classes such as 3.5, so those go by their places."""
        classes = np.array(self.classes)
        return np.arange(len(classes)) if classes.dtype.kind == "f" else classes

    def require_variety(self, values: Floats, what: str) -> None:
        if not len(values):
            raise ColumnError(
                f"The target {self.name!r} is missing in every {what}, so there is nothing to "
                "learn. Name another target, or check how the column was read."
            )
        if values.min() == values.max():
            only = f"one class only, {self.classes[int(values[0])]!r}," if self.classes else ""
            state = f"has {only}" if only else f"is constant: it is {values[0]:g}"
            raise ColumnError(
                f"The target {self.name!r} {state} in every {what} that has a value, so there is "
                "nothing to learn. Use rows in which it varies."
            )

    def typical(self, rows: Ints) -> Floats:
        """The rows' mean, or each class's share of them."""
        if not self.classes:
            return np.asarray(self.values[rows].mean())
        counts = np.bincount(self.values[rows].astype(np.intp), minlength=len(self.classes))
        return counts / len(rows)

    def losses(self, rows: Ints, predicted: Floats) -> Floats:
        """Each row's absolute error or log loss. Classes are predicted one column each."""
        actual = self.values[rows]
        if not self.classes:
            return np.abs(actual - predicted)
        chances = predicted[np.arange(len(rows)), actual.astype(np.intp)]
        losses: Floats = -np.log(np.maximum(chances, _LEAST_PROBABILITY))
        return losses

    def scores(self, rows: Sequence[Ints], predicted: Sequence[Floats]) -> dict[str, float]:
        """Over the rows of several splits together. AUC is taken within each, then averaged."""
        from sklearn.metrics import r2_score

        every, guesses = np.concatenate(rows), np.concatenate(predicted)
        actual, loss = self.values[every], float(self.losses(every, guesses).mean())
        if not self.classes:
            varies = actual.min() < actual.max()
            return {"mae": loss, "r2": float(r2_score(actual, guesses)) if varies else np.nan}
        areas = np.array([self._auc(*split) for split in zip(rows, predicted, strict=True)])
        sizes = np.array([len(part) for part in rows]) * ~np.isnan(areas)
        return {
            "auc": float(np.nansum(areas * sizes) / sizes.sum()) if sizes.any() else np.nan,
            "log_loss": loss,
            "accuracy": float((guesses.argmax(axis=1) == actual).mean()),
        }

    def _auc(self, rows: Ints, chances: Floats) -> float:
        """The mean over the classes that occur, each against the rest."""
        from sklearn.metrics import roc_auc_score

        actual = self.values[rows].astype(np.intp)
        found = np.unique(actual)
        if len(found) < 2:
            return np.nan
        found = found[1:] if len(self.classes) == 2 else found
        return float(np.mean([roc_auc_score(actual == c, chances[:, c]) for c in found]))
