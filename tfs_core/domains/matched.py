"""A source and a target, matched column by column and class by class."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.domains import columns
from tfs_core.domains.columns import edit_tables
from tfs_core.domains.features import choose_features, read_times, rescale_sources
from tfs_core.domains.identifiers import find_group, row_numbers
from tfs_core.domains.labels import MatchedLabels, match_labels
from tfs_core.domains.meaning import NO_ANSWER
from tfs_core.domains.options import Advice, Options
from tfs_core.domains.outliers import find_codes, find_wild
from tfs_core.domains.spelling import unify
from tfs_core.domains.units import other_units, thinned, units_advice
from tfs_core.errors import InputError
from tfs_core.files.column_types import UNREADABLE, is_category_type, is_readable, read_numbers
from tfs_core.files.conventions import match_conventions, match_named_units
from tfs_core.problem.encoding import Encoding, build_problem, category_name, is_infinite
from tfs_core.problem.outcome import NoOutcome, Number, rounded
from tfs_core.problem.problem import Clock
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
        sources, converted, name_notes = _in_the_targets_named_units(sources, target, options)
        renamed |= converted
        self.matched_names = {
            name: dict(zip(given.columns.tolist(), sources[name].columns.tolist(), strict=True))
            for name, given in self.given_sources.items()
        }
        """For each source, from its own name for each column to the name that it goes by here."""
        known = dict.fromkeys(c for f in (target, *sources.values()) for c in f.columns.tolist())
        self._options = options = columns.resolve_options(options, known, renamed)
        self.applied = options
        """The options, with the group, codes and exact columns that were found."""
        self.label, self.time, self.picked = options.label, options.time, options.picked
        self.target_name = options.target_name
        self.found: list[Advice] = []
        """What matching cured, and what it could only suspect."""

        tables, unit_notes = self._match_conventions(target, sources, known)
        target, source = tables[0], pd.concat(tables[1:], ignore_index=True)
        declared, counters = _declared(tables), row_numbers(tables)
        self.group = self._find_group(target, source, counters)
        groups = self._group_names(target, source)
        time, time_notes = read_times(target, source, options)
        labels = self._labels(target, source, declared.get(options.label_name))
        self.outcome = labels.outcome
        self.classes = [] if self.label is None else list(labels.outcome.classes)
        target_codes, source_codes = np.split(labels.codes, [len(target)])
        strata = np.full(len(source), -1)
        labelled = self.outcome.is_known(source_codes)
        strata[labelled] = self.outcome.strata(source_codes[labelled])
        features = choose_features(target, source, self.applied, declared, counters, strata)
        self.features, self.left_out = features.names, features.left_out
        self.found += [*labels.cured, *features.cured]
        exact = [self.label for advice in labels.cured if advice.kind == "letter case"]
        self.applied = replace(self.applied, exact=[*options.exact, *exact, *features.exact])

        cleaned = features.cleaned | ({} if self.label is None else {self.label: labels.values})
        self.target, self.source = target, source
        self._set_columns(cleaned)
        numeric = [name for name in self.features if name not in features.categorical]
        self._blank_codes(numeric)
        self.source = rescale_sources(
            self.source, self.origin, features, options, bool(self.classes)
        )
        is_amount = self.label is not None and not self.classes
        self._convert_units([*numeric, options.label_name] if is_amount else numeric, time)
        self.encoding = Encoding.of(
            [self.target, self.source], self.features, features.categorical, declared
        )
        wild = self._blank_wild_labels() if is_amount else []
        if is_amount:
            target_codes, source_codes = (
                self.outcome.encode(f[self.label]) for f in (self.target, self.source)
            )

        self.set_aside = self._unusable_rows(self.outcome.is_known(source_codes))
        self.set_aside |= dict.fromkeys(wild, WILD)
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
        )
        self._matching_notes = [
            *edit_notes,
            *rename_notes(renamed),
            *name_notes,
            *unit_notes,
            *labels.notes,
            *features.notes,
            *time_notes,
        ]

    def _set_columns(self, values: Mapping[str, pd.Series]) -> None:
        """Each has the target's rows and then the source's."""
        n = len(self.target)
        self.target = columns.with_columns(self.target, {c: v[:n] for c, v in values.items()})
        self.source = columns.with_columns(self.source, {c: v[n:] for c, v in values.items()})

    def _numbers(self, names: list[str]) -> Floats:
        """The target's rows and then the source's."""
        X = np.vstack(
            [f[names].to_numpy(np.float64, na_value=np.nan) for f in (self.target, self.source)]
        )
        X[is_infinite(X)] = np.nan
        return X

    def _find_group(
        self, target: pd.DataFrame, source: pd.DataFrame, counters: set[str]
    ) -> str | None:
        options = self._options
        if options.group is not None:
            return options.group
        taken = {self.label, self.time, *options.numeric, *options.categorical}
        names = [name for name in target if name not in taken and options.may_cure(name)]
        if (name := find_group(target, source, names, counters)) is not None:
            text = (
                f"{name!r} is an identifier that repeats, so it is the group: its rows stay "
                "together, and no model is tested on what it has seen."
            )
            self.found.append(options.cured("repeated identifier", name, text))
            self.applied = replace(self.applied, group=name)
        return name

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
        self.given_labels = values = columns.joined_column(label, target, source)
        if not is_readable(values):
            raise InputError(f"The label {label!r} holds {UNREADABLE}: choose another column.")
        self._find_label_codes(label, values, n_target)
        for name, lines in options.rescale.items() if options.cuts else ():
            if label in lines:
                factor, offset = lines[label]
                numbers = read_numbers(values, self.applied.missing.get(label, [])).values
                rows = numbers.notna() & np.append(np.zeros(n_target, bool), self.origin == name)
                values = values.astype(object).mask(rows, numbers * factor + offset)
        return match_labels(values, source, self.applied, declared)

    def _find_label_codes(self, label: str, values: pd.Series, n_target: int) -> None:
        missing = self._options.missing.get(label, [])
        numbers = read_numbers(values, missing)
        if numbers.plausible:
            self._find_codes(Number().encode(numbers.values)[:, None], [label], n_target)
            return
        counts = unify(values, n_target, missing).to_series().value_counts()
        words = [name for name in counts.index if str(name).casefold() in NO_ANSWER]
        if words and len(counts) - len(words) > 1 and self._options.may_cure(label):
            self._count_as_missing(label, words, int(counts[words].sum()), "which is no class")

    def _blank_codes(self, names: list[str]) -> None:
        X = self._numbers(names)
        coded = self._find_codes(X, names, len(self.target))
        self._set_columns({names[column]: pd.Series(X[:, column]) for column in coded})

    def _find_codes(self, X: Floats, names: list[str], n_target: int) -> list[int]:
        """Blank the sure codes in `X`, tell of all, and return the columns that changed."""
        options, changed = self._options, []
        found = sorted(find_codes(X, names, n_target), key=lambda code: (code.column, code.sure))
        for (column, sure), same in groupby(found, lambda code: (code.column, code.sure)):
            name = names[column]
            if not options.may_cure(name):
                continue
            codes = [int(v) if float(v).is_integer() and abs(v) < 1e15 else v for _, v, _ in same]
            rows = np.isin(X[:, column], codes)
            count, why = int(rows.sum()), "far from its other values"
            if sure:
                self._count_as_missing(name, codes, count, why)
                X[rows, column] = np.nan
                changed.append(column)
            else:
                text = (
                    f"{name!r} is {listing(codes)} in {counted(count, 'row')}, {why}. "
                    "Is that a code for missing?"
                )
                missing = options.missing | {name: [*options.missing.get(name, []), *codes]}
                self.found.append(
                    Advice("possible code", name, text, "Treat it as missing", {"missing": missing})
                )
        return changed

    def _count_as_missing(self, name: str, codes: list[Any], count: int, why: str) -> None:
        missing = self.applied.missing
        missing = missing | {name: [*missing.get(name, []), *codes]}
        self.applied = replace(self.applied, missing=missing)
        text = (
            f"{name!r} is {listing(codes)} in {counted(count, 'row')}, {why}: "
            "that counts as missing."
        )
        self.found.append(self._options.cured("missing code", name, text))

    def _match_conventions(
        self, target: pd.DataFrame, sources: Mapping[str, pd.DataFrame], known: Iterable[str]
    ) -> tuple[list[pd.DataFrame], list[str]]:
        """The target and then each source, with the units that their cells name converted."""
        options = self._options
        titles = {name: "the source" if name == "source" else repr(name) for name in sources}
        skip = {*options.drop, *options.categorical, options.group}
        tables, self.conventions, notes = match_conventions(
            {"the target": target} | {titles[name]: frame for name, frame in sources.items()},
            label=options.label,
            skip={name for name in skip if name is not None},
            as_is={name for name in known if not options.may_cure(name)},
            dates=[*options.numeric, *filter(None, [options.time])],
            missing=options.missing,
            as_written={titles.get(name, name): lines for name, lines in options.rescale.items()},
        )
        return tables, notes

    def _convert_units(self, names: list[str], time: tuple[Clock, Floats] | None) -> None:
        """Bring a source into the target's units where only one conversion can be meant."""
        options, n_target = self._options, len(self.target)
        names = [name for name in names if name not in self.conventions.stated]
        target, source = np.split(self._numbers(names), [n_target])
        times = np.full(len(source), np.nan) if time is None else time[1][n_target:]
        converted = set()
        for number, table in enumerate(self.source_names):
            rows = np.flatnonzero(self.origin_numbers == number)
            some, given = thinned(rows), options.rescale.get(table, {})
            suspect = list(other_units(source[some], times[some], thinned(target)))
            # Where many columns have drifted, one may fit a conversion by chance.
            drifted = sum(found.line is None for found in suspect) > 3
            for found in suspect:
                name = names[found.column]
                is_sure = found.is_sure and not drifted and name not in given
                if found.line and is_sure and options.may_cure(name):
                    source[rows, found.column] *= found.line[0]
                    source[rows, found.column] += found.line[1]
                    converted.add(found.column)
                    self.conventions.units.pop(name, None)  # That was only the source's.
                    text = (
                        f"{name!r} is in other units in {table}, with a median of {found.medians}. "
                        f"Only {found.conversion} fits, so it is converted."
                    )
                    self.found.append(options.cured("converted", name, text))
                elif name in given or options.may_cure(name):
                    self.found.append(units_advice(found, name, table, options.rescale))
        changes = {names[column]: pd.Series(source[:, column]) for column in converted}
        self.source = columns.with_columns(self.source, changes)

    def _blank_wild_labels(self) -> list[int]:
        """Make gaps of the few numeric labels that would sway every model. Returns the source's."""
        label, n_target = self._options.label_name, len(self.target)
        if not self._options.may_cure(label):
            return []
        y = self._numbers([label])[:, 0]
        known = np.flatnonzero(~np.isnan(y))
        X = np.vstack([self.encoding.encode(frame) for frame in (self.target, self.source)])
        tables = np.append(np.zeros(n_target, dtype=np.int64), self.origin_numbers + 1)
        wild = known[find_wild(X[known], y[known], self.encoding.levels, tables[known])]
        if not len(wild):
            return []
        rows = (
            f"target row {row} ({rounded(y[row])})"
            if row < n_target
            else f"source row {row - n_target} ({rounded(y[row])})"
            for row in wild
        )
        text = (
            f"{label!r} lies far beyond its other values in {joined(rows)}, counting from 0. That "
            "looks like a slip, and counts as missing."
        )
        self.found.append(self._options.cured("wild label", label, text))
        y[wild] = np.nan
        self._set_columns({label: pd.Series(y)})
        return (wild[wild >= n_target] - n_target).tolist()

    def _group_names(self, target: pd.DataFrame, source: pd.DataFrame) -> pd.Series | None:
        if self.group is None:
            return None
        names = columns.joined_column(self.group, target, source)
        if not is_readable(names):
            raise InputError(f"The group {self.group!r} holds {UNREADABLE}: choose another column.")
        missing = self._options.missing.get(self.group, [])
        return unify(names, len(target), missing, self.group in self._options.exact).to_series()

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

    @property
    def seems_copied(self) -> bool:
        """Whether target rows seem to stand in the source, though too few rows are possible to say
        which. An analysis that holds no rows out, and so sends no equal rows away, must then doubt.
        """
        return self.problem.copies.suspected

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
        return {"source": columns.checked_frame(source, "The source")}
    sources = {
        str(name): columns.checked_frame(frame, f"The source {str(name)!r}")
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
                declared[name] = (
                    [category_name(each).strip() for each in given] if has_order else []
                )
    return declared


def rename_notes(renames: Mapping[str, str]) -> list[str]:
    pairs = [f"{old!r} as {new!r}" for old, new in renames.items()]
    more = f", and {len(pairs) - 6:,} more" if len(pairs) > 6 else ""
    return [f"Columns were matched: {', '.join(pairs[:6])}{more}."] if pairs else []
