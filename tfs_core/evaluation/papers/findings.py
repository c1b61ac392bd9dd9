"""What the stored results say about each paper."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tfs_core.data.spelling import counted
from tfs_core.evaluation.papers.claims import FAILS, HOLDS, UNTOLD, Claim
from tfs_core.evaluation.papers.conformal import CONFORMAL_METHODS
from tfs_core.evaluation.papers.conformal_claims import conformal_claims
from tfs_core.evaluation.papers.stored import Reproduction, stored
from tfs_core.evaluation.papers.titles import ROWS


@dataclass(frozen=True)
class Paper:
    title: str
    citation: str
    judge: Callable[[Reproduction], list[Claim]]


PAPERS = {
    "conformal": Paper(
        "Conformal wrappers",
        "Zhou, Smirnov, Schoenmakers, Peeters and Jiang: Conformal Feature-Selection Wrappers for "
        "Instance Transfer.",
        conformal_claims,
    ),
}


@dataclass(frozen=True, eq=False)
class Findings:
    reproduction: Reproduction
    cells: pd.DataFrame
    """`beside_published`, each task's methods in the order in which they are shown."""
    claims: list[Claim]

    @property
    def summary(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        verbs = {HOLDS: "hold", FAILS: "do not hold", UNTOLD: UNTOLD}
        parts = [f"{n} {v if n == 1 else verbs[v]}" for v in verbs if (n := counts[v])]
        tally = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
        return f"Of {counted(len(self.claims), 'claim')}, {tally}. {self.reproduction.summary}"

    @property
    def notes(self) -> list[str]:
        run = self.reproduction
        versions = ", ".join(f"{name} {number}" for name, number in run.versions.items())
        made = f"Seed {run.settings['seed']}; {run.seconds / 60:.0f} minutes of work; {versions}."
        return [*run.notes, made]


def findings(paper: str) -> Findings:
    reproduction = stored(paper)
    cells = reproduction.beside_published
    places = {name: place for place, name in enumerate(CONFORMAL_METHODS | ROWS)}
    cells = cells.sort_values("method", key=lambda names: names.map(places), kind="stable")
    first_met = {task: place for place, task in enumerate(reproduction.table["task"].unique())}
    cells = cells.sort_values("task", key=lambda names: names.map(first_met), kind="stable")
    return Findings(reproduction, cells, PAPERS[paper].judge(reproduction))
