"""What every result has in common, and the one place where it learns what it came from."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar, cast

from tfs_core.analyses import ANALYSES
from tfs_core.progress import Progress
from tfs_core.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

ERROR_RATE = 0.05
"""The level of every test, and what a 95% interval leaves out."""

UNSAVED = {"saved": False}
"""The metadata of a field that holds the `Domains`, which a project gives back when it opens."""

Function = TypeVar("Function", bound=Callable[..., "Result"])
Tables = dict[str, Callable[[], "pd.DataFrame"]]
"""By name, the main one first. Each is made only when called, as some are large."""


class Conclusion(NamedTuple):
    verdict: str
    """helps or hurts; anything else stands for neither."""
    text: str


class Call(NamedTuple):
    """`function(domains, **keywords)` makes the result again."""

    function: Callable[..., Result]
    keywords: dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A frozen answer, which describes itself to the report, script, project and command line.

    `settings` holds the keyword arguments, seed included, that make the same answer again:
    `function(domains, **result.settings)`. A user's own classifier stands there as a description.

    Fields hold only JSON values, lists, dicts with text keys, arrays, DataFrames and other
    results, so that any result can be saved without pickle. Field names are a saved format:
    a new field needs a default.
    """

    kind: ClassVar[str]
    """Its line in `ANALYSES`, and its name in a project file."""
    row_tables: ClassVar[tuple[str, ...]] = ()
    """Those of `tables` that a report lists when it is asked for single rows."""
    bulky: ClassVar[tuple[str, ...]] = ()
    """The fields that only pictures need, which `as_dict` leaves out."""

    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    finished: bool = True
    seconds: float = 0.0
    data_digest: str = ""
    """`Domains.digest` of its data."""
    data_name: str = ""
    stopped_at: dict[str, Any] = field(default_factory=dict)
    """If unfinished, the last `Progress` that it reported: stage, done and total."""

    @property
    def question(self) -> str:
        return ANALYSES[self.kind].question

    @property
    def summary(self) -> str:
        """The answer in a plain sentence or two, as unescaped text."""
        raise NotImplementedError

    @property
    def findings(self) -> list[str]:
        """Further sentences, for below the summary."""
        return []

    @property
    def conclusion(self) -> Conclusion | None:
        """Whether the source helps, if this tested it on held-out rows."""
        return None

    @property
    def chosen_features(self) -> list[str]:
        """The features that it picked, if picking them is its job."""
        return []

    @property
    def call(self) -> Call | None:
        """None if it is not made from domains."""
        name = ANALYSES[self.kind].function
        if ":" not in name:
            return None
        function = resolve_name(name)
        return Call(function, stated(function, self.settings))

    @property
    def missing_input(self) -> str:
        """A sentence on what `call` lacks, if the settings could not hold all that went in."""
        return ""

    def is_of(self, d: Any) -> bool:
        """False if its rows cannot be those of these `Domains`."""
        return True

    def overview(self) -> list[pd.DataFrame]:
        """Small tables for a report and a terminal. No line may stand for a row of the data."""
        return []

    def printed(self, d: Any) -> list[pd.DataFrame]:
        """The tables that its command prints, which may list single rows."""
        import pandas as pd

        return [pd.DataFrame({"feature kept": self.chosen_features}), *self.overview()]

    def tables(self, d: Any) -> Tables:
        """What a user takes away. By default each field that is a DataFrame."""
        import pandas as pd

        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            self.kind if name == "table" else name: value.copy
            for name, value in values.items()
            if isinstance(value, pd.DataFrame)
        }

    def figures(self, d: Any, rows: bool = False) -> dict[str, Figure]:
        """Its pictures by title. Only with `rows` may one have a mark for a single row.

        The drawing function takes the result, and also `d` and `rows` if it names them.
        """
        if not (name := ANALYSES[self.kind].figures):
            return {}
        draw, offered = resolve_name(name), {"d": d, "rows": rows}
        wanted = offered.keys() & signature(draw).parameters.keys()
        return draw(self, **{key: offered[key] for key in wanted})

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names = [each.name for each in fields(self) if each.name not in self.bulky]
        names += [name for name in ("summary", "findings", "table") if hasattr(self, name)]
        return {name: getattr(self, name) for name in names}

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


def result_class(kind: str) -> type[Result]:
    """The class of a kind in `ANALYSES`, which its function's module defines or imports."""
    resolve_name(ANALYSES[kind].function)
    classes = [Result]
    for each in classes:
        classes += each.__subclasses__()
    return next(each for each in classes if vars(each).get("kind") == kind)


def stated(function: Callable[..., object], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are left unset. Other defaults stay, as a release may change them."""
    parameters = signature(function).parameters.values()
    optional = {parameter.name for parameter in parameters if parameter.default in (None, ())}
    return {k: v for k, v in keywords.items() if k not in optional or v not in (None, [], {})}


def traced(analysis: Function) -> Function:
    """Make `analysis(d, ..., progress=...)` note its data, time and progress on its result.

    Its snapshots get the same.
    """

    @wraps(analysis)
    def run(d: Any, *args: Any, **options: Any) -> Result:
        listener, reached, start = options.get("progress"), dict[str, Any](), time.perf_counter()

        def noted(result: Result) -> Result:
            return replace(
                result,
                seconds=time.perf_counter() - start,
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

    return cast(Function, run)


def name_of_data(d: Any) -> str:
    """What a result calls these `Domains`."""
    source, target = counted(len(d.source), "row"), counted(len(d.target), "row")
    return f"{d.source_name} ({source}) → {d.target_name} ({target})"
