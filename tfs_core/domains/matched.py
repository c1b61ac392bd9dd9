"""A source and a target, matched column by column and class by class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.columns import (
    align_sources,
    checked_frame,
    edit_tables,
    joined_column,
    resolve_options,
    with_columns,
)
from tfs_core.domains.cures import Cures
from tfs_core.domains.features import Features, choose_features, read_times, rescale_sources
from tfs_core.domains.identifiers import row_numbers
from tfs_core.domains.labels import MatchedLabels, match_labels
from tfs_core.domains.options import Options
from tfs_core.domains.spelling import unify
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_category_type, read_numbers, readable
from tfs_core.files.conventions import match_conventions, match_named_units
from tfs_core.problem.encoding import Encoding, build_problem, category_name
from tfs_core.problem.outcome import NoOutcome
from tfs_core.wording import counted, joined, listing

WILD = "a wild label"


class Matched:
    """The tables under one spelling and one scale, and their arrays. Advice looks at these."""

    def __init__(
        self,
        source: pd.DataFrame | Mapping[str, pd.DataFrame],
        target: pd.DataFrame,
        options: Options,
    ) -> None:
        self.given_sources = _checked_sources(source)
        self.given_target = checked_frame(target, "The target")
        self.source_names = list(self.given_sources)
        sizes = [len(frame) for frame in self.given_sources.values()]
        self.origin_numbers = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
        self.origin = np.array(self.source_names, dtype=object)[self.origin_numbers]
        self._match(self._align(options))

    def _align(self, options: Options) -> list[pd.DataFrame]:
        """The target and then each source, under the target's names and in its written units."""
        edited, target, notes = edit_tables(self.given_sources, self.given_target, options.edits)
        sources, renamed = align_sources(edited, target, options.match_columns)
        sources, converted, name_notes = _in_the_targets_named_units(sources, target, options)
        renamed |= converted
        self.matched_names = {
            name: dict(zip(given.columns.tolist(), sources[name].columns.tolist(), strict=True))
            for name, given in self.given_sources.items()
        }
        """For each source, from its own name for each column to the name that it goes by here."""
        known = dict.fromkeys(c for f in (target, *sources.values()) for c in f.columns.tolist())
        self._options = resolve_options(options, known, renamed)
        tables, unit_notes = self._match_conventions(target, sources, known)
        self._matching_notes = [*notes, *rename_notes(renamed), *name_notes, *unit_notes]
        return tables

    def _match(self, tables: list[pd.DataFrame]) -> None:
        options = self._options
        self.label, self.time, self.picked = options.label, options.time, options.picked
        self.target_name = options.target_name
        target, source = tables[0], pd.concat(tables[1:], ignore_index=True)
        self.cures = Cures(options, len(target))
        declared, counters = _declared(tables), row_numbers(tables)
        self.group = self.cures.group(target, source, counters)
        groups = self._group_names(target, source)
        time, time_notes = read_times(target, source, self.cures)

        labels = self._labels(target, source, declared.get(options.label_name))
        self.outcome = labels.outcome
        self.classes = [] if self.label is None else list(labels.outcome.classes)
        features = choose_features(target, source, self.cures, declared, counters, labels)
        self.features, self.left_out = features.names, features.left_out
        self.target, self.source = target, source
        own = {} if self.label is None else {self.label: labels.values}
        self._set_columns(features.cleaned | own)
        sides = [self.target, self.source]
        self.encoding = Encoding.of(sides, self.features, features.categorical, declared)

        codes, wild = labels.codes, np.arange(0)
        self._mend_numbers(features, None if time is None else time[1])
        if self.outcome.kind == "number":
            wild = self._blank_wild_labels() - len(target)
            codes = self.outcome.encode(self._numbers([options.label_name])[:, 0])
        target_codes, source_codes = np.split(codes, [len(target)])
        self.set_aside = self._unusable_rows(self.outcome.is_known(source_codes))
        self.set_aside |= dict.fromkeys(wild[wild >= 0].tolist(), WILD)
        source_codes[list(self.set_aside)] = self.outcome.no_label
        self.problem = build_problem(
            self.encoding,
            self.outcome,
            (self.target, target_codes),
            (self.source, source_codes),
            groups,
            options.group_duplicates,
            {name: len(frame) for name, frame in self.given_sources.items()},
            time,
            self.conventions.dates,
        )
        self._matching_notes += [*labels.notes, *features.notes, *time_notes]

    def _set_columns(self, values: Mapping[str, pd.Series]) -> None:
        """Each has the target's rows and then the source's."""
        n = len(self.target)
        self.target = with_columns(self.target, {c: v[:n] for c, v in values.items()})
        self.source = with_columns(self.source, {c: v[n:] for c, v in values.items()})

    def _numbers(self, names: list[str]) -> Floats:
        """The target's rows and then the source's."""
        encoding = Encoding(tuple(names), (None,) * len(names))
        return np.vstack([encoding.encode(frame) for frame in (self.target, self.source)])

    def _labels(
        self, target: pd.DataFrame, source: pd.DataFrame, declared: list[str] | None
    ) -> MatchedLabels:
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
        self.given_labels = values = joined_column(label, target, source)
        self.cures.find_label_codes(label, readable(values, f"The label {label!r}"))
        for name, lines in options.rescale.items() if options.cuts else ():
            if label in lines:
                factor, offset = lines[label]
                numbers = read_numbers(values, self.applied.missing.get(label, [])).values
                rows = numbers.notna() & np.append(np.zeros(n_target, bool), self.origin == name)
                values = values.astype(object).mask(rows, numbers * factor + offset)
        return match_labels(values, source, self.cures, declared)

    def _match_conventions(
        self, target: pd.DataFrame, sources: Mapping[str, pd.DataFrame], known: Iterable[str]
    ) -> tuple[list[pd.DataFrame], list[str]]:
        """The target and then each source, with the units that their cells name converted."""
        options = self._options
        titles = {name: "the source" if name == "source" else repr(name) for name in sources}
        tables, self.conventions, notes = match_conventions(
            {"the target": target} | {titles[name]: frame for name, frame in sources.items()},
            label=options.label,
            skip={*options.drop, *options.categorical, *filter(None, [options.group])},
            as_is={name for name in known if not options.may_cure(name)},
            dates=[*options.numeric, *filter(None, [options.time])],
            missing=options.missing,
            as_written={titles.get(name, name): lines for name, lines in options.rescale.items()},
        )
        return tables, notes

    def _mend_numbers(self, features: Features, times: Floats | None) -> None:
        """Codes become gaps; then come the user's factors, and then the sure conversions."""
        options, n_target = self._options, len(self.target)
        names = [name for name in self.features if name not in features.categorical]
        X = self._numbers(names)
        self._set_columns({names[c]: pd.Series(X[:, c]) for c in self.cures.blank_codes(X, names)})
        self.source = rescale_sources(
            self.source, self.origin, features, options, bool(self.classes)
        )

        if self.outcome.kind == "number":
            names.append(options.label_name)
        names = [name for name in names if name not in self.conventions.stated]
        X, converted = self._numbers(names), set[int]()
        times = np.full(len(X), np.nan) if times is None else times
        for number, source in enumerate(self.source_names):
            rows = n_target + np.flatnonzero(self.origin_numbers == number)
            converted.update(self.cures.convert_units(X, names, source, rows, times))
        for column in converted:
            self.conventions.units.pop(names[column], None)  # That was only the source's.
        changes = {names[column]: pd.Series(X[n_target:, column]) for column in converted}
        self.source = with_columns(self.source, changes)

    def _blank_wild_labels(self) -> Ints:
        """Returns those rows, counting through the target and then the source."""
        label = self._options.label_name
        if not self._options.may_cure(label):
            return np.arange(0)
        y = self._numbers([label])[:, 0]
        X = np.vstack([self.encoding.encode(frame) for frame in (self.target, self.source)])
        tables = np.append(np.zeros(len(self.target), dtype=np.int64), self.origin_numbers + 1)
        wild = self.cures.wild_labels(X, y, self.encoding.levels, tables)
        if len(wild):
            y[wild] = np.nan
            self._set_columns({label: pd.Series(y)})
        return wild

    def _group_names(self, target: pd.DataFrame, source: pd.DataFrame) -> pd.Series | None:
        if self.group is None:
            return None
        names = readable(joined_column(self.group, target, source), f"The group {self.group!r}")
        missing = self._options.missing.get(self.group, [])
        return unify(names, len(target), missing, self.group in self._options.exact).to_series()

    def _unusable_rows(self, labelled: Bools) -> dict[int, str]:
        blank = self.source[self.features].isna().all(axis=1).to_numpy()
        rows = np.flatnonzero(blank | ~labelled)
        if len(rows) == len(labelled):
            raise InputError("No source row has both a label and a feature: give other rows.")

        reasons = np.where(labelled, "no value for any feature", "no label").astype(object)
        if self.classes:
            reasons[~labelled & self.source[self.label].notna()] = "a class that the target lacks"
        return {row: reasons[row] for row in rows.tolist()}

    @property
    def source_name(self) -> str:
        count, name = len(self.source_names), " + ".join(self.source_names)
        return name if count == 1 or len(name) <= 40 else counted(count, "source")

    @property
    def positive(self) -> Any:
        """The class of interest, or None where there are more than two."""
        return self.classes[-1] if len(self.classes) == 2 else None

    @property
    def seems_copied(self) -> bool:
        """Whether target rows seem to stand in the source, though too few rows are possible to say
        which. An analysis that holds no rows out, and so sends no equal rows away, must then doubt.
        """
        return self.problem.copies.suspected

    @property
    def applied(self) -> Options:
        """The options, with the group, the codes and the exact columns that were found."""
        return self.cures.applied

    @property
    def options(self) -> dict[str, Any]:
        """JSON values, from which `Domains(d.given_sources, d.given_target, **d.options)` is d."""
        return asdict(self._options)


