"""What scikit-learn asks of a transformer, without importing it before the user does."""

import sys
from functools import cache
from typing import Any, Self

from hitherto.errors import NotFittedError, PlanError

_METADATA = ("history", "sources")


class Transformer:
    """scikit-learn's `clone` copies the two private attributes, by these names."""

    _sklearn_output_config: dict[str, str]
    _metadata_request: Any

    def set_output(self, *, transform: str | None = None) -> Self:
        """Give `"pandas"` or `"polars"` frames whatever the input; `"default"` follows `output`."""
        if transform not in (None, "default", "pandas", "polars"):
            raise PlanError(f"transform= is 'default', 'pandas' or 'polars', not {transform!r}.")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_metadata_routing(self) -> Any:
        """With scikit-learn's metadata routing on, a plan asks for `history` and `sources`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if not hasattr(self, "_metadata_request"):
            request = MetadataRequest(owner=type(self).__name__)
            for method in (request.fit, request.transform):
                for name in _METADATA:
                    method.add_request(param=name, alias=True)
            return request
        return self._metadata_request

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Have `history` or `sources` routed to `fit` under another name, or not at all."""
        return self._request("fit", requests)

    def set_transform_request(self, **requests: bool | str | None) -> Self:
        """As `set_fit_request`, for `transform`."""
        return self._request("transform", requests)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, categorical=True, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)

    def _frame_kind(self) -> str:
        """What `set_output`, or else scikit-learn's global setting, asks for."""
        if hasattr(self, "_sklearn_output_config"):
            return self._sklearn_output_config["transform"]
        get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
        return "default" if get_config is None else str(get_config()["transform_output"])

    def _request(self, method: str, requests: dict[str, Any]) -> Self:
        if unknown := requests.keys() - set(_METADATA):
            raise PlanError(f"A plan takes history and sources as metadata, not {min(unknown)!r}.")
        # `fit_transform` needs both to agree, so the first call speaks for both.
        methods = (method,) if hasattr(self, "_metadata_request") else ("fit", "transform")
        self._metadata_request = self.get_metadata_routing()
        for each in methods:
            for name, alias in requests.items():
                getattr(self._metadata_request, each).add_request(param=name, alias=alias)
        return self


def not_fitted(message: str) -> NotFittedError:
    """Where scikit-learn is in use, the error is also its own of that name."""
    return (
        _shared_error()(message) if "sklearn.exceptions" in sys.modules else NotFittedError(message)
    )


@cache
def _shared_error() -> type[NotFittedError]:
    bases = (NotFittedError, sys.modules["sklearn.exceptions"].NotFittedError)
    members = {"__module__": "hitherto.errors", "__reduce__": lambda e: (not_fitted, e.args)}
    return type("NotFittedError", bases, members)
