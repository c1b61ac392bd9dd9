"""Before there are labels enough: what is known of a source, and which rows to label next.

The next rows are those that leave the least doubt about all the others. The doubt is the variance
of the target's own part in the borrowing model, which depends on where the labelled rows lie and
not on their labels. So no label of either domain steers the choice, and a test that shuffles labels
stays a fair one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.model import OWN_REACH, borrow
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.sheet import ROW, label_sheet
from tfs_core.errors import InputError, check_count
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, Tables, traced
from tfs_core.running.threads import one_thread
from tfs_core.shift.overlap import overlap
from tfs_core.wording import counted

MOST_PICKS = 1_000
_CANDIDATES, _PROBES, _MOST_LABELS = 5_000, 500, 2_000
# One class label says about as much of the log odds as a measurement with this variance.
_NOISE = 5.0
_OUTLOOK_TARGET_ROWS, _OUTLOOK_DRAWS = 5_000, 20_000
# The fit costs the cube of its rows.
_OUTLOOK_SOURCE_ROWS = 1_000


@dataclass(frozen=True, kw_only=True, eq=False)
class NextLabels(Result):
    kind = "next_labels"

    rows: Ints
    """Positions (`iloc`) in `domains.target`, the most useful first."""
    labels: int
    unlabelled: int

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"row": self.rows})

    @property
    def summary(self) -> str:
        beside = f", beside the {self.labels:,} labelled so far" if self.labels else ""
        return (
            f"Of {counted(self.unlabelled, 'target row')} without a label, label these "
            f"{len(self.rows):,} next, from the top: they say the most about the others{beside}."
        )

    def tables(self, d: Domains) -> Tables:
        return {"rows_to_label": lambda: label_sheet(d, self.rows)}

    def printed(self, d: Domains) -> list[pd.DataFrame]:
        sheet = label_sheet(d, self.rows).set_index(ROW).iloc[:, :-1]
        return [sheet.iloc[:, :6].fillna({d.label or "label": ""})]


@traced
def next_labels(
    d: Domains, count: int = 50, seed: int = 0, *, progress: ProgressCallback | None = None
) -> NextLabels:
    """Which unlabelled target rows would teach the most if they were labelled?

    Parameters
    ----------
    d : Domains
        Whose target has rows without a label.
    count : int
        How many rows to pick, up to 1,000. A shorter list is the start of a longer one.
    seed : int
        Of the sample that stands in for a large target.
    progress : callable, optional
        Called with a `Progress` for each pick. Returning True stops the work.

    Returns
    -------
    NextLabels
        `.rows` are positions in `d.target`, the most useful first. `label_sheet` makes a sheet of
        them to fill in.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(100, 40).domains
    >>> len(tfs.next_labels(d.replace(target=d.target.drop(columns="y")), count=5).rows)
    5
    """
    check_domains(d, needs_label=False)
    check_count("count", count)
    if count > MOST_PICKS:
        raise InputError(f"At most {MOST_PICKS:,} rows are picked at once: ask for fewer.")
    problem, rng = d.problem, stream(seed, "next labels")
    positions = np.setdiff1d(np.arange(len(d.target)), problem.target.positions)
    usable = np.flatnonzero(~np.isnan(problem.unlabelled).all(axis=1))
    if not len(usable):
        raise InputError("Every target row has a label, or is blank: add rows without a label.")
    candidates = rng.permutation(usable)[:_CANDIDATES]
    labelled = problem.target.X[rng.permutation(len(problem.target))[:_MOST_LABELS]]
    X, wanted = np.vstack([problem.unlabelled[candidates], labelled]), min(count, len(usable))
    picks: list[int] = []
    with one_thread():
        terms = Basis.of(X, problem.schema.levels, OWN_REACH, rng).design(X)
        terms = np.c_[terms, np.ones(len(X))]
        for pick in most_telling(terms[: len(candidates)], terms[len(candidates) :], wanted):
            picks.append(pick)
            if should_stop(progress, "Picking rows", len(picks), wanted):
                break
    notes = [f"Only {counted(wanted, 'row')} can still be labelled."] if wanted < count else []
    if len(candidates) < len(usable):
        notes += [f"They are picked from a seeded sample of {len(candidates):,} rows."]
    return NextLabels(
        rows=positions[candidates[picks]],
        labels=len(problem.target),
        unlabelled=len(positions),
        settings={"count": int(count), "seed": int(seed)},
        notes=notes,
        finished=len(picks) == wanted,
    )


def most_telling(candidates: Floats, labelled: Floats, count: int) -> Iterator[int]:
    """In turn, the candidate whose label most lowers the summed variance of the first 500.

    Rows are terms with independent standard normal weights. The covariance that the labels so far
    explain is `known.T @ known`, and each pick adds a line to `known`.
    """
    known = np.zeros((len(labelled) + count, len(candidates)))
    if len(labelled):
        factor = cholesky(labelled @ labelled.T + _NOISE * np.eye(len(labelled)), lower=True)
        known[: len(labelled)] = solve_triangular(factor, labelled @ candidates.T, lower=True)
    variance = np.sum(candidates**2, axis=1) - np.sum(known**2, axis=0) + _NOISE
    shared = candidates[:_PROBES] @ candidates.T - known[:, :_PROBES].T @ known
    taken = np.zeros(len(candidates), dtype=bool)
    for line in range(len(labelled), len(known)):
        lowers = np.einsum("ij,ij->j", shared, shared) / variance
        pick = int(np.where(taken, -1, lowers).argmax())
        yield pick
        taken[pick] = True
        told = candidates @ candidates[pick] - known[:line, pick] @ known[:line]
        known[line] = told = told / np.sqrt(variance[pick])
        variance -= told**2
        shared -= np.outer(told[:_PROBES], told)


def outlook(problem: Problem, seed: int) -> dict[str, float]:
    """The figures of `Relevance.outlook`. It reads no target label."""
    found = overlap(problem, seed)
    figures = {
        "covered": found.share_covered,
        "domain_auc": found.auc,
        "effective_rows": found.effective_rows,
        "source_rows": len(problem.source),
    }
    source = problem.source
    if problem.outcome.has_enough(source.y) and source.n_groups > 1:
        figures |= _source_scores(problem, seed)
    return {name: value for name, value in figures.items() if np.isfinite(value)}


def _source_scores(problem: Problem, seed: int) -> dict[str, float]:
    """Of the source's own model: on held-out source rows, and on classes drawn for the target.

    A number gets no expected score: its level may differ in the target, which no feature shows.
    """
    outcome, rng = problem.outcome, stream(seed, "outlook")
    sample = problem.sampled(0, _OUTLOOK_SOURCE_ROWS, seed).source
    fitted = borrow(replace(problem.without_source(), target=sample), None, seed)
    held_out, levelled = fitted.left_out()
    if not outcome.classes:
        return {"source_score": outcome.score(fitted.rows.y, held_out)}
    X = rng.permutation(problem.whole_target)[:_OUTLOOK_TARGET_ROWS]
    predicted = fitted.model.predict_proba(X)
    predicted = predicted[np.arange(_OUTLOOK_DRAWS) % len(predicted)]
    y = np.sum(predicted.cumsum(axis=1)[:, :-1] < rng.random((_OUTLOOK_DRAWS, 1)), axis=1)
    return {
        "source_score": outcome.score(fitted.rows.y, levelled),
        "expected_score": outcome.score(y, predicted),
    }
