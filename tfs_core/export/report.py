"""One HTML file that opens offline: the verdict, the pictures, the notes and the settings."""

import datetime
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from tfs_core.borrowing.answer import Relevance
from tfs_core.conformal.selection import Selection
from tfs_core.domains.domains import Domains
from tfs_core.evaluation.comparison import Comparison
from tfs_core.evaluation.diagnosis import Diagnosis
from tfs_core.export.kinds import checked_results, distinct_results, kind_of, stated
from tfs_core.export.report_tables import TextTable, report_tables
from tfs_core.papers.stored import current_versions
from tfs_core.plots import (
    comparison,
    conformal,
    domains,
    prediction,
    relevance,
    shift,
    sources,
    swarm,
    wrapper,
)
from tfs_core.result import Result
from tfs_core.shift.answer import Shift
from tfs_core.shift.projection import Projection, project

# By the name of the kind. None of these figures has a mark for a single row.
_FIGURES: dict[str, Callable[[Any], dict[str, Figure]]] = {
    "relevance": relevance.figures,
    "comparison": comparison.figures,
    "label_curve": comparison.figures,
    "ranking": sources.figures,
    "shift": shift.figures,
    "selection": conformal.figures,
    "wrapper": wrapper.figures,
    "swarm": swarm.figures,
    "swarm_evaluation": swarm.figures,
    "swarm_survey": swarm.figures,
    "prediction": prediction.figures,
    "number_prediction": prediction.figures,
}


@dataclass(frozen=True, eq=False)
class _Section:
    question: str
    result: Result
    settings: dict[str, Any]
    features: list[str]
    figures: dict[str, Any]
    tables: list[TextTable]

    @property
    def has_details(self) -> bool:
        """Whether there is more to show than the summary."""
        return bool(self.figures or self.tables or self.result.notes or not self.result.finished)


def make_report(d: Domains, results: Result | Mapping[str, Result], *, rows: bool = False) -> str:
    """The report as HTML. It holds single rows of the data only with `rows`."""
    chosen = distinct_results(checked_results(d, results)).values()
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["setting"] = _setting
    template = files("tfs_core.export").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        d=d,
        answers=[result for result in chosen if isinstance(result, Relevance)],
        first_looks=[line for result in chosen for line in _relevance_lines(result)],
        comparisons=[result for result in chosen if isinstance(result, Comparison)],
        sections=[_section(d, result, rows) for result in chosen],
        data_figures=_as_json(domains.figures(d)),
        options=stated(Domains, d.options | {"notes": []}),
        versions=current_versions() | {name: version(name) for name in ("pandas", "plotly")},
        holds_rows=rows,
        today=datetime.date.today().isoformat(),
        plotly=get_plotlyjs(),
    )


def _relevance_lines(result: Result) -> list[str]:
    table = result.table if isinstance(result, Diagnosis) else None
    return [] if table is None else table.loc[table["topic"] == "relevance", "text"].tolist()


def _section(d: Domains, result: Result, rows: bool) -> _Section:
    kind = kind_of(result)
    figures = result.figures(d, rows)
    if rows and isinstance(result, Projection):
        figures["The rows in two dimensions"] = domains.projection_figure(result)
    if rows and isinstance(result, Shift) and result.overlap_summary:
        plane = project(d, seed=result.settings["seed"])
        figures["Target rows without relatives"] = shift.overlap_figure(result, plane)
    features = [] if isinstance(result, Selection | Relevance) else getattr(result, "features", [])
    tables = report_tables(d, result, rows)
    settings = stated(kind.function, result.settings)
    return _Section(kind.question, result, settings, features, _as_json(figures), tables)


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
