"""A source and a target, matched column by column and class by class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.domains import columns
from tfs_core.domains.columns import edit_tables
from tfs_core.domains.features import choose_features, rescale_sources
from tfs_core.domains.identifiers import row_numbers
from tfs_core.domains.labels import MatchedLabels, match_labels
from tfs_core.domains.options import Options
from tfs_core.domains.spelling import unify
from tfs_core.errors import InputError
from tfs_core.files.column_types import UNREADABLE, is_category_type, is_readable, read_numbers
from tfs_core.files.dates import is_date
from tfs_core.problem.copies import pair_off_too_well
from tfs_core.problem.encoding import Encoding, build_problem
from tfs_core.problem.grouping import mix
from tfs_core.problem.outcome import NoOutcome, Number
from tfs_core.problem.problem import Clock
from tfs_core.wording import counted, listing


class Matched:
    """The tables under one spelling and one scale, and their arrays. Advice looks at these."""

    def __init__(
        self,
        source: pd.DataFrame | Mapping[str, pd.DataFrame],
        target: pd.DataFrame,
        options: Options,
    ) -> None:
        self.given_sources = _checked_sources(source)
        self.given_target = columns.checked_frame(target, "The target")
        self.source_names = list(self.given_sources)
        sizes = [len(frame) for frame in self.given_sources.values()]
        self.origin_numbers = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
        self.origin = np.array(self.source_names, dtype=object)[self.origin_numbers]
        self._match(options)

    def _match(self, options: Options) -> None:
        edited, target, edit_notes = edit_tables(
            self.given_sources, self.given_target, options.edits
        )
        sources, renamed = columns.align_sources(edited, target, options.match_columns)
        self.matched_names = {
            name: dict(zip(given.columns.tolist(), sources[name].columns.tolist(), strict=True))
            for name, given in self.given_sources.items()
        }
        """For each source, from its own name for each column to the name that it goes by here."""
        n_target = len(target)
        source = pd.concat(sources.values(), ignore_index=True)
        known = dict.fromkeys([*target.columns.tolist(), *source.columns.tolist()])
        self._options = options = columns.resolve_options(options, known, renamed)
        self.label, self.group, self.target_name = options.label, options.group, options.target_name
        self.time, self.picked = options.time, options.picked
        tables = [target, *sources.values()]
        declared = _declared(tables)
        labels = self._labels(target, source, self.label in declared)
        features = choose_features(target, source, options, declared, row_numbers(tables))
        self.outcome = labels.outcome
        self.classes = [] if self.label is None else list(labels.outcome.classes)
        self.features, self.left_out = features.names, features.left_out
        groups = self._group_names(target, source)
        time, time_notes = self._times(target, source)

        cleaned = features.cleaned | ({} if self.label is None else {self.label: labels.values})
        self.target = columns.with_columns(target, {c: v[:n_target] for c, v in cleaned.items()})
        source = columns.with_columns(source, {c: v[n_target:] for c, v in cleaned.items()})
        self.source = rescale_sources(source, self.origin, features, options, bool(self.classes))

        target_codes, source_codes = np.split(labels.codes, [n_target])
        if not self.classes and any(self.label in lines for lines in options.rescale.values()):
            source_codes = self.outcome.encode(self.source[self.label])
        self.set_aside = self._unusable_rows(self.outcome.is_known(source_codes))
        source_codes[list(self.set_aside)] = self.outcome.no_label
        self.encoding = Encoding.of([self.target, self.source], self.features, features.categorical)
        self.problem = build_problem(
            self.encoding,
            self.outcome,
            (self.target, target_codes),
            (self.source, source_codes),
            groups,
            options.group_duplicates,
            {name: len(frame) for name, frame in self.given_sources.items()},
            time,
        )
        self._matching_notes = [
            *edit_notes,
            *rename_notes(renamed),
            *labels.notes,
            *features.notes,
            *time_notes,
        ]

    def _labels(self, target: pd.DataFrame, source: pd.DataFrame, declared: bool) -> MatchedLabels:
        label, options, n_target = self.label, self._options, len(target)
        self.given_labels = pd.Series(np.nan, index=range(n_target + len(source)))
        """The target's and then the source's, before any cut, factor or match of classes."""
        if label is None:
            codes = np.repeat([-1, 0], [n_target, len(source)])
            return MatchedLabels(NoOutcome(), codes, self.given_labels, [])
        if label not in source:
            raise InputError(
                f"The source has no column {label!r} for the label: match one of its columns "
                f"({listing(source.columns)}) to it by hand."
            )
        self.given_labels = values = columns.joined_column(label, target, source)
        for name, lines in options.rescale.items() if options.cuts else ():
            if label in lines:
                factor, offset = lines[label]
                numbers = read_numbers(values, options.missing.get(label, [])).values
                rows = numbers.notna() & np.append(np.zeros(n_target, bool), self.origin == name)
                values = values.astype(object).mask(rows, numbers * factor + offset)
        return match_labels(values, n_target, options, declared)

    def _group_names(self, target: pd.DataFrame, source: pd.DataFrame) -> pd.Series | None:
        if self.group is None:
            return None
        names = columns.joined_column(self.group, target, source)
        if not is_readable(names):
            raise InputError(f"The group {self.group!r} holds {UNREADABLE}: choose another column.")
        missing = self._options.missing.get(self.group, [])
        return unify(names, len(target), missing, self.group in self._options.exact).to_series()

    def _times(
        self, target: pd.DataFrame, source: pd.DataFrame
    ) -> tuple[tuple[Clock, Floats] | None, list[str]]:
        """The clock with the target's times and then the source's, and notes."""
        name, n_target = self.time, len(target)
        if name is None:
            return None, []
        column = columns.joined_column(name, target, source)
        if not is_readable(column):
            raise InputError(f"The time {name!r} holds {UNREADABLE}: choose another column.")
        sides = {"target": column.iloc[:n_target], "source": column.iloc[n_target:]}
        for side, values in sides.items():
            if values.isna().all():
                raise InputError(f"The {side} has no values for the time {name!r}: give it some.")
        if is_date(sides["target"]) != is_date(sides["source"]):
            raise InputError(f"The time {name!r} holds dates in one table only: write both alike.")
        numbers = read_numbers(column, self._options.missing.get(name, []), n_target)
        times = Number().encode(numbers.values)
        ours, theirs = (part[~np.isnan(part)] for part in np.split(times, [n_target]))
        if not (numbers.plausible and len(ours) and len(theirs)):
            raise InputError(
                f"The time {name!r} holds neither dates nor numbers, as in "
                f"{column.dropna().iloc[0]!r}: write dates as 2024-01-31, or choose another column."
            )
        clock = Clock(name, is_date(column), backward=bool(theirs.min() > ours.max()))
        notes = numbers.notes(name)
        if count := len(times) - len(ours) - len(theirs):
            notes.append(
                f"{name!r} is blank in {counted(count, 'row')}. Such rows are learned from, and "
                "are not tested in order."
            )
        if clock.backward:
            notes.append(
                f"By {name!r}, the whole source is later than the target. Every fold learns from "
                "it all the same, so the scores are those of looking back, and not of a forecast."
            )
        elif count := int((theirs > ours.min()).sum()):
            notes.append(
                f"By {name!r}, the target begins before {counted(count, 'source row')}. A row does "
                "not train the folds that test earlier ones."
            )
        return (clock, times), notes

    def _unusable_rows(self, labelled: Bools) -> dict[int, str]:
        blank = self.source[self.features].isna().all(axis=1).to_numpy()
        rows = np.flatnonzero(blank | ~labelled)
        if len(rows) == len(labelled):
            raise InputError(
                "No source row has both a label and a feature: give other source rows."
            )

        def reason(row: int, label: Any) -> str:
            if labelled[row]:
                return "no value for any feature"
            return (
                "no label"
                if pd.isna(label) or not self.classes
                else "a class that the target lacks"
            )

        labels = self.source.get(self.label, pd.Series(0, self.source.index)).iloc[rows]
        return {row: reason(row, label) for row, label in zip(rows.tolist(), labels, strict=True)}

    @property
    def source_name(self) -> str:
        count, joined = len(self.source_names), " + ".join(self.source_names)
        return joined if count == 1 or len(joined) <= 40 else counted(count, "source")

    @property
    def positive(self) -> Any:
        """The class of interest, or None where there are more than two."""
        return self.classes[-1] if len(self.classes) == 2 else None

    @cached_property
    def seems_copied(self) -> bool:
        """Whether target rows seem to stand in the source, though too few rows are possible to say
        which. An analysis that holds no rows out, and so sends no equal rows away, must then doubt.
        """
        copies, target, source = self.problem.copies, self.problem.target, self.problem.source
        ours, theirs = (
            mix(kinds[rows.positions].astype(np.uint64), self.outcome.hashes(rows.y))
            for kinds, rows in ((copies.target_kinds, target), (copies.source_kinds, source))
        )
        apart = ~np.isin(target.groups, source.groups)
        return pair_off_too_well(ours[apart], theirs)

    @property
    def options(self) -> dict[str, Any]:
        """JSON values, from which `Domains(d.given_sources, d.given_target, **d.options)` is d."""
        return asdict(self._options)


def _checked_sources(source: Any) -> dict[str, pd.DataFrame]:
    if not isinstance(source, Mapping):
        return {"source": columns.checked_frame(source, "The source")}
    sources = {
        str(name): columns.checked_frame(frame, f"The source {str(name)!r}")
        for name, frame in source.items()
    }
    if not sources or len(sources) < len(source):
        raise InputError("Give at least one source, and each under a name of its own.")
    return sources


def _declared(frames: Iterable[pd.DataFrame]) -> set[str]:
    """The columns whose type, in any table, says that they are categories."""
    return {
        name
        for frame in frames
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes, strict=True)
        if is_category_type(dtype)
    }


def rename_notes(renames: Mapping[str, str]) -> list[str]:
    pairs = [f"{old!r} as {new!r}" for old, new in renames.items()]
    more = f", and {len(pairs) - 6:,} more" if len(pairs) > 6 else ""
    return [f"Columns were matched: {', '.join(pairs[:6])}{more}."] if pairs else []
