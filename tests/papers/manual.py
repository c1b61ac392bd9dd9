"""The parts of docs/reproduction.md that are drawn from the stored results.

After storing new results, run `python -m tests.papers.manual`.
"""

import re
from functools import cache
from pathlib import Path

import pandas as pd

from tfs_core.papers.conformal import CONFORMAL_TASKS, STAND_IN
from tfs_core.papers.findings import findings_of, other_readings
from tfs_core.papers.readings import READINGS
from tfs_core.papers.stored import CLOSE
from tfs_core.papers.titles import MEASURES, row_title, task_title

PAGE = Path(__file__).parents[2] / "docs" / "reproduction.md"
MARKS = {"better": "↑", "worse": "↓"}
found = cache(findings_of)


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def claims(paper):
    rows = [[c.statement, f"**{c.verdict}**", c.evidence] for c in found(paper).claims]
    return f"{found(paper).summary}\n\n{table(['Claim', 'Verdict', 'Evidence'], rows)}"


def grid(paper, columns, heading, show, controls=()):
    """The published methods, and `controls`, against `columns`: each a task and a measure."""
    cells = found(paper).cells
    cells = cells[cells["published"].notna() | cells["method"].isin(controls)]
    by_name = {(cell.task, cell.classifier, cell.method): cell for cell in cells.itertuples()}
    methods = [m for m in cells["method"].unique() if any((*c, m) in by_name for c in columns)]
    rows = [
        [row_title(m), *(show(by_name[*c, m]) if (*c, m) in by_name else "" for c in columns)]
        for m in methods
    ]
    return table(["", *(heading(*column) for column in columns)], rows)


def auc(cell):
    ours = f"{cell.value:.2f}{MARKS.get(cell.t_test, '')}"
    ours = f"**{ours}**" if cell.our_test else ours
    return f"{ours} [{cell.published:.2f}{MARKS.get(cell.significance, '')}]"


def conformal_table(classifier):
    columns = [(task, classifier) for task in CONFORMAL_TASKS if task != STAND_IN]
    return grid("conformal", columns, lambda task, _: task_title(task), auc)


def swarm_figure(cell):
    digits = 0 if cell.classifier == "percent_features" else 2
    text = f"{cell.value:.{digits}f}"
    return text if pd.isna(cell.published) else f"{text} [{cell.published:.{digits}f}]"


def swarm_table(task):
    columns = [(task, name) for name in MEASURES["swarm"] if not name.startswith("seconds")]
    controls = "all_features", "random_knn"
    return grid("swarm", columns, lambda _, name: MEASURES["swarm"][name], swarm_figure, controls)


def swarm_times():
    def show(cell):
        return f"{1000 * cell.value:.1f} [{1000 * cell.published:,.0f}]"

    columns = [(task, "seconds_per_iteration") for task in ("gas", "tox171")]
    return grid("swarm", columns, lambda task, _: task_title(task), show)


def differences():
    far = other_readings(found("conformal").reproduction)
    gaps = far.filter(["all_folds", *READINGS]).sub(far["published"], axis=0).abs()
    near = (gaps <= CLOSE).any(axis=1).sum()
    return (
        f"In {near} of the {len(far)} far cells some other reading, or one AUC over the rows of "
        f"all folds, comes within {CLOSE}."
    )


def notes(paper):
    return " ".join(found(paper).notes)


def refreshed(text):
    """Each `<!-- function arguments -->` is followed by that function's text, to the end mark."""

    def part(match):
        name, *arguments = match[1].split()
        return f"<!-- {match[1]} -->\n{globals()[name](*arguments)}\n\n<!-- end -->"

    return re.sub(r"<!-- ([\w ]+) -->\n.*?<!-- end -->", part, text, flags=re.S)


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
