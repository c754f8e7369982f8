"""scikit-learn's metadata routing, for the one piece of metadata that the estimators take."""

import inspect
from typing import Any, TypeVar

Self = TypeVar("Self", bound="Routed")

_METHODS = ("fit", "partial_fit", "score")


class Routed:
    """Tells a pipeline or a search whether to pass `sample_weight` on."""

    _metadata_request: Any

    def get_metadata_routing(self) -> Any:
        """Which methods have asked for `sample_weight`."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for name in _METHODS:
            method = getattr(type(self), name, None)
            if method and "sample_weight" in inspect.signature(method).parameters:
                getattr(request, name).add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self: Self, *, sample_weight: bool | str | None) -> Self:
        """Asks for `sample_weight` in `fit`, refuses it, or gives the name that it goes by."""
        return self._request("fit", sample_weight)

    def set_partial_fit_request(self: Self, *, sample_weight: bool | str | None) -> Self:
        """As `set_fit_request`, for `partial_fit`."""
        return self._request("partial_fit", sample_weight)

    def set_score_request(self: Self, *, sample_weight: bool | str | None) -> Self:
        """As `set_fit_request`, for `score`."""
        return self._request("score", sample_weight)

    def _request(self: Self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        # `clone` copies the attribute of this name.
        self._metadata_request = request
        return self
