"""What was found to differ between two domains, and the sentences that say so."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.problem.outcome import rounded
from tfs_core.result import ERROR_RATE, Result
from tfs_core.shift.sizes import MAGNITUDES, NEGLIGIBLE
from tfs_core.wording import counted, listing

OVERALL, WITHIN_CLASS, GAPS, NO_SHIFT = "overall", "within a class", "share missing", "none found"
LEANS = 0.05
"""The reliance from which the model is said to lean on a feature."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Shift(Result):
    """MMD tests of each feature, of each feature within each class, and of all together."""

    kind = "shift"

    table: pd.DataFrame
    """A row per feature: feature, mmd2, p, q, permutations; class_mmd2 and class_q, of the class
    in which it differs most surely; missing_source, missing_target and missing_q; usefulness for
    the target's label; and shift, the first kind of difference found.

    Then size, in standard deviations, and class_size, the largest in a class that differs;
    magnitude, direction and change, in words, which are of that class where it tells the story;
    and reliance, from 0 to 1: how much a model of the source leans on it."""
    by_class: pd.DataFrame
    """A row per class and feature: label, feature, mmd2, p, q, permutations, size, direction and
    change."""
    joint_mmd2: float
    joint_p: float
    balance_p: float
    """The test that the label itself is distributed alike; NaN for a target without labels."""
    joint_q: float
    balance_q: float
    """Those two p, corrected like every q here for all the tests that were made."""
    label_shift: dict[str, float] = field(default_factory=dict)
    """Of a number, for which bands of it stand in for classes: its own mmd2 and p, and in each
    domain its median and spread (between the quartiles), as source_median and so on."""
    joint_reliance: float | None = None
    """The reliance on all of `notable` together. None if there is no such feature, or no model."""
    share_covered: float | None = None
    """The share of target rows that have relatives in the source. None if it was not reached."""
    uncovered: Ints = field(default_factory=lambda: np.arange(0))
    """The others, as ascending positions in `domains.target`."""
    uncovered_rule: str = ""
    """A sentence that describes them, if a simple rule does."""

    @property
    def label_summary(self) -> str:
        """How a number differs between the domains; "" for classes, or without target labels."""
        if not self.label_shift:
            return ""
        said = {name: rounded(value) for name, value in self.label_shift.items()}
        state = "differs" if self.balance_q < ERROR_RATE else "shows no clear difference"
        return (
            f"The label itself {state}: its median is {said['source_median']} in the source and "
            f"{said['target_median']} in the target, and its middle half is "
            f"{said['source_spread']} wide in the source and {said['target_spread']} in the target."
        )

    @property
    def shifted(self) -> list[str]:
        """The features that differ overall (q < 0.05), by falling MMD²."""
        found = self.table[self.table["shift"] == OVERALL]
        return found.sort_values("mmd2", ascending=False, kind="stable")["feature"].tolist()

    @property
    def ranked(self) -> pd.DataFrame:
        """`table` by falling size, those that differ first."""
        table = self.table
        return table.iloc[np.lexsort([-leading_size(table), table["shift"] == NO_SHIFT])]

    @property
    def notable(self) -> pd.DataFrame:
        """The part of `ranked` whose values differ, and by more than is negligible."""
        table = self.ranked
        return table[
            table["shift"].isin([OVERALL, WITHIN_CLASS]) & (table["magnitude"] != NEGLIGIBLE)
        ]

    def notable_of_kind(self, kind: str) -> list[str]:
        """The features with this kind of shift by falling size, without the negligible ones."""
        table = self.ranked if kind == GAPS else self.notable
        return table["feature"][table["shift"] == kind].tolist()

    @property
    def leaned_on(self) -> list[str]:
        """The notable features on which the model leans, most first."""
        table = self.notable.sort_values("reliance", ascending=False, kind="stable")
        return table["feature"][table["reliance"] >= LEANS].tolist()

    @property
    def summary(self) -> str:
        label = self.label_summary if self.balance_q < ERROR_RATE else ""
        return " ".join(filter(None, [self._feature_summary(bool(label)), self.largest, label]))

    @property
    def findings(self) -> list[str]:
        texts = self.gaps_summary, self.reliance_summary, self.overlap_summary
        return [text for text in texts if text]

    @property
    def gaps_summary(self) -> str:
        """The features whose share of blanks differs, whatever else does."""
        table = self.table[self.table["missing_q"] < ERROR_RATE]
        if table.empty:
            return ""
        widest = table.loc[(table["missing_source"] - table["missing_target"]).abs().idxmax()]
        text = (
            f"{widest['feature']} is blank in {widest['missing_source']:.0%} of the source and "
            f"{widest['missing_target']:.0%} of the target."
        )
        if others := table["feature"].drop(widest.name).tolist():
            text += f" The share of blanks also differs in {listing(others, 4)}."
        return text

    @property
    def largest(self) -> str:
        """The largest notable shift, in the user's units; "" if there is none."""
        if not len(table := self.notable):
            return ""
        size, change = leading_size(table).iloc[0], table["change"].iloc[0]
        return f"The largest shift is {size:.2f} standard deviations: {change}."

    @property
    def negligible_summary(self) -> str:
        table = self.ranked
        count = table["shift"].isin([OVERALL, WITHIN_CLASS]).sum() - len(self.notable)
        if not count:
            return ""
        others = count < (table["shift"] != NO_SHIFT).sum()
        which = f"{count:,} more" if others else f"{count:,} of {counted(len(table), 'feature')}"
        return (
            f"{which} {'differs' if count == 1 else 'differ'} only negligibly, by less than "
            f"{MAGNITUDES['small']} standard deviations."
        )

    @property
    def reliance_summary(self) -> str:
        if self.joint_reliance is None:
            return ""
        share = f"{self.joint_reliance:.0%} of the variation in its predictions"
        if names := self.leaned_on:
            text = f"Of the shifted features, a model of the source leans on {listing(names, 4)}."
            return f"{text} What has shifted drives {share}."
        if self.joint_reliance < LEANS:
            return f"A model of the source hardly uses what has shifted: that drives {share}."
        return (
            f"A model of the source leans on no one shifted feature. Together they drive {share}."
        )

    @property
    def overlap_summary(self) -> str:
        if self.share_covered is None:
            return ""
        if not (count := len(self.uncovered)):
            return "Every target row has relatives in the source."
        text = (
            f"{count:,} of the target's rows ({1 - self.share_covered:.0%}) "
            f"{'has' if count == 1 else 'have'} no relatives in the source, where chance gives "
            "about 1%."
        )
        return f"{text} {self.uncovered_rule}".strip()

    def _feature_summary(self, label_differs: bool) -> str:
        sentences: list[str] = []
        within = "among rows with like labels" if self.label_shift else "within a class"
        for kind, one, many in (
            (OVERALL, "differs between source and target", "differ between source and target"),
            (WITHIN_CLASS, f"differs only {within}", f"differ only {within}"),
            (GAPS, "differs only in the share missing", "differ only in the share missing"),
        ):
            if names := self.notable_of_kind(kind):
                count = (
                    ("other" if len(names) == 1 else "others")
                    if sentences
                    else f"of {counted(len(self.table), 'feature')}"
                )
                verb = one if len(names) == 1 else many
                sentences.append(f"{len(names):,} {count} {verb}: {listing(names, 4)}.")
        if text := " ".join([*sentences, self.negligible_summary]).strip():
            return text
        if self.joint_q < ERROR_RATE:
            return f"No single feature differs, but together they do (q = {self.joint_q:.3f})."
        if label_differs:
            return "No difference was found in the features."
        if self.balance_q < ERROR_RATE:
            return "The class balance differs, but no difference was found in the features."
        return "No difference was found between source and target. A small one could go unseen."

    def overview(self) -> list[pd.DataFrame]:
        told = ["feature", "size", "magnitude", "reliance", "mmd2", "p", "q", "class_q", "shift"]
        table = self.ranked[[*told, "change"]].round({"size": 2, "reliance": 2})
        return [table.dropna(axis=1, how="all")]


def is_class_led(table: pd.DataFrame) -> pd.Series:
    """Where a class tells the story: the shift over all rows is chance, negligible or far less."""
    size, within, least = table["size"], table["class_size"], MAGNITUDES["small"]
    slight = (within >= least) & ((size < least) | (size < within / 2))
    return (table["shift"] == WITHIN_CLASS) | slight


def leading_size(table: pd.DataFrame) -> pd.Series:
    """The size by which a feature is ranked: over all rows, unless a class tells the story."""
    return table["class_size"].where(is_class_led(table), table["size"])
