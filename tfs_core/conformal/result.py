"""The PASS cut of a source, row by row and in words."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.conformal import resampling
from tfs_core.conformal.scoring import offset_sentence
from tfs_core.domains.domains import Domains
from tfs_core.domains.handout import source_table, training_table
from tfs_core.problem.outcome import Classes, Number, Outcome
from tfs_core.result import Result, Tables
from tfs_core.wording import counted, joined

KEPT, DROPPED, SET_ASIDE = "kept", "dropped", "set aside"
CONFORMS, TIED = "conforms to the target", "tied at the cut"
CONFLICTS, UNLIKE = "its label conflicts with the target", "unlike any target row"
WEAK = "fits the target less well than the rows kept"
_UNEVEN_GAP = 0.4


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection(Result):
    """The PASS cut of a source."""

    kind = "selection"
    row_tables = ("dropped_rows", "kept_rows")
    bulky = ("beliefs", "tie_order", "resampled_target", "resampled_source")

    kept: Ints
    """Ascending positions in `domains.source`."""
    features: list[str]
    rows: pd.DataFrame
    """Every source row in its given order: source, label, score, p, mean_p, set_p, set_p_method,
    rank (from 1, within its cut), status, reason, unlike_target (whether it lies far from every
    target row) and kept_share (of the resampled targets, those that keep it). For a number also
    actual, predicted (both in its own units) and band: which fifth of the target's labels the
    row's would lie in."""
    target_rows: pd.DataFrame
    """The labelled target rows: row (its position), label and leave-one-out score; for a
    number also actual, predicted and band."""
    by_class: pd.DataFrame
    """Per class, or band: label, rows, kept and share."""
    shuffled_share: float
    """The share that the same cut keeps of this source when its labels are shuffled."""
    beliefs: Floats
    """The target model's class scores for each source row, in the order of `by_class`."""
    tie_order: Ints
    """The positions of the usable source rows, in the order that settles ties."""
    log: bool = False
    """Whether scores, beliefs and offsets are of a number's logarithm."""
    offsets: dict[str, float] = field(default_factory=dict)
    """For a number, how far each source's labels lie above what the target's model predicts."""
    dropped_rule: str = ""
    """A sentence that describes the dropped rows, if a simple rule does better than chance."""
    kept_counts: Ints = field(default_factory=lambda: np.arange(0))
    """How many rows each resampled target keeps."""
    resampled_target: Floats | None = None
    resampled_source: Floats | None = None
    """The scores behind those, as `resampling.resample` gives them; the source in `tie_order`."""

    @property
    def outcome(self) -> Outcome:
        return Number(self.log) if "band" in self.rows else Classes(tuple(self.by_class["label"]))

    @property
    def stratum_column(self) -> str:
        """The column of `rows` that holds the names in `by_class`."""
        return "band" if "band" in self.rows else "label"

    def coded_labels(self, positions: Ints) -> Labels:
        """Of some usable source rows, as they were scored: less any offset that was removed."""
        rows = self.rows.iloc[positions]
        y = self.outcome.encode(rows["label"])
        if self.settings["remove_offset"]:
            return y - rows["source"].map(self.offsets).to_numpy()
        return y

    @property
    def share(self) -> float:
        return len(self.kept) / max(1, len(self.tie_order))

    @property
    def is_unsteady(self) -> bool:
        """Whether other labelled target rows could well have given quite another cut."""
        counts = self.kept_counts
        return len(counts) > 0 and resampling.is_unsteady(counts, len(self.tie_order))

    @property
    def steadiness(self) -> str:
        """How many rows resampled targets drop; "" if there were none."""
        if not len(self.kept_counts):
            return ""
        low, high = resampling.usual_range(len(self.tie_order) - self.kept_counts)
        amount = f"{low:,} to {high:,} rows" if low < high else counted(low, "row")
        if self.is_unsteady:
            return f"The cut is too unsteady to act on: resampled targets drop {amount}."
        return f"Four in five of {len(self.kept_counts):,} resampled targets drop {amount}."

    @property
    def reasons(self) -> str:
        """How many rows are dropped for which reason."""
        counts = self.rows["reason"][self.rows["status"] == DROPPED].value_counts()
        told = {
            CONFLICTS: "a label that conflicts with the target",
            UNLIKE: "being unlike any target row",
            WEAK: "fitting less well than the rows kept",
            TIED: "a tie at the cut",
        }
        parts = [f"{counts[why]:,} for {words}" for why, words in told.items() if why in counts]
        return f"It drops {joined(parts)}." if parts else ""

    @property
    def findings(self) -> list[str]:
        steady = "" if self.is_unsteady else self.steadiness
        return [text for text in (self.reasons, self.dropped_rule, steady) if text]

    @property
    def summary(self) -> str:
        aside = len(self.rows) - len(self.tie_order)
        unusable = f"; {aside:,} more had to be set aside" if aside else ""
        text = (
            f"PASS keeps {len(self.kept):,} of {counted(len(self.tie_order), 'source row')} "
            f"({self.share:.0%}){unusable}. With their labels shuffled it would keep "
            f"{self.shuffled_share:.0%}."
        )
        unsteady = self.steadiness if self.is_unsteady else ""
        return " ".join(filter(None, [text, self.offset_removed, self._by_class, unsteady]))

    @property
    def offset_removed(self) -> str:
        return offset_sentence(self.offsets, self.log) if self.settings["remove_offset"] else ""

    @property
    def _by_class(self) -> str:
        """Names the classes that go whole, or else the two that fare most unalike."""
        noun, table = self.outcome.stratum_noun, self.by_class.dropna().sort_values("share")
        if not len(self.kept):
            return ""
        if gone := [f"{noun} {label}" for label in table["label"][table["kept"] == 0]]:
            return f"It drops every row of {joined(gone, 4)}."
        low, high = table.iloc[[0, -1]].to_dict("records")
        if high["share"] - low["share"] <= _UNEVEN_GAP:
            return ""
        return (
            f"It keeps {low['share']:.0%} of {noun} {low['label']} but {high['share']:.0%} of "
            f"{noun} {high['label']}."
        )

    @property
    def fates(self) -> pd.DataFrame:
        """The columns of `rows` that are handed back beside each source row."""
        resampled = ["kept_share"] if len(self.kept_counts) else []
        return self.rows.filter(["predicted", "score", "p", "status", "reason", *resampled])

    def is_of(self, d: Domains) -> bool:
        return len(self.rows) == len(d.source)

    def overview(self) -> list[pd.DataFrame]:
        return [self.by_class]

    def tables(self, d: Domains) -> Tables:
        offsets = self.offsets if self.settings["remove_offset"] else {}
        return cut_tables(d, self.features, self.kept, offsets, lambda: self.fates)


def cut_tables(
    d: Domains,
    features: list[str],
    kept: Ints,
    offsets: dict[str, float],
    fates: Callable[[], pd.DataFrame],
) -> Tables:
    """What a user takes away from a choice of source rows and features."""
    return {
        "kept_rows": lambda: source_table(d, fates()).iloc[kept],
        "dropped_rows": lambda: source_table(d, fates()).drop(index=kept),
        "features": lambda: pd.DataFrame({"feature": features}),
        "training_table": lambda: training_table(d, features, kept, offsets),
    }
