"""What every result has in common."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A frozen answer.

    `settings` holds the keyword arguments, seed included, that make the same answer again:
    `function(domains, **result.settings)`. A user's own classifier stands there as a description.

    Fields hold only JSON values, lists, dicts with text keys, arrays, DataFrames and other
    results, so that any result can be saved without pickle. Field names are a saved format:
    a new field needs a default.
    """

    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    finished: bool = True
    seconds: float = 0.0

    @property
    def summary(self) -> str:
        """The answer in a plain sentence or two, as unescaped text."""
        raise NotImplementedError
