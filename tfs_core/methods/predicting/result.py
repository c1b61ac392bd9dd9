"""What predictions of classes and of a number have in common."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.errors import InputError
from tfs_core.methods.predicting.coverage import check_coverage, is_plausible, units_needed
from tfs_core.result import Result
from tfs_core.wording import counted, listing


@dataclass(frozen=True, kw_only=True, eq=False)
class Predicted(Result):
    """Predictions for new rows, and out-of-fold ones for the labelled target rows."""

    region: ClassVar[str]
    """What holds a row's label: "set" or "interval"."""

    rows: Ints
    """The positions (`iloc`) of the predicted rows, in the later table or in `domains.target`."""
    out_of_fold: Floats
    """For the labelled target rows, each from a model that never saw it. Empty if unchecked."""
    truth: Labels
    """Those rows' labels: places in `classes`, or numbers in the user's units."""
    details: dict[str, Any]
    """What the method learned from all labelled rows."""
    later: pd.DataFrame | None = None
    """The later table as it was given; None if the target's own rows were predicted."""
    ids: pd.DataFrame | None = None
    """The user's own column that names the predicted rows, if there is one."""
    unfamiliar: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame({"place": np.arange(0), "column": [], "why": []})
    )
    """For each such row its `place` among `rows`, the `column` to blame, and `why`."""
    units: int | None = None
    """How many labelled rows, or groups of them, calibrate a coverage. None if none was asked."""
    check: pd.DataFrame | None = None
    """For each labelled row, its label's conformal `p` among so many other `units`."""

    @property
    def table(self) -> pd.DataFrame:
        raise NotImplementedError

    @property
    def table_with_ids(self) -> pd.DataFrame:
        """`table`, with the user's own id in place of `row`."""
        table = self.table
        if self.ids is None:
            return table
        table = table.drop(columns="row")
        ids = self.ids.rename(columns=lambda name: f"your {name}" if name in table else name)
        return pd.concat([ids, table], axis=1)

    @property
    def is_checked(self) -> bool:
        return len(self.truth) > 0

    @property
    def coverage(self) -> float | None:
        return None if self.units is None else self.settings.get("coverage")

    def at_coverage(self, coverage: float | None) -> Self:
        """With other sets or intervals, and no new fit."""
        check_coverage(coverage)
        if self.units is None and coverage is not None:
            raise InputError("This was predicted without a coverage: predict again with one.")
        asked = replace(self, settings=self.settings | {"coverage": coverage})
        notes = [note for note in self.notes if note != self.shortage]
        return replace(asked, notes=[*filter(None, [asked.shortage]), *notes])

    @property
    def shortage(self) -> str:
        """A sentence if the labels are too few for the coverage."""
        if self.coverage is None or (self.units or 0) >= (needed := units_needed(self.coverage)):
            return ""
        units = "groups" if len(self.truth) > (self.units or 0) else "rows"
        found = f", and there are {self.units:,}. Label more, or ask for less"
        return (
            f"Too few labels for a coverage of {percent(self.coverage)}, so the {self.region}s "
            f"rule nothing out: that takes {needed:,} labelled target {units}"
            f"{found if self.is_checked else ' whose labels differ'}."
        )

    def held(self) -> pd.DataFrame:
        """How often the sets or intervals held labels that had no part in making them.

        For all labelled rows, then by class or by size of prediction: value, its 95% low and high,
        and rows. Empty where the labels are too few to tell.
        """
        lines = {}
        coverage, check = self.coverage, self.check
        if coverage and check is not None and check["units"].min() >= units_needed(coverage):
            inside = is_plausible(check["p"].to_numpy(), coverage)
            kinds = {"all rows": np.ones(len(inside), dtype=bool), **self._kinds_of_rows()}
            lines = {name: (*share(inside[m]), m.sum()) for name, m in kinds.items() if m.any()}
        index = pd.Index(list(lines), name="held for")
        return pd.DataFrame(list(lines.values()), index, ["value", "low", "high", "rows"])

    @property
    def summary(self) -> str:
        opening = "Every target row has a label: give a later table to predict."
        if len(self.rows):
            opening = f"Predicted {counted(len(self.rows), 'row')}{self._found()}."
        if not self.finished:
            trust = [self._unfinished()]
        elif not self.is_checked:
            trust = ["Nothing could be checked: that takes target rows with different labels."]
        else:
            held_out = f"On the {len(self.truth):,} labelled rows, held out fold by fold"
            trust = [f"{held_out}, {self._quality()}.", self._uncertainty()]
        return " ".join(filter(None, [opening, self._warning(), *trust]))

    def _warning(self) -> str:
        if not (count := len(self.unfamiliar)):
            return ""
        columns = self.unfamiliar["column"].value_counts().index
        subject = "1 row is" if count == 1 else f"{count:,} rows are"
        return f"Beware: {subject} unfamiliar (see {listing(columns, 3)})."

    def _uncertainty(self) -> str:
        if self.coverage is None:
            return ""
        regions = f"{percent(self.coverage)} {self.region}s"
        if self.shortage:
            return f"The labels are too few for {regions}."
        parts = [self._size()] if len(self.rows) else []
        if len(held := self.held()):
            parts.append(f"held for {held['value'].iloc[0]:.0%} of the labelled rows")
        return f"The {regions} {', and '.join(parts)}." if parts else ""

    def _framed(self, columns: dict[str, Any]) -> pd.DataFrame:
        places = pd.RangeIndex(len(self.rows))
        marks = self.unfamiliar.set_index("place").astype("str").reindex(places, fill_value="")
        return pd.DataFrame(
            {"row": self.rows, **columns, "unfamiliar": places.isin(self.unfamiliar["place"])}
            | {"unfamiliar_column": marks["column"], "unfamiliar_why": marks["why"]}
        )

    def _unfinished(self) -> str:
        return "The work was stopped before the predictions were checked."

    def _found(self) -> str:
        raise NotImplementedError

    def _quality(self) -> str:
        raise NotImplementedError

    def _size(self) -> str:
        raise NotImplementedError

    def _kinds_of_rows(self) -> dict[str, Bools]:
        raise NotImplementedError


def percent(coverage: float) -> str:
    return f"{100 * coverage:.6g}%"


def share(outcomes: Bools) -> tuple[float, float, float]:
    """The share of True, and its 95% Wilson interval."""
    if not len(outcomes):
        return np.nan, 0.0, 1.0
    interval = binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return float(outcomes.mean()), interval.low, interval.high


def equal_bins(values: Floats, bins: int) -> list[Bools]:
    """The members of each bin, from the lowest values up. Equal values share a bin."""
    edges = np.quantile(values, np.arange(1, bins) / bins) if len(values) else np.empty(0)
    place = np.searchsorted(edges, values)
    return [place == number for number in np.unique(place)]
