"""The parts of docs/reproduction.md that are drawn from the stored results.

After storing new results, run `python -m tests.papers.manual`.
"""

import re
from functools import cache
from pathlib import Path

import pandas as pd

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


def grid(paper, columns, heading, show):
    """Methods against the `columns`, each a task and a measure."""
    cells = found(paper).cells
    by_name = {(cell.task, cell.classifier, cell.method): cell for cell in cells.itertuples()}
    methods = [m for m in cells["method"].unique() if any((*c, m) in by_name for c in columns)]
    rows = [
        [row_title(m), *(show(by_name[*c, m]) if (*c, m) in by_name else "" for c in columns)]
        for m in methods
    ]
    return table(["", *(heading(*column) for column in columns)], rows)


def auc(cell):
    text = f"{cell.value:.2f}{MARKS.get(cell.t_test, '')}{margin(cell)}"
    if pd.notna(cell.published):
        text += f" [{cell.published:.2f}{MARKS.get(cell.significance, '')}]"
    if cell.our_test:
        text += f" **{cell.our_test}**"
    return text + f" ({cell.repeats}×10)" * (cell.repeats < 10)


def margin(cell, digits=2, scale=1):
    """One run has no interval, and one that was cut off at 0 or 1 keeps its other half."""
    reach = max(cell.high - cell.value, cell.value - cell.low)
    return f" ±{scale * reach:.{digits}f}" if pd.notna(reach) else ""


def conformal_table(classifier):
    columns = [(task, classifier) for task in found("conformal").cells["task"].unique()]
    return grid("conformal", columns, lambda task, _: task_title(task), auc)


def swarm_figure(cell):
    digits = 1 if cell.classifier == "percent_features" else 3
    text = f"{cell.value:.{digits}f}{margin(cell, digits)}"
    return text if pd.isna(cell.published) else f"{text} [{cell.published:.{digits}f}]"


def swarm_table(task):
    columns = [(task, name) for name in MEASURES["swarm"] if not name.startswith("seconds")]
    runs = found("swarm").reproduction.settings["runs"][task]
    fewer = {row_title(method): count for method, count in runs.items() if count < 25}
    named = "Every fitness" if len(fewer) == len(runs) else ", ".join(fewer)
    note = f"\n\n{named} has {min(fewer.values())} of the paper's 25 runs." if fewer else ""
    return grid("swarm", columns, lambda _, name: MEASURES["swarm"][name], swarm_figure) + note


def swarm_times():
    def show(cell):
        theirs = f" [{1000 * cell.published:,.1f}]" * pd.notna(cell.published)
        return f"{1000 * cell.value:.2f}{margin(cell, scale=1000)}{theirs}"

    timings = {"seconds_per_iteration": "", "seconds_per_iteration_mmd": " with MMD"}
    columns = [(task, name) for task in ("gas", "tox171") for name in timings]
    return grid("swarm", columns, lambda task, name: task_title(task) + timings[name], show)


def readings():
    return table(["Reading", "Change"], [[f"`{n}`", r.description] for n, r in READINGS.items()])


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
