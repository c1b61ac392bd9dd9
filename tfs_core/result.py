"""What every result has in common, and the one place where it learns what it came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tfs_core.progress import Progress
from tfs_core.wording import counted

if TYPE_CHECKING:
    import pandas as pd

ERROR_RATE = 0.05
"""The level of every test, and what a 95% interval leaves out."""

Analysis = TypeVar("Analysis", bound=Callable[..., "Result"])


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
    data_digest: str = ""
    """`Domains.digest` of its data. Empty, as is the name, in a project of version 1."""
    data_name: str = ""
    stopped_at: dict[str, Any] = field(default_factory=dict)
    """If unfinished, the last `Progress` that it reported: stage, done and total."""

    @property
    def summary(self) -> str:
        """The answer in a plain sentence or two, as unescaped text."""
        raise NotImplementedError

    @property
    def findings(self) -> list[str]:
        """Further sentences, for below the summary."""
        return []

    @property
    def share_done(self) -> float | None:
        """Of its last stage. None if it was stopped where the end was not known."""
        if self.finished:
            return 1.0
        total = self.stopped_at.get("total")
        return self.stopped_at["done"] / total if total else None

    @property
    def shortfall(self) -> str:
        """How much of the work was done, as a sentence. Empty if all of it was."""
        if self.finished:
            return ""
        if not self.stopped_at:
            return "Stopped early."
        stage, done, total = (self.stopped_at[part] for part in ("stage", "done", "total"))
        if not total:
            return f"Stopped early at “{stage}”, after step {done:,}."
        # Rounded down, so that nothing unfinished reads 100%.
        percent = 100 * done // total
        share = f"{done:,} of {counted(total, 'step')}"
        return f"Stopped early at “{stage}”, with {share} done ({percent}%)."

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of this result as it may leave: if unfinished, with a column that says so."""
        return table if self.finished else table.assign(tfs_unfinished=self.shortfall)


def traced(analysis: Analysis) -> Analysis:
    """Make `analysis(d, ..., progress=...)` note its data, and how far it came, on its result.

    Its snapshots get the same.
    """

    @wraps(analysis)
    def run(d: Any, *args: Any, **options: Any) -> Result:
        listener, reached = options.get("progress"), dict[str, Any]()

        def noted(result: Result) -> Result:
            return replace(
                result,
                data_digest=d.digest,
                data_name=name_of_data(d),
                stopped_at={} if result.finished else dict(reached),
            )

        def listen(step: Progress) -> bool | None:
            total = None if step.total is None else int(step.total)
            reached.update(stage=step.stage, done=int(step.done), total=total)
            if (snapshot := step.snapshot) is not None:
                step = replace(step, snapshot=lambda: noted(snapshot()))
            return listener(step)  # type: ignore[misc]

        if listener is not None:
            options["progress"] = listen
        return noted(analysis(d, *args, **options))

    return cast(Analysis, run)


def name_of_data(d: Any) -> str:
    """What a result calls these `Domains`."""
    source, target = counted(len(d.source), "row"), counted(len(d.target), "row")
    return f"{d.source_name} ({source}) → {d.target_name} ({target})"
