"""One HTML file that opens offline: the answer, the pictures, the notes and the settings."""

import datetime
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tfs_core.analyses import ANALYSES
from tfs_core.domains.domains import Domains
from tfs_core.export.results import checked_results, distinct_results, for_reading
from tfs_core.papers.stored import current_versions
from tfs_core.plots import domains as domain_plots
from tfs_core.result import Result, stated

MOST_LINES, MOST_SINGLE_ROWS, MOST_COLUMNS = 30, 500, 40
_OPEN_LINES = 10

_HEADINGS = {
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "mmd2": "MMD²",
    "low": "95% from",
    "high": "to",
    "p": "p",
    "q": "q",
    "p_holm": "p (Holm)",
    "balanced_accuracy": "Bal. accuracy",
    "average_precision": "Avg. precision",
    "knn": "1-NN",
    "svm": "SVM",
    "nb": "NB",
    "knn_r2": "R² of 5-NN",
    "linear_r2": "R² of ridge",
    "n_features": "Features",
    "source_gain": "Source's part",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    """A long table has one, and is folded away under it."""
    header: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    remark: str


@dataclass(frozen=True, eq=False)
class Section:
    result: Result
    figures: dict[str, Any]
    tables: list[TextTable]

    @property
    def leads(self) -> bool:
        return ANALYSES[self.result.kind].leads

    @property
    def settings(self) -> dict[str, Any]:
        call = self.result.call
        return call.keywords if call else self.result.settings

    @property
    def has_details(self) -> bool:
        """Whether there is more to show than the summary."""
        return bool(self.figures or self.tables or self.result.notes or not self.result.finished)


def make_report(d: Domains, results: Result | Mapping[str, Result], *, rows: bool = False) -> str:
    """The report as HTML. It holds single rows of the data only with `rows`."""
    chosen = distinct_results(checked_results(d, results)).values()
    sections = [
        Section(result, _as_json(result.figures(d, rows)), _tables(d, result, rows))
        for result in chosen
    ]
    # A report has one verdict: the first, which is the answer's if that is there.
    concluding = [section for section in sections if section.result.conclusion]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["setting"] = _setting
    template = files("tfs_core.export").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        d=d,
        sections=sections,
        verdict=concluding[0] if concluding else None,
        data_figures=_as_json(domain_plots.figures(d)),
        options=stated(Domains, d.options | {"notes": []}),
        versions=current_versions() | {name: version(name) for name in ("pandas", "plotly")},
        holds_rows=rows,
        today=datetime.date.today().isoformat(),
        plotly=get_plotlyjs(),
    )


def _as_json(figures: Mapping[str, Figure]) -> dict[str, Any]:
    drawn = {title: json.loads(figure.to_json()) for title, figure in figures.items()}
    # What the dashboard's theme would see to. Plotly's own titles overflow half a page.
    for figure in drawn.values():
        for axis in ("xaxis", "yaxis"):
            style = figure["layout"]["template"]["layout"][axis]
            style |= {"title": {"font": {"size": 13}}, "ticklabelstandoff": 4}
    return drawn


def _setting(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_setting(part)}" for name, part in value.items())
    return ", ".join(map(_setting, value)) if isinstance(value, list | tuple) else str(value)


def _tables(d: Domains, result: Result, rows: bool) -> list[TextTable]:
    tables = [
        _as_text("", for_reading(frame).rename(columns=_heading), MOST_LINES)
        for frame in result.overview()
        if len(frame)
    ]
    if rows and result.row_tables:
        made = result.tables(d)
        listed = {name: result.marked(made[name]()) for name in result.row_tables}
        tables += [
            _as_text(_heading(name), frame, MOST_SINGLE_ROWS)
            for name, frame in listed.items()
            if len(frame)
        ]
    return tables


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _as_text(title: str, frame: pd.DataFrame, most_rows: int) -> TextTable:
    shown, cuts = frame.head(most_rows), []
    if len(frame) > most_rows:
        cuts.append(f"the first {most_rows:,} of {len(frame):,} lines")
    if (width := shown.shape[1]) > MOST_COLUMNS:
        # The last columns hold the label and the scores.
        shown = shown.iloc[:, np.r_[: MOST_COLUMNS - 10, width - 10 : width]]
        cuts.append(f"{MOST_COLUMNS} of {width:,} columns")
    columns = [_cells(column, own=bool(title)) for _, column in shown.items()]
    if not title and len(frame) > _OPEN_LINES:
        title = f"The table, by {str(frame.columns[0]).lower()}"
    return TextTable(
        title,
        [str(name) for name in shown.columns],
        [dtype.kind in "iuf" for dtype in shown.dtypes],
        list(zip(*columns, strict=True)),
        f"Shown: {' and '.join(cuts)}. The exported table has all." if cuts else "",
    )


def _cells(column: pd.Series, own: bool) -> list[str]:
    """The user's `own` cells keep their digits, and a rounded column gains none."""
    is_rounded = column.dtype.kind == "f" and column.round(2).equals(column)

    def text(value: object) -> str:
        if pd.isna(value) is True:
            return ""
        if not isinstance(value, float):
            return str(value)
        if own:
            return f"{value:.10g}"
        return format(value, ".1e" if 0 < abs(value) < 0.0005 else ",.2f" if is_rounded else ",.3f")

    return [text(value) for value in column]
