"""The answer to "is this source relevant?", and the same in words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.result import Conclusion, Result
from tfs_core.wording import counted, is_are, joined

COLUMNS = ["relatedness", "low", "high", "p", "q", "relation", "gain", "gain_low", "gain_high"]
COLUMNS += ["verdict", "labels_worth", "worth_low", "score", "p_gain", "agreement", "rows", "mmd2"]
PLACEBO_QUANTILES = np.arange(1, 100) / 100
# The median and the largest error of the expected AUC, from `benchmarks/before_labels.py`.
_USUAL_MISS, _WORST_MISS = 0.03, 0.08
_THIN_COVER = 0.8
_LEAST_SHOWN = 0.0005


@dataclass(frozen=True, kw_only=True, eq=False)
class Relevance(Result):
    kind = "relevance"

    relation: str
    """Of all sources together: related, opposite, unrelated or unclear."""
    verdict: str
    """helps, hurts or unclear: the same model with the sources and without."""
    together: dict[str, Any]
    """The columns of `table`, for all sources as one."""
    table: pd.DataFrame
    """By source, the closest first. `q`, `relation`, `verdict` and the gain's interval allow for
    the number of sources.

    - relatedness, low, high: from 1 (the same rule) to -1 (its opposite), with a 95% interval.
    - agreement, p, q: the correlation of its model with the target's labels, against the placebo's.
    - score, gain, gain_low, gain_high, p_gain: the held-out AUC or R² of `auto` with it, and over
      `auto` without any source.
    - labels_worth, worth_low: where it helps, how many more target labels would do as much, as an
      estimate and at least.
    - rows, mmd2: its size, and how far its features lie from the target's.
    """
    features: pd.DataFrame
    """By feature: its correlation with the label in the source and in the target (low, high), q and
    differs, the effect (carries over, differs, reverses or unclear), and the contrast measured."""
    labels: int
    score_name: str
    leave_out: list[str] = field(default_factory=list)
    """Sources without which `auto` does clearly better than with all."""
    conflicts: list[dict[str, Any]] = field(default_factory=list)
    """What `auto` mended, as `find_conflicts` names it. The figures are of the mended source."""
    past: str = ""
    """With a time, how far back the source is worth using, as a sentence."""
    obstacle: str = ""
    """Why nothing could be tested."""
    cure: str = ""
    """What to do about the obstacle."""
    placebo: Floats = field(default_factory=lambda: np.empty(0))
    """The percentiles 1 to 99 of the agreement that chance gives all sources together."""
    placebos: dict[str, Floats] = field(default_factory=dict)
    """The same for each source."""
    scored: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For each labelled target row: row, the score that the sources' model gives it, and label."""
    scored_class: str = ""
    """The class that those scores are for, if the outcome has classes."""
    outlook: dict[str, float] = field(default_factory=dict)
    """Where labels are too few for a test, what is known without them, of all sources together.

    - covered: the share of target rows with relatives in the source.
    - domain_auc: how well a classifier tells the domains apart; 0.5 is not at all.
    - effective_rows, source_rows: the source's size, weighted to resemble the target and whole.
    - source_score, expected_score: of the source's model on held-out source rows, and on the target
      *if* its labels follow the same rule. Absent where the source has no labels to learn from,
      and the second for a number.
    """

    @property
    def relatedness(self) -> float:
        return float(self.together["relatedness"])

    @property
    def gain(self) -> float:
        return float(self.together["gain"])

    @property
    def labels_worth(self) -> float:
        """Probably it takes so many more labels to do as much. NaN unless the sources help."""
        return float(self.together["worth_low"])

    @property
    def worth_in_words(self) -> str:
        if self.verdict == "helps" and self.labels_worth >= 1:
            return f"at least {_rounded_down(self.labels_worth):,}"
        return "none" if self.relation == "unrelated" or self.verdict == "hurts" else "unknown"

    @property
    def summary(self) -> str:
        return f"{self.finding} {self.advice}"

    @property
    def finding(self) -> str:
        if self.obstacle:
            parts = [self.obstacle_in_words, self.overlap_in_words, self.hope_in_words]
        else:
            parts = [self._relation_in_words(), self._gain_in_words()]
            parts += [self._sources_in_words(), self._effects_in_words()]
            if self.relation != "unrelated":
                parts.append(self.past)
        return " ".join(filter(None, parts))

    @property
    def obstacle_in_words(self) -> str:
        unclear = f"Whether {self._subject} relevant is unclear, as {self.obstacle}."
        return unclear if self.obstacle else ""

    @property
    def overlap_in_words(self) -> str:
        if not (known := self.outlook):
            return ""
        return (
            f"{known['covered']:.0%} of the target's rows have relatives in the source, and a "
            f"classifier tells the domains apart with an AUC of {known['domain_auc']:.2f}. "
            f"Weighted to resemble the target, the source's {known['source_rows']:,.0f} rows "
            f"count as {known['effective_rows']:,.0f}."
        )

    @property
    def hope_in_words(self) -> str:
        """The score to expect, with its condition and its error."""
        if "expected_score" not in self.outlook:
            return ""
        thin = self.outlook["covered"] < _THIN_COVER
        return (
            "If the target's labels follow the same rule"
            f"{', also where the source has no rows' if thin else ''}, expect an "
            f"{self.score_name} of about {self.outlook['expected_score']:.2f} from the source "
            "alone. Only labels can test that “if”: on public tasks this figure was typically off "
            f"by {_USUAL_MISS:.2f}, and once by {_WORST_MISS:.2f}."
        )

    @property
    def advice(self) -> str:
        """What to do."""
        if self.obstacle:
            return self.cure
        if self.verdict == "hurts":
            return "Do not borrow: predict from the target alone, and label more target rows."
        several = len(self.table) > 1
        them = "them" if several else "it"
        if several and (self.leave_out or self.relation in ("related", "opposite")):
            return self._advice_on_several()
        if self.relation == "related" and self.gain < _LEAST_SHOWN:
            return (
                "No gain shows: the target's own labels may teach as much. Predict with auto, "
                "which borrows only as far as the labels bear out."
            )
        return {
            "related": f"Use it. Predict with auto{', which mends it' if self.conflicts else ''}.",
            "opposite": "Check how the label is coded, and do not pool it with the target. "
            "Predict with auto, which turns it round.",
            "unrelated": "Look for another source, or label more target rows. Predict with auto, "
            f"which all but ignores {them}.",
            "unclear": "Label more target rows to tell. Meanwhile predict with auto, which borrows "
            "only as far as the labels bear out.",
        }[self.relation]

    def named(self, relation: str) -> list[str]:
        """The sources with that relation, best first."""
        return self.table.index[self.table["relation"] == relation].tolist()

    @property
    def _subject(self) -> str:
        several = len(self.table) > 1
        return f"the {len(self.table):,} sources together are" if several else "the source is"

    @property
    def _only_singly(self) -> bool:
        """Whether the relation is that of single sources, which cancel or drown when pooled."""
        found = self.relation in ("related", "opposite")
        return found and self.together["low"] <= 0 <= self.together["high"]

    def _relation_in_words(self) -> str:
        row, subject = self.together, self._subject
        figures = f"relatedness {row['relatedness']:.2f}, 95% interval {row['low']:.2f} to "
        figures += f"{row['high']:.2f}"
        if self.relation == "unclear":
            return f"{self.labels:,} labels cannot tell whether {subject} related ({figures})."
        subject = subject.capitalize()
        if self.relation == "unrelated":
            return f"{subject} unrelated, with nothing to teach about the target's labels."
        if self._only_singly:
            return f"At least one source is {self.relation} to the target, though not all as one."
        exceptions = joined([each["exception"] for each in self.conflicts])
        but = f", but for {exceptions}" if self.conflicts else ""
        return f"{subject} {self.relation} to the target ({figures}){but}."

    def _gain_in_words(self) -> str:
        row = self.together
        if self.relation == "unrelated" and self.verdict != "hurts":
            return ""
        change = f"the held-out {self.score_name} from {row['score'] - row['gain']:.3f} to "
        change += f"{row['score']:.3f}"
        if self.verdict == "optimistic":
            return (
                f"Borrowing takes {change}, but all this is optimistic, as the source was picked "
                "or mended by looking at these labels."
            )
        if self.verdict == "hurts":
            return f"Borrowing hurts: it lowers {change}."
        if self.verdict != "helps":
            return f"Borrowing takes {change}, which could be luck."
        if self.worth_in_words == "unknown":
            return f"Borrowing helps: it raises {change}."
        worth = f"{self.worth_in_words} more labels probably would"
        return f"Borrowing helps: it raises {change}, as {worth}."

    def _effects_in_words(self) -> str:
        if self.relation == "unrelated" or self._only_singly:
            return ""
        parts = []
        mended = {each["feature"] for each in self.conflicts if each["kind"] != "subgroup"}
        for effect, several in (("reverses", "reverse"), ("differs", "differ")):
            names = self.features.index[self.features["effect"] == effect].tolist()
            names = [name for name in names if name not in mended]
            noun, verb = ("effect", effect) if len(names) == 1 else ("effects", several)
            if names:
                parts.append(f"The {noun} of {joined(names, 4)} {verb}.")
        return " ".join(parts)

    def _sources_in_words(self) -> str:
        if len(self.table) == 1 or not (self.named("related") or self.named("opposite")):
            return ""
        parts = []
        for relation in ("related", "opposite", "unrelated", "unclear"):
            if names := self.named(relation):
                who = joined(names) if len(self.table) <= 4 else f"{len(names):,}"
                parts.append(f"{who} {is_are(len(names))} {relation}")
        return f"One by one, {'; '.join(parts)}."

    def _advice_on_several(self) -> str:
        parts = []
        if opposite := self.named("opposite"):
            parts.append(f"Check how the label is coded in {_some(opposite)}.")
        if self.leave_out:
            parts.append(
                f"Leave out {_some(self.leave_out)}: on held-out rows that beats keeping all. "
                "Predict with auto."
            )
        else:
            start = "Keep" if self.gain >= _LEAST_SHOWN else "No gain shows, but none need go: keep"
            parts.append(f"{start} them all and predict with auto, which weighs each itself.")
        return " ".join(parts)

    @property
    def conclusion(self) -> Conclusion:
        return Conclusion(self.verdict, self.summary)

    def overview(self) -> list[pd.DataFrame]:
        if self.obstacle:
            return []
        told = ["relation", "relatedness", "low", "high", "q", "verdict", "gain", "rows"]
        effects = self.features[["contrast", "source", "target", "low", "high", "effect"]]
        return [self.table[told], effects.round(2)]


def _some(names: list[str]) -> str:
    return joined(names) if len(names) <= 4 else counted(len(names), "source")


def _rounded_down(count: float) -> int:
    """To one significant digit."""
    unit = 10 ** int(np.log10(count))
    return int(count // unit * unit)
