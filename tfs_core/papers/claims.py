"""The claims of both papers, judged from a reproduction.

The conformal paper's hold only if they survive a test that allows for folds sharing their rows. Its
own test can refute one, since that is the test in whose terms it was made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.borrowing.gain import NEGLIGIBLE_GAIN
from tfs_core.catalogue.tasks import TASKS
from tfs_core.evaluation.titles import BASELINE
from tfs_core.evaluation.verdicts import holm
from tfs_core.papers.conformal import LONG_SEARCH, PAPER_LEVEL, RIVALS, STAND_IN, corrected_margin
from tfs_core.papers.stored import CELL, Reproduction
from tfs_core.papers.swarm import SWARM_TASKS, TIMINGS, mean_and_interval
from tfs_core.papers.titles import MEASURES, row_title, task_title
from tfs_core.swarm.measures import MEASURES as COMPLEXITY
from tfs_core.swarm.registry import CLASSIFIERS

HOLDS, FAILS, UNTOLD = "holds", "does not hold", "cannot be told"
_SAME_TARGET = {"student2": "student1"}
_NO_CELLS = "These results lack the cells that would tell."
_ACCURACY_MARGIN = 0.02

Finding = tuple[str, str]
"""A verdict on one task, and its figures in words."""


@dataclass(frozen=True)
class Claim:
    statement: str
    verdict: str
    """`HOLDS`, `FAILS` or `UNTOLD`."""
    evidence: str
    """The figures that decided it, in a sentence or two."""
    rule: str
    """What would make it hold or fail."""


def conformal_claims(reproduction: Reproduction) -> list[Claim]:
    table = reproduction.table
    cells = table[(table["task"] != STAND_IN) & (table["repeats"] > 0)]
    trees = cells[cells["classifier"] == "c45"]
    return [
        _beats_baseline(cells),
        _never_negative(cells),
        _leads("CFSWIT beats the other transfer methods.", cells, "cfswit", RIVALS),
        _leads("CDTIT leads among trees.", trees, "cdtit", ("cfswit", *RIVALS)),
    ]


@dataclass(frozen=True)
class Lead:
    """By how much one method's AUC is above another's, on average over the cells of both."""

    value: float
    margin: float
    cells: int
    ahead: int
    """In how many of them it is above."""

    @property
    def verdict(self) -> str:
        return HOLDS if self.value > self.margin else FAILS if self.value < -self.margin else UNTOLD

    def __str__(self) -> str:
        low, high = self.value - self.margin, self.value + self.margin
        return f"{self.value:+.3f} (95% interval {low:+.3f} to {high:+.3f})"


def mean_lead(cells: pd.DataFrame, method: str, other: str) -> Lead | None:
    """Cells with one target share their folds, so they are averaged fold by fold first."""
    own, theirs = (cells[cells["method"] == name] for name in (method, other))
    pairs = own.merge(theirs, on=["task", "classifier"], suffixes=("", "_other"))
    if pairs.empty:
        return None
    leads, margins = [], []
    for _, alike in pairs.groupby(pairs["task"].replace(_SAME_TARGET)):
        # A cell with fewer repeats has the first folds of one with more.
        by_fold = [
            np.subtract(a[: len(b)], b[: len(a)])
            for a, b in zip(alike["samples"], alike["samples_other"], strict=True)
        ]
        leads += [float(differences.mean()) for differences in by_fold]
        common = min(map(len, by_fold))
        mean = np.mean([differences[:common] for differences in by_fold], axis=0)
        margins.append(corrected_margin(mean, alike["folds"].iloc[0]) * len(alike) / len(pairs))
    ahead = sum(lead > 0 for lead in leads)
    return Lead(float(np.mean(leads)), float(np.linalg.norm(margins)), len(leads), ahead)


def _beats_baseline(cells: pd.DataFrame) -> Claim:
    statement = "CFSWIT beats its baseline."
    rule = (
        "It holds if the 95% interval of the mean gain in AUC lies above 0, and fails if it lies "
        "below."
    )
    if (lead := mean_lead(cells, "cfswit", BASELINE)) is None:
        return Claim(statement, UNTOLD, _NO_CELLS, rule)
    own = cells[cells["method"] == "cfswit"]
    evidence = (
        f"Its mean gain is {lead}. It is ahead in {lead.ahead} of {lead.cells} cells; the paper's "
        f"t-test calls it better in {(own['t_test'] == 'better').sum()}, and our test in "
        f"{(own['our_test'] == 'better').sum()}."
    )
    if longer := mean_lead(cells, LONG_SEARCH, "cfswit"):
        evidence += f" The longer search, in {longer.cells} cells, changes the AUC by {longer}."
    return Claim(statement, lead.verdict, evidence, rule)


def _never_negative(cells: pd.DataFrame) -> Claim:
    statement = "CFSWIT never transfers negatively."
    rule = (
        "It fails if the paper's t-test finds a loss in any cell, after Holm's correction for the "
        f"number of cells. It holds if our intervals rule out a loss of {NEGLIGIBLE_GAIN} in each."
    )
    own = cells[cells["method"] == "cfswit"]
    if own.empty:
        return Claim(statement, UNTOLD, _NO_CELLS, rule)
    losses = own[(holm(own["t_test_p"].to_numpy(dtype=float)) < PAPER_LEVEL) & (own["gain"] < 0)]
    safe = int((own["our_low"] > -NEGLIGIBLE_GAIN).sum())
    worst = own.loc[own["gain"].idxmin()]
    classifier = MEASURES["conformal"][worst["classifier"]]
    evidence = (
        f"It is below the baseline in {(own['gain'] < 0).sum()} of {len(own)} cells, and "
        f"significantly so by the paper's test in {len(losses)}. Its worst is "
        f"{worst['gain']:+.3f}, on {task_title(worst['task'])} with {classifier}. Our test "
        f"finds a loss in {(own['our_test'] == 'worse').sum()} and rules one out in {safe}."
    )
    return Claim(
        statement, FAILS if len(losses) else HOLDS if safe == len(own) else UNTOLD, evidence, rule
    )


def _leads(statement: str, cells: pd.DataFrame, method: str, rivals: tuple[str, ...]) -> Claim:
    rule = (
        "It holds if the 95% interval of its mean lead over each rival lies above 0, and fails if "
        "any lies below."
    )
    leads = {rival: lead for rival in rivals if (lead := mean_lead(cells, method, rival))}
    if not leads:
        return Claim(statement, UNTOLD, _NO_CELLS, rule)
    verdicts = [lead.verdict for lead in leads.values()]
    beaten = verdicts.count(HOLDS)
    verdict = FAILS if FAILS in verdicts else HOLDS if beaten == len(rivals) else UNTOLD
    closest = min(leads, key=lambda rival: (leads[rival].verdict != FAILS, leads[rival].value))
    values = cells.pivot(index=["task", "classifier"], columns="method", values="value")
    values = values[[method, *leads]].dropna(subset=method)
    evidence = (
        f"It has the highest AUC in {(values[method] >= values.max(axis=1)).sum()} of "
        f"{len(values)} cells, and is clearly ahead of {beaten} of its {len(rivals)} rivals. "
        f"Against the strongest, {row_title(closest)}, its mean lead is {leads[closest]}."
    )
    return Claim(statement, verdict, evidence, rule)


def swarm_claims(reproduction: Reproduction) -> list[Claim]:
    cells = reproduction.table.set_index(CELL)
    return [
        _on_both_tasks(
            cells,
            _faster,
            "Complexity fitness is faster than a classifier's, leaving out the MMD term.",
            "Holds if, on both tasks, the 95% intervals of the time per iteration of F1, F2 and F3 "
            "all lie below those of the three classifiers. Does not hold if one lies above.",
        ),
        _on_both_tasks(
            cells,
            _fewer_features,
            "Complexity fitness picks fewer features than kNN fitness.",
            "The mean share of F1, F2 and F3 less that of kNN, paired by run. Holds if its 95% "
            "interval lies below 0 on both tasks. Does not hold if it lies above 0 on either.",
        ),
        _on_both_tasks(
            cells,
            _as_accurate,
            "Complexity fitness is as accurate as kNN fitness.",
            "The mean accuracy of F1, F2 and F3 less that of kNN, over the three classifiers and "
            f"paired by run. Holds if its 95% interval lies above −{_ACCURACY_MARGIN} on both "
            "tasks. Does not hold if it lies below that on either.",
        ),
    ]


def _on_both_tasks(
    cells: pd.DataFrame, test: Callable[[pd.DataFrame, str], Finding], statement: str, rule: str
) -> Claim:
    verdicts, sentences = set(), []
    for task in SWARM_TASKS:
        try:
            verdict, figures = test(cells, task)
        except KeyError:
            verdict, figures = UNTOLD, "not all of its cells were run"
        verdicts.add(verdict)
        sentences.append(f"{TASKS[task].title}: {figures}.")
    overall = FAILS if FAILS in verdicts else UNTOLD if UNTOLD in verdicts else HOLDS
    return Claim(statement, overall, " ".join(sentences), rule)


def _faster(cells: pd.DataFrame, task: str) -> Finding:
    def times(column: str, fitnesses: Sequence[str]) -> pd.DataFrame:
        return cells.loc[[(task, column, f"swarm_{fitness}") for fitness in fitnesses]]

    def span(rows: pd.DataFrame) -> str:
        return f"{1000 * rows['value'].min():.3g} to {1000 * rows['value'].max():.3g} ms"

    measures, classifiers = times(TIMINGS[0], COMPLEXITY), times(TIMINGS[0], CLASSIFIERS)
    verdict = _verdict(
        measures["high"].max() < classifiers["low"].min(),
        measures["low"].max() > classifiers["high"].min(),
    )
    return verdict, (
        f"{span(measures)} an iteration against {span(classifiers)}, but "
        f"{span(times(TIMINGS[1], COMPLEXITY))} with the MMD term that only their presets use"
    )


def _fewer_features(cells: pd.DataFrame, task: str) -> Finding:
    ours, theirs = _paired_runs(cells, task, ["percent_features"])
    difference, low, high = mean_and_interval(ours - theirs)
    return _verdict(high < 0, low > 0), (
        f"{ours.mean():.1f}% of the features against {theirs.mean():.1f}%, "
        f"{_difference(difference, low, high, 1)}"
    )


def _as_accurate(cells: pd.DataFrame, task: str) -> Finding:
    ours, theirs = _paired_runs(cells, task, CLASSIFIERS)
    difference, low, high = mean_and_interval(ours - theirs)
    return _verdict(low > -_ACCURACY_MARGIN, high < -_ACCURACY_MARGIN), (
        f"accuracy {ours.mean():.3f} against {theirs.mean():.3f}, "
        f"{_difference(difference, low, high, 3)}"
    )


def _paired_runs(cells: pd.DataFrame, task: str, columns: Sequence[str]) -> tuple[Floats, Floats]:
    """Per run that all have, the mean over `columns` of the three measures, and of kNN fitness."""
    samples = [
        cells["samples"][task, column, f"swarm_{fitness}"]
        for fitness in (*COMPLEXITY, "knn")
        for column in columns
    ]
    runs = min(map(len, samples))
    values = np.array([own[:runs] for own in samples])
    return values[: -len(columns)].mean(axis=0), values[-len(columns) :].mean(axis=0)


def _verdict(holds: bool, fails: bool) -> str:
    return HOLDS if holds else FAILS if fails else UNTOLD


def _difference(mean: float, low: float, high: float, digits: int) -> str:
    reach = "one run" if np.isnan(low) else f"{low:+.{digits}f} to {high:+.{digits}f}"
    return f"a difference of {mean:+.{digits}f} ({reach})"