def _in_the_targets_named_units(
    sources: Mapping[str, pd.DataFrame], target: pd.DataFrame, options: Options
) -> tuple[dict[str, pd.DataFrame], dict[str, str], list[str]]:
    """The sources with `weight_lb` as the target's `weight_kg`, the renames, and notes."""
    matched, notes = {}, []
    renamed: dict[str, str] = {}
    for name, frame in sources.items():
        # A code or a factor that the user gives is about the numbers as written.
        skip = {*options.drop, *options.missing, *options.rescale.get(name, {})}
        skip |= {column for column in frame.columns.tolist() if not options.may_cure(column)}
        matched[name], renames, said = match_named_units(frame, target, skip)
        renamed |= renames
        notes += said
    return matched, renamed, list(dict.fromkeys(notes))


def _checked_sources(source: Any) -> dict[str, pd.DataFrame]:
    if not isinstance(source, Mapping):
        return {"source": checked_frame(source, "The source")}
    sources = {
        str(name): checked_frame(frame, f"The source {str(name)!r}")
        for name, frame in source.items()
    }
    if not sources or len(sources) < len(source):
        raise InputError("Give at least one source, and each under a name of its own.")
    return sources


def _declared(frames: Iterable[pd.DataFrame]) -> dict[str, list[str]]:
    """The columns whose type, in any table, says that they are categories, and any order it gives.

    pandas sorts categories by the alphabet unless told otherwise, which is then no order.
    """
    declared: dict[str, list[str]] = {}
    for frame in frames:
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes, strict=True):
            if is_category_type(dtype) and not declared.get(name):
                given = getattr(dtype, "categories", pd.Index([]))
                has_order = getattr(dtype, "ordered", False) or not given.is_monotonic_increasing
                declared[name] = [category_name(each).strip() for each in given if has_order]
    return declared


def rename_notes(renames: Mapping[str, str]) -> list[str]:
    pairs = [f"{old!r} as {new!r}" for old, new in renames.items()]
    return [f"Columns were matched: {joined(pairs, 7)}."] if pairs else []
