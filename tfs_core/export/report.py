"""One HTML file that opens offline: the verdict, the pictures, the notes and the settings."""

import datetime
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tfs_core.conformal.selection import Selection
from tfs_core.conformal.wrapper import WrapperResult
from tfs_core.data.domains import Domains
from tfs_core.evaluation.comparison import Comparison
from tfs_core.evaluation.papers.stored import current_versions
from tfs_core.export.kinds import checked_results, distinct_results, kind_of
from tfs_core.export.tables import result_tables
from tfs_core.methods.prediction import Prediction
from tfs_core.plots import conformal, domains, shift, swarm, wrapper
from tfs_core.result import Result
from tfs_core.shift.features import Shift
from tfs_core.shift.projection import Projection

MOST_LINES, MOST_SINGLE_ROWS, MOST_COLUMNS = 30, 500, 40

# By the name of the kind. None of these figures shows a single row.
_FIGURES: dict[str, Callable[[Any], dict[str, Figure]]] = {
    "shift": shift.figures,
    "selection": conformal.figures,
    "wrapper": wrapper.figures,
    "swarm": swarm.figures,
    "swarm_evaluation": swarm.figures,
    "swarm_survey": swarm.figures,
}
_TABLES_OF_SUMMARIES = {"comparison", "label_curve", "ranking", "swarm_evaluation", "swarm_survey"}


@dataclass(frozen=True)
class _Table:
    title: str
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    remark: str


@dataclass(frozen=True, eq=False)
class _Section:
    question: str
    result: Result
    features: list[str]
    figures: dict[str, Any]
    tables: list[_Table]

    @property
    def has_details(self) -> bool:
        """Whether there is more to show than the summary."""
        return bool(self.figures or self.tables or self.result.notes)


def make_report(d: Domains, results: Result | Mapping[str, Result], *, rows: bool = False) -> str:
    """The report as HTML. It holds single rows of the data only with `rows`."""
    chosen = distinct_results(checked_results(d, results)).values()
    sections = [_section(d, result, rows) for result in chosen]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["setting"] = _setting
    template = files("tfs_core.export").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        d=d,
        comparison=next((result for result in chosen if isinstance(result, Comparison)), None),
        sections=sections,
        data_figures=_as_json(domains.figures(d)),
        options={k: v for k, v in d.options.items() if k != "notes" and v not in (None, [], {})},
        versions=current_versions() | {name: version(name) for name in ("pandas", "plotly")},
        holds_rows=rows,
        today=datetime.date.today().isoformat(),
        plotly=get_plotlyjs(),
    )


def _section(d: Domains, result: Result, rows: bool) -> _Section:
    kind = kind_of(result)
    figures = _FIGURES[kind.name](result) if kind.name in _FIGURES else {}
    if rows and isinstance(result, Projection):
        figures["The rows in two dimensions"] = domains.projection_figure(result)

    made, tables = result_tables(d, result), []
    if kind.name in _TABLES_OF_SUMMARIES:
        tables.append(_table("", made[kind.name](), MOST_LINES))
    elif isinstance(result, Shift):
        ranked = result.table.sort_values(["q", "mmd2"], ascending=[True, False])
        tables.append(_table("", ranked[["feature", "mmd2", "p", "q", "shift"]], MOST_LINES))
    elif rows and isinstance(result, Selection | WrapperResult | Prediction):
        tables += [
            _table(name.replace("_", " ").capitalize(), made[name](), MOST_SINGLE_ROWS)
            for name in ("dropped_rows", "kept_rows", "predictions")
            if name in made
        ]
    features = [] if isinstance(result, Selection) else getattr(result, "features", [])
    return _Section(kind.question, result, features, _as_json(figures), tables)


def _as_json(figures: Mapping[str, Figure]) -> dict[str, Any]:
    return {title: json.loads(figure.to_json()) for title, figure in figures.items()}


def _table(title: str, frame: pd.DataFrame, most_rows: int) -> _Table:
    shown = frame.head(most_rows).reset_index(drop=frame.index.name is None)
    cuts = [f"the first {most_rows:,} of {len(frame):,} lines"] * (len(frame) > most_rows)
    if (width := shown.shape[1]) > MOST_COLUMNS:
        # The last columns hold the label and the scores.
        shown = shown.iloc[:, np.r_[: MOST_COLUMNS - 10, width - 10 : width]]
        cuts.append(f"{MOST_COLUMNS} of {width:,} columns")
    # A table with a title lists the user's own cells, which are not rounded.
    digits = ".10g" if title else ".3f"
    return _Table(
        title,
        [str(name) for name in shown.columns],
        [dtype.kind in "iuf" for dtype in shown.dtypes],
        [[_cell(cell, digits) for cell in row] for row in shown.itertuples(False, None)],
        f"Shown: {' and '.join(cuts)}. The exported table has all." if cuts else "",
    )


def _cell(value: object, digits: str) -> str:
    if pd.isna(value) is True:
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.1e}" if digits == ".3f" and 0 < abs(value) < 0.0005 else format(value, digits)


def _setting(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_setting(part)}" for name, part in value.items())
    return ", ".join(map(_setting, value)) if isinstance(value, list | tuple) else str(value)
