"""The contract that every cvlab splitter keeps."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from cvlab.core.checks import refuse_huge_job
from cvlab.core.data import Data
from cvlab.core.rows import Split, count_rows

OWN_COLUMNS = "times", "label_end", "coordinates"


class Splitter(BaseCrossValidator):
    """A scikit-learn splitter that never yields an empty side.

    A subclass writes `_splits`, and lists in ``uses`` the columns that it reads.
    """

    n_splits: int
    uses: tuple[str, ...] = ()

    def split(
        self, X: Any, y: Any = None, groups: Any = None, **routed: Any
    ) -> Iterator[Split]:
        """Yield the positions of the training rows and of the validation rows."""
        if unknown := routed.keys() - set(self.uses):
            raise TypeError(f"{type(self).__name__} takes no {unknown.pop()}.")
        given = {"y": y, "groups": groups} | routed
        used: dict[str, Any] = {name: given.get(name) for name in self.uses}
        data = Data(X).knowing(**used)
        yield from self.splits_of(
            self.complete(data, inner=self._may_cut_columns(data))
        )

    def complete(self, data: Data, inner: bool = False) -> Data:
        """Add to the data the times or coordinates that this splitter was given."""
        own = {name: getattr(self, name, None) for name in OWN_COLUMNS}
        return data.knowing(inner=inner, **own)

    def splits_of(self, data: Data) -> Iterator[Split]:
        """Split data that `complete` has returned."""
        refuse_huge_job(self.n_splits, self)
        for number, (train, validation) in enumerate(self._splits(data)):
            if len(train) == 0 or len(validation) == 0:
                side = "validation" if len(train) else "training"
                raise ValueError(
                    f"Split {number} of {self!r} has no {side} rows. {self._remedy()}"
                )
            yield train, validation

    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, **routed: Any
    ) -> int:
        """Return the number of splits; the arguments are not needed."""
        return self.n_splits

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask scikit-learn's metadata routing for the columns that it uses."""
        request = MetadataRequest(owner=type(self).__name__)
        for name in set(self.uses) - {"y"}:
            request.split.add_request(param=name, alias=True)
        return request

    @abstractmethod
    def _splits(self, data: Data) -> Iterator[Split]: ...

    def _may_cut_columns(self, data: Data) -> bool:
        """Whether rows numbered from 0 may take the first entries of longer columns."""
        return False

    def _remedy(self) -> str:
        return "Lower n_splits."

    def __repr__(self) -> str:
        shown: list[str] = []
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name)
            text = f"<{count_rows(value):,} rows>" if _is_data(value) else repr(value)
            if name.startswith("n_") or text != repr(parameter.default):
                shown.append(f"{name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 3
    return bool(getattr(value, "shape", ()))
