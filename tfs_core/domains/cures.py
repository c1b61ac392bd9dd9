"""What the evidence settles is done by default, said, and taken back by `as_is`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.domains.identifiers import find_group
from tfs_core.domains.options import Advice, Options
from tfs_core.domains.outliers import USUAL_CODES, find_codes, find_wild
from tfs_core.domains.spelling import Unified, case_matters, same_but_for_case, unify
from tfs_core.domains.units import OtherUnits, other_units
from tfs_core.files.column_types import read_numbers
from tfs_core.files.numerals import GAPS_AMONG_NUMBERS
from tfs_core.problem.association import thinned
from tfs_core.problem.outcome import Number, rounded
from tfs_core.wording import counted, joined, listing

# Where more columns than this have drifted, one may fit a conversion by chance.
_MOST_DRIFTED = 3
_NO_CLASS = (GAPS_AMONG_NUMBERS - {"none", "-"}) | {f"{code:g}" for code in USUAL_CODES}


class Cures:
    """Looks at each column as matching reaches it. Columns and arrays hold the `n_target` rows of
    the target, and then the source's."""

    def __init__(self, options: Options, n_target: int) -> None:
        self.given, self.n_target = options, n_target
        self.applied = options
        """The options, with the group, the codes and the exact columns that were found."""
        self.advice: list[Advice] = []
        """Word of each cure, and a question wherever the evidence fell short."""

    def made(self, kind: str, column: str, text: str) -> None:
        as_is = self.given.as_is
        undone = {"as_is": as_is if isinstance(as_is, bool) else [*as_is, column]}
        self.advice.append(Advice(kind, column, text, "Take it back", undone, done=True))

    def group(
        self, target: pd.DataFrame, source: pd.DataFrame, counters: Collection[str]
    ) -> str | None:
        """The group that was named, or else an identifier that repeats."""
        options = self.given
        if options.group is not None:
            return options.group
        taken = {options.label, options.time, *options.numeric, *options.categorical}
        names = [name for name in target if name not in taken and options.may_cure(name)]
        if (name := find_group(target, source, names, counters)) is not None:
            text = (
                f"{name!r} is an identifier that repeats, so it is the group: its rows stay "
                "together, and no model is tested on what it has seen."
            )
            self.made("repeated identifier", name, text)
            self.applied = replace(self.applied, group=name)
        return name

    def unified(self, name: str, column: pd.Series, strata: Ints | None = None) -> Unified:
        """With one spelling for each value, unless letter case tells them apart."""
        may_differ = name not in self.given.exact and self.given.may_cure(name)
        if may_differ and (apart := case_matters(column, self.n_target, strata)):
            text = f"In {name!r}, {listing(apart)} stand side by side, so letter case is kept."
            self.made("case kept", name, text)
            self.applied = replace(self.applied, exact=[*self.applied.exact, name])
        is_exact = name in self.applied.exact
        if not is_exact and (
            merged := sorted(chain(*same_but_for_case(column[: self.n_target].unique())))
        ):
            text = f"Letter case is ignored in {name!r}, where the target has {listing(merged)}."
            undone = {"exact": [*self.given.exact, name]}
            self.advice.append(
                Advice("letter case", name, text, "Keep them apart", undone, done=True)
            )
        return unify(column, self.n_target, self.applied.missing.get(name, []), is_exact)

    def find_label_codes(self, label: str, column: pd.Series) -> None:
        """Enter in `applied` what stands for no label, be it a number or a word."""
        missing = self.given.missing.get(label, [])
        numbers = read_numbers(column, missing)
        if numbers.plausible:
            self.blank_codes(Number().encode(numbers.values)[:, None], [label])
            return
        counts = unify(column, self.n_target, missing).to_series().value_counts()
        words = [name for name in counts.index if str(name).casefold() in _NO_CLASS]
        if words and len(counts) - len(words) > 1 and self.given.may_cure(label):
            said = f"{label!r} is {listing(words)} in {counted(counts[words].sum(), 'row')}"
            self._count_as_missing(label, words, said)

    def blank_codes(self, X: Floats, names: list[str]) -> list[int]:
        """Make gaps of the sure codes in `X`, and return the columns that changed."""
        found = [
            c for c in find_codes(X, names, self.n_target) if self.given.may_cure(names[c.column])
        ]
        changed = []
        for (column, sure), same in groupby(sorted(found), lambda code: (code.column, code.sure)):
            name, values = names[column], [code.value for code in same]
            codes = [int(v) if float(v).is_integer() and abs(v) < 1e15 else v for v in values]
            rows = np.isin(X[:, column], values)
            count = counted(int(rows.sum()), "row")
            said = f"{name!r} is {listing(codes)} in {count}, far from its other values"
            if sure:
                self._count_as_missing(name, codes, said)
                X[rows, column] = np.nan
                changed.append(column)
            else:
                text = f"{said}. Is that a code for missing?"
                cure = _with_codes(self.given, name, codes)
                self.advice.append(Advice("possible code", name, text, "Treat it as missing", cure))
        return changed

    def _count_as_missing(self, name: str, codes: list[Any], said: str) -> None:
        self.applied = replace(self.applied, **_with_codes(self.applied, name, codes))
        self.made("missing code", name, f"{said}: that counts as missing.")

    def convert_units(
        self, X: Floats, names: list[str], source: str, rows: Ints, times: Floats
    ) -> Iterator[int]:
        """Convert one source's `rows` of `X` where only one conversion can be meant, and yield
        the columns that changed."""
        some = thinned(rows)
        unlike = list(other_units(X[some], times[some], thinned(X[: self.n_target])))
        drifted = sum(found.line is None for found in unlike) > _MOST_DRIFTED
        for found in unlike:
            name = names[found.column]
            if name in self.given.rescale.get(source, {}):
                self._doubt_factor(found, name, source)
            elif not self.given.may_cure(name):
                continue
            elif found.line is None or drifted or not found.is_sure:
                self._ask_for_units(found, name, source)
            else:
                X[rows, found.column] = X[rows, found.column] * found.line[0] + found.line[1]
                text = (
                    f"{name!r} is in other units in {source}, with a median of {found.medians}. "
                    f"Only {found.conversion} fits, so it is converted."
                )
                self.made("converted", name, text)
                yield found.column

    def _doubt_factor(self, found: OtherUnits, name: str, source: str) -> None:
        rescale = self.given.rescale
        text = f"Rescaled, {name!r} has a median in {source} of {found.medians}."
        others = {other: line for other, line in rescale[source].items() if other != name}
        undone = {"rescale": rescale | {source: others}}
        self.advice.append(Advice("wrong factor", name, text, "Take the factor back", undone))

    def _ask_for_units(self, found: OtherUnits, name: str, source: str) -> None:
        rescale = self.given.rescale
        text = f"{name!r} may be in other units in {source}: its median there is {found.medians}."
        if found.line is None:
            text += " The values do not single out a factor: if the units differ, give it."
            self.advice.append(Advice("other units", name, text, source=source))
        else:
            text += f" Of the usual conversions, only {found.conversion} fits."
            cure = rescale | {source: rescale.get(source, {}) | {name: list(found.line)}}
            self.advice.append(Advice("other units", name, text, "Rescale it", {"rescale": cure}))

    def wild_labels(self, X: Floats, y: Floats, levels: Ints, tables: Ints) -> Ints:
        """The rows whose numeric label would sway every model. See `find_wild`."""
        label, wild = self.given.label_name, find_wild(X, y, levels, tables)

        def named(row: int) -> str:
            place = (
                f"target row {row}" if row < self.n_target else f"source row {row - self.n_target}"
            )
            return f"{place} ({rounded(y[row])})"

        if len(wild):
            text = (
                f"{label!r} lies far beyond its other values in {joined(map(named, wild), 20)}, "
                "counting from 0. That looks like a slip, and counts as missing."
            )
            self.made("wild label", label, text)
        return wild


def _with_codes(options: Options, name: str, codes: list[Any]) -> dict[str, Any]:
    return {"missing": options.missing | {name: [*options.missing.get(name, []), *codes]}}
