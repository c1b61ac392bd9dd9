"""The conformal paper's claims, judged on its four public tasks.

A claim holds only if it survives a test that allows for folds sharing their rows. The paper's own
test can refute one, since that is the test in whose terms it was made.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tfs_core.evaluation.candidates import BASELINE
from tfs_core.evaluation.verdicts import NEGLIGIBLE_GAIN, holm
from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, Claim
from tfs_core.papers.conformal import (
    LONG_SEARCH,
    PAPER_LEVEL,
    RIVALS,
    STAND_IN,
    corrected_margin,
)
from tfs_core.papers.stored import Reproduction
from tfs_core.papers.titles import MEASURES, row_title, task_title

_SAME_TARGET = {"student2": "student1"}
_NO_CELLS = "These results lack the cells that would tell."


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
        f"{(own['verdict'] == 'helps').sum()}."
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
        f"finds a loss in {(own['verdict'] == 'hurts').sum()} and rules one out in {safe}."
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
