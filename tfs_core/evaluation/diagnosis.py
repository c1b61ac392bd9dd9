"""A first look at two domains: whether the source is relevant and what differs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from tfs_core.borrowing.examination import relevance
from tfs_core.conformal.result import Selection
from tfs_core.conformal.selection import cut_source
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.overview import class_balance
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier
from tfs_core.progress import ProgressCallback
from tfs_core.result import ERROR_RATE, Conclusion, Result, traced
from tfs_core.shift.answer import GAPS, LEANS, OVERALL, WITHIN_CLASS, Shift
from tfs_core.shift.features import measure_features
from tfs_core.wording import counted, listing


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnosis(Result):
    kind = "diagnosis"

    table: pd.DataFrame
    """A row per line: `topic` (relevance, balance, moved, meaning, gaps, reliance or conflict),
    whether something was `found`, the `text`, and the `feature` that shows it best, or else ""."""

    @property
    def summary(self) -> str:
        return " ".join(self.table["text"])

    @property
    def conclusion(self) -> Conclusion | None:
        lines = self.table.loc[self.table["topic"] == "relevance", "text"]
        return Conclusion("", lines.iloc[0]) if len(lines) else None


class _Line(NamedTuple):
    topic: str
    found: bool
    text: str
    feature: str = ""


@traced
def diagnose(
    d: Domains,
    classifier: Any = DEFAULT_LEARNER,
    seed: int = 0,
    *,
    progress: ProgressCallback | None = None,
) -> Diagnosis:
    """What stands out? The source's relevance, the shift and the PASS cut, in a few sentences.

    Parameters
    ----------
    d : Domains
        The source and the target.
    classifier : str or estimator
        The learner of the PASS cut, and of the model whose reliance on each feature is measured.
    seed : int
        Of the tests, and of any sampling.
    progress : callable, optional
        Called with a `Progress`. Returning True stops the work.

    Returns
    -------
    Diagnosis
        `.table` has a row for each sentence, and `.summary` joins them.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> tfs.diagnose(tfs.make_planted(100, 40).domains).table["topic"].iloc[0]
    'relevance'
    """
    check_domains(d, needs_label=False)
    shift = measure_features(d, seed, classifier, progress=progress)
    labelled = d.outcome.has_enough(d.problem.target.y)
    lines, finished = [], shift.finished
    if d.label is not None and finished:
        answer = relevance(d, seed, progress=progress)
        lines.append(_Line("relevance", answer.relation != "unclear", answer.summary))
        finished = answer.finished
    if labelled and pd.notna(shift.balance_p):
        lines.append(_balance(d, shift))
    lines.append(_moved(shift))
    link = "classes" if d.classes else "label"
    for topic, kind, what in (
        (
            "meaning",
            WITHIN_CLASS,
            f"The link to the {link} differs, though the histogram does not, in",
        ),
        ("gaps", GAPS, "The share of missing values differs in"),
    ):
        if names := shift.notable_of_kind(kind):
            lines.append(_Line(topic, True, f"{what} {listing(names, 4)}.", names[0]))
    if shift.joint_reliance is not None:
        first = [*shift.leaned_on, *shift.notable["feature"]][0]
        lines.append(
            _Line("reliance", shift.joint_reliance >= LEANS, shift.reliance_summary, first)
        )
    if labelled and finished:
        lines.append(_conflict(cut_source(d, classifier, seed=seed)))
    return Diagnosis(
        settings={"classifier": describe_classifier(classifier), "seed": seed},
        finished=finished,
        table=pd.DataFrame(lines),
    )


def _balance(d: Domains, shift: Shift) -> _Line:
    if shift.label_shift:
        return _Line("balance", shift.balance_q < ERROR_RATE, shift.label_summary)
    table = class_balance(d)
    # With two classes both gaps are equal, and the positive one, which is last, is named.
    gaps = (table["source_share"] - table["target_share"]).abs().round(9)
    widest = table.loc[gaps[::-1].idxmax()]
    shares = (
        f"class {widest['label']} is {widest['source_share']:.0%} of the source and "
        f"{widest['target_share']:.0%} of the target"
    )
    if shift.balance_q < ERROR_RATE:
        return _Line("balance", True, f"The class balance differs: {shares}.")
    return _Line("balance", False, f"The class balance shows no clear difference: {shares}.")


def _moved(shift: Shift) -> _Line:
    if names := shift.notable_of_kind(OVERALL):
        among = counted(len(shift.table), "feature")
        text = f"{len(names):,} of {among} moved: {listing(names, 4)}."
        text = f"{text} {shift.negligible_summary}".strip()
        return _Line("moved", True, f"{text} {shift.largest}", shift.notable["feature"].iloc[0])
    if shift.shifted:
        return _Line("moved", False, shift.negligible_summary, shift.shifted[0])
    if shift.joint_q < ERROR_RATE:
        return _Line("moved", True, "No single feature moved, but together they differ.")
    return _Line("moved", False, "No feature was found to have moved.")


def _conflict(selection: Selection) -> _Line:
    """What the cut keeps. Which rows mislead is for the relevance line to say."""
    keeps = f"The cut keeps {selection.share:.0%} of the source's rows."
    return _Line("conflict", False, f"{keeps} {selection.offset_removed}".strip())
