"""A source and a target, matched column by column and class by class."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.domains import columns
from tfs_core.domains.advice import Advice, advise
from tfs_core.domains.column_types import UNREADABLE, is_number_type, is_readable
from tfs_core.domains.features import choose_features, clean_later_rows, rescale_sources
from tfs_core.domains.labels import match_labels
from tfs_core.domains.options import Options, check_option_names
from tfs_core.domains.spelling import unify
from tfs_core.errors import InputError
from tfs_core.problem.encoding import Encoding, build_problem
from tfs_core.problem.grouping import hash_values
from tfs_core.problem.outcome import Classes, Outcome
from tfs_core.wording import counted, listing


class Domains:
    """What to transfer from, and to. The frames that are given are never changed.

    `source` is a DataFrame, or `{name: DataFrame}` for several. The target may have gaps in its
    label, or lack that column.

    - `drop`: columns to leave out.
    - `categorical`, `numeric`: set a column's type, and keep one that looks like an identifier or
      a date.
    - `group`: a column, such as the patient, whose rows stay together in every split. Exact copies
      do so too, unless `group_duplicates` is off.
    - `positive`: the class of interest, which comes last in `classes`. Among more than two, it is
      set against all the rest.
    - `cuts`: numbers at which a numeric label is cut. Each is the lowest value of its class.
    - `match_columns`, `match_classes`: `{name in the source: name in the target}`.
    - `missing`: `{column: codes that mean missing}`.
    - `rescale`: `{source name: {column: factor or [factor, offset]}}`, into the target's units.
    - `exact`: columns in which letter case tells values apart, as in `Aa` and `aa`.
    - `notes`: remarks on the data's origin, which lead `.notes`.

    `.source` and `.target` hold every row given, under the target's spelling of names and values.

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
        label: str = "y",
        drop: Sequence[str] = (),
        categorical: Sequence[str] = (),
        group: str | None = None,
        *,
        numeric: Sequence[str] = (),
        positive: Any = None,
        cuts: Sequence[float] = (),
        match_columns: Mapping[str, str] | None = None,
        match_classes: Mapping[Any, Any] | None = None,
        missing: Mapping[str, Sequence[Any]] | None = None,
        rescale: Mapping[str, Mapping[str, float | Sequence[float]]] | None = None,
        exact: Sequence[str] = (),
        group_duplicates: bool = True,
        target_name: str = "target",
        notes: Sequence[str] = (),
    ) -> None:
        options = Options.checked(
            label=label,
            drop=drop,
            categorical=categorical,
            group=group,
            numeric=numeric,
            positive=positive,
            cuts=cuts,
            match_columns=match_columns,
            match_classes=match_classes,
            missing=missing,
            rescale=rescale,
            exact=exact,
            group_duplicates=group_duplicates,
            target_name=target_name,
            notes=notes,
        )
        self.given_sources = _checked_sources(source)
        self.given_target = columns.checked_frame(target, "The target")
        self.source_names = list(self.given_sources)
        sizes = [len(frame) for frame in self.given_sources.values()]
        self.origin_numbers = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
        self.origin = np.array(self.source_names, dtype=object)[self.origin_numbers]
        self._match(options)

    def _match(self, options: Options) -> None:
        target, n_target = self.given_target, len(self.given_target)
        sources, renamed = columns.align_sources(self.given_sources, target, options.match_columns)
        source = pd.concat(sources.values(), ignore_index=True)
        known = dict.fromkeys([*target.columns.tolist(), *source.columns.tolist()])
        self._options = options = columns.resolve_options(options, known, renamed)
        self.label, self.group, self.target_name = options.label, options.group, options.target_name
        if self.label not in source:
            raise InputError(
                f"The source has no column {self.label!r} for the label: match one of its columns "
                f"({listing(source.columns)}) to it by hand."
            )

        labels = match_labels(columns.joined_column(self.label, target, source), n_target, options)
        features = choose_features(target, source, options, _declared([target, *sources.values()]))
        self.classes, self.features, self.left_out = (
            labels.classes,
            features.names,
            features.left_out,
        )
        self.outcome: Outcome = Classes(tuple(self.classes))
        groups = self._group_names(target, source)

        cleaned = features.cleaned | {self.label: labels.values}
        self.target = columns.with_columns(target, {c: v[:n_target] for c, v in cleaned.items()})
        source = columns.with_columns(source, {c: v[n_target:] for c, v in cleaned.items()})
        self.source = rescale_sources(source, self.origin, features, options)

        target_codes, source_codes = np.split(labels.codes, [n_target])
        self.set_aside = self._unusable_rows(source_codes)
        source_codes[list(self.set_aside)] = -1
        self.encoding = Encoding.of([self.target, self.source], self.features, features.categorical)
        self.problem = build_problem(
            self.encoding,
            self.outcome,
            (self.target, target_codes),
            (self.source, source_codes),
            groups,
            options.group_duplicates,
            {name: len(frame) for name, frame in self.given_sources.items()},
        )
        self._matching_notes = [*_rename_notes(renamed), *labels.notes, *features.notes]

    def _group_names(self, target: pd.DataFrame, source: pd.DataFrame) -> pd.Series | None:
        if self.group is None:
            return None
        names = columns.joined_column(self.group, target, source)
        if not is_readable(names):
            raise InputError(f"The group {self.group!r} holds {UNREADABLE}: choose another column.")
        missing = self._options.missing.get(self.group, [])
        return unify(names, len(target), missing, self.group in self._options.exact).to_series()

    def _unusable_rows(self, codes: Ints) -> dict[int, str]:
        blank = self.source[self.features].isna().all(axis=1).to_numpy()
        rows = np.flatnonzero(blank | (codes < 0))
        if len(rows) == len(codes):
            raise InputError(
                "No source row has both a label and a feature: give other source rows."
            )

        def reason(row: int, label: Any) -> str:
            if codes[row] >= 0:
                return "no value for any feature"
            return "no label" if pd.isna(label) else "a class that the target lacks"

        labels = self.source[self.label].iloc[rows]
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
    def options(self) -> dict[str, Any]:
        """JSON values, from which `Domains(d.given_sources, d.given_target, **d.options)` is d."""
        return asdict(self._options)

    @cached_property
    def advice(self) -> list[Advice]:
        """Warnings of what may make a result meaningless, most with a cure to apply."""
        return advise(self)

    @cached_property
    def notes(self) -> list[str]:
        """All that was matched, left out or found suspect."""
        warnings = [advice.text for advice in self.advice]
        return [*self._options.notes, *self._matching_notes, *warnings]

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
        return Domains(sources, self.given_target, **options)

    def match(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The features of later target rows, spelled as here, and notes on what that took."""
        frame = columns.checked_frame(frame, "The new table")
        by_hand = {old: new for old, new in self._options.match_columns.items() if new not in frame}
        renames = columns.pair_columns(frame.columns.tolist(), self.features, by_hand)
        frame = frame.rename(columns=renames)
        if lacking := [name for name in self.features if name not in frame]:
            raise InputError(f"The new table lacks {listing(lacking)}: give it every feature.")
        categories = dict(zip(self.features, self.encoding.categories, strict=True))
        matched, notes = clean_later_rows(frame, categories, self._options)
        return matched, [*_rename_notes(renames), *notes]

    def encode(self, frame: pd.DataFrame) -> Floats:
        """Later target rows as the numbers that `problem` holds."""
        return self.encoding.encode(self.match(frame)[0])

    def __repr__(self) -> str:
        return (
            f"<Domains: {self.source_name} ({counted(len(self.source), 'row')}) → "
            f"{self.target_name} ({counted(len(self.target), 'row')}), "
            f"{counted(len(self.features), 'feature')}, label {self.label!r}>"
        )


def check_domains(d: object) -> None:
    if not isinstance(d, Domains):
        raise InputError(
            f"A {type(d).__name__} is no Domains: give Domains(source, target, label=...)."
        )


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
        if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b"
    }


def _rename_notes(renames: Mapping[str, str]) -> list[str]:
    pairs = [f"{old!r} as {new!r}" for old, new in renames.items()]
    more = f", and {len(pairs) - 6:,} more" if len(pairs) > 6 else ""
    return [f"Columns were matched: {', '.join(pairs[:6])}{more}."] if pairs else []
