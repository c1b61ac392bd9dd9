"""What the stored results say about each paper."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, Claim, conformal_claims, swarm_claims
from tfs_core.papers.conformal import CONFORMAL_METHODS, STAND_IN
from tfs_core.papers.readings import READINGS
from tfs_core.papers.stored import CELL, CLOSE, Reproduction, stored
from tfs_core.papers.titles import ROWS


@dataclass(frozen=True)
class Paper:
    title: str
    citation: str
    claims: Callable[[Reproduction], list[Claim]]


PAPERS = {
    "conformal": Paper(
        "Conformal wrappers",
        "Zhou, Smirnov, Schoenmakers, Peeters and Jiang: Conformal Feature-Selection Wrappers for "
        "Instance Transfer.",
        conformal_claims,
    ),
    "swarm": Paper(
        "Swarm with complexity measures",
        "Castillo-García, Morán-Fernández and Bolón-Canedo: Feature selection for transfer "
        "learning using particle swarm optimization and complexity measures.",
        swarm_claims,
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
        return f"Of the paper's {len(self.claims)} claims, {tally}. {self.reproduction.summary}"

    @property
    def notes(self) -> list[str]:
        run = self.reproduction
        versions = ", ".join(f"{name} {number}" for name, number in run.versions.items())
        made = f"Seed {run.settings['seed']}; {run.seconds / 60:.0f} minutes of work; {versions}."
        return [*run.notes, made]


def findings_of(paper: str) -> Findings:
    reproduction = stored(paper)
    cells = reproduction.beside_published
    order = [*CONFORMAL_METHODS, *ROWS]
    tasks = sorted(cells["task"].unique(), key=lambda task: task == STAND_IN)
    places = cells["task"].map(tasks.index) * len(order) + cells["method"].map(order.index)
    cells = cells.loc[places.sort_values(kind="stable").index]
    return Findings(reproduction, cells, PAPERS[paper].claims(reproduction))


def other_readings(conformal: Reproduction) -> pd.DataFrame:
    """The cells that are far from the published ones, with a column for each reading tried.

    `all_folds` is one AUC over the rows of all folds, in place of the mean of the folds' AUCs.
    """
    cells = conformal.beside_published.rename(columns={"our_auc": "all_folds"})
    far = cells.loc[cells["difference"].abs() > CLOSE, [*CELL, "published", "value", "all_folds"]]
    tried = stored("conformal_readings").table.pivot(index=CELL, columns="reading", values="value")
    return far.join(tried.filter(list(READINGS)), on=CELL)
