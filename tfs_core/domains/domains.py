"""What users hold: a matched source and target, with advice and the ways to change them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.domains import columns
from tfs_core.domains.advice import advise
from tfs_core.domains.later import TableRules
from tfs_core.domains.matched import Matched
from tfs_core.domains.options import Advice, Options, check_option_names
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_number_type
from tfs_core.problem.grouping import hash_values
from tfs_core.wording import counted, listing


class Domains(Matched):
    """What to transfer from, and to. The frames that are given are never changed.

    Columns and classes are matched by name. What the evidence settles, such as a code for missing,
    is cured, and `advice` says so.

    Parameters
    ----------
    source : DataFrame or dict of DataFrame
        The rows to borrow from, or `{name: rows}` for several sources.
    target : DataFrame
        The rows that matter. It may have gaps in the label, or lack that column.
    label : str or None
        The column to predict. None is enough for the shift.
    drop : list of str
        Columns to leave out.
    categorical, numeric : list of str
        Set a column's type, and keep one that looks like an identifier or a date.
    group : str, optional
        A column whose rows stay together in every split. By default, an identifier that repeats.
    time : str, optional
        A date or a number in both tables. It is no feature: held-out figures keep its order.
    outcome : {"class", "number"}, optional
        By default it is guessed.
    log : bool
        Model the logarithm of a positive number. Results stay in the label's own units.
    positive : optional
        The class of interest. Of two, it is by default the one that the other negates, or else the
        rarer. Among more, it is set against all the rest.
    cuts : list of float
        Cut a numeric label into classes. Each is the lowest value of its class.
    match_columns, match_classes : dict
        `{name in the source: name in the target}`.
    missing : dict
        `{column: codes that mean missing}`.
    rescale : dict
        `{source name: {column: factor or [factor, offset]}}`, into the target's units.
    edits : dict
        `{source name or "target": {column: edit}}`, for one table alone. An edit has any of `name`
        (in the target), `missing` (codes) and `values` (`{value: what it means}`).
    exact : list of str
        Columns in which letter case tells values apart.
    group_duplicates : bool
        Keep a row and its copies on one side of every split.
    as_is : list of str or True
        Columns in which nothing is cured by default. True stands for all.
    picked : list of str
        What was chosen by looking at the target's labels, such as "sources". Those labels can then
        no longer test the source.
    target_name : str
        What to call the target.
    notes : list of str
        Remarks on the data's origin.

    Attributes
    ----------
    source, target : DataFrame
        Every row given, under the target's spelling of names and values.
    features, classes : list
        Of two classes, the last is `positive`. A number has none.
    left_out, set_aside : dict
        Why each unused column, and each unused source row, is so.

    Examples
    --------
    >>> source = pd.DataFrame({"Dose": [1, 2, 3], "Cured": [" yes", "no", "maybe"]})
    >>> target = pd.DataFrame({"cured": ["Yes", "No"], "dose": [1.5, 2.5]})
    >>> d = Domains(source, target, label="cured")
    >>> d.features, d.classes, list(d.set_aside)
    (['dose'], ['No', 'Yes'], [2])
    """

    def __init__(
        self,
        source: pd.DataFrame | Mapping[str, pd.DataFrame],
        target: pd.DataFrame,
        label: str | None = "y",
        drop: Sequence[str] = (),
        categorical: Sequence[str] = (),
        group: str | None = None,
        *,
        time: str | None = None,
        outcome: str | None = None,
        log: bool = False,
        numeric: Sequence[str] = (),
        positive: Any = None,
        cuts: Sequence[float] = (),
        match_columns: Mapping[str, str] | None = None,
        match_classes: Mapping[Any, Any] | None = None,
        missing: Mapping[str, Sequence[Any]] | None = None,
        rescale: Mapping[str, Mapping[str, float | Sequence[float]]] | None = None,
        edits: Mapping[str, Mapping[str, Mapping[str, Any]]] | None = None,
        exact: Sequence[str] = (),
        group_duplicates: bool = True,
        as_is: Sequence[str] | bool = (),
        picked: Sequence[str] = (),
        target_name: str = "target",
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(source, target, Options.checked(locals()))

    @cached_property
    def advice(self) -> list[Advice]:
        """The cures that were made, each with its way back, and warnings with theirs to apply."""
        return advise(self)

    @cached_property
    def notes(self) -> list[str]:
        """All that was matched, left out or found suspect."""
        warnings = [advice.text for advice in self.advice]
        picked = [
            f"The {what} were picked by looking at the target's labels." for what in self.picked
        ]
        return [*self._options.notes, *picked, *self._matching_notes, *warnings]

    @cached_property
    def digest(self) -> str:
        """Differs whenever any cell, name or option does."""
        outcome = [self.options, self.source_names, self.classes, self.encoding.categories]
        digest = hashlib.sha256(json.dumps(outcome, sort_keys=True).encode())
        digest.update(np.concatenate([self.problem.target.groups, self.problem.source.groups]).data)
        for frame in (self.given_target, *self.given_sources.values()):
            numbers = np.array([is_number_type(dtype) for dtype in frame.dtypes])
            digest.update(
                json.dumps([frame.columns.tolist(), numbers.tolist(), len(frame)]).encode()
            )
            block = frame.loc[:, numbers].to_numpy(dtype=np.float64, na_value=np.nan)
            digest.update(block.ravel(order="F").data)
            for _, column in frame.loc[:, ~numbers].items():
                digest.update(hash_values(column).data)
        return digest.hexdigest()[:32]

    def replace(self, **changes: Any) -> Domains:
        """These domains with other options, or with another `source` or `target`."""
        arguments = {"source": self.given_sources, "target": self.given_target, **self.options}
        check_option_names(changes.keys() - {"source", "target"})
        return Domains(**arguments | changes)

    def with_sources(self, names: Sequence[str]) -> Domains:
        """These domains with only the named sources."""
        names = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in names if name not in self.given_sources]:
            raise InputError(
                f"There is no source {listing(unknown)}: choose among {listing(self.source_names)}."
            )
        sources = {name: frame for name, frame in self.given_sources.items() if name in names}
        options = columns.applicable_options(self.options, sources, self.given_target)
        # Fewer rows must not change the guess.
        options["outcome"] = None if self.label is None else self.outcome.kind
        return self._with_same_positive(Domains(sources, self.given_target, **options))

    def picked_by_labels(self, what: str, **changes: Any) -> Domains:
        """`replace(**changes)`, marked as a choice of `what` that the target's labels guided."""
        return self._with_same_positive(self.replace(picked=[*self.picked, what], **changes))

    def _with_same_positive(self, fewer: Domains) -> Domains:
        """Among fewer source rows, the other class may be the rarer."""
        swapped = self.positive is not None and fewer.classes == self.classes[::-1]
        return fewer.replace(positive=self.positive) if swapped else fewer

    def match(self, frame: pd.DataFrame, keep_new: bool = False) -> tuple[pd.DataFrame, list[str]]:
        """The features of later target rows, spelled as here, and notes on what that took.

        A category that the domains lack becomes a gap, unless `keep_new`.
        """
        return TableRules.of(self).match(frame, self.encoding, [self.target, self.source], keep_new)

    def encode(self, frame: pd.DataFrame) -> Floats:
        """Later target rows as the numbers that `problem` holds."""
        return self.encoding.encode(self.match(frame)[0])

    def __repr__(self) -> str:
        return (
            f"<Domains: {self.source_name} ({counted(len(self.source), 'row')}) → "
            f"{self.target_name} ({counted(len(self.target), 'row')}), "
            f"{counted(len(self.features), 'feature')}, label {self.label!r}>"
        )


def check_domains(d: object, *, needs_label: bool = True) -> None:
    if not isinstance(d, Domains):
        raise InputError(
            f"A {type(d).__name__} is no Domains: give Domains(source, target, label=...)."
        )
    if needs_label and d.label is None:
        d.problem.require_labels("This")


def pick_sources(d: Domains, names: Sequence[str]) -> Domains:
    """The domains with only sources chosen from a ranking, marked so no verdict trusts them."""
    return d.with_sources(names).picked_by_labels("sources")


def was_picked(d: Domains) -> bool:
    return bool(d.picked)
