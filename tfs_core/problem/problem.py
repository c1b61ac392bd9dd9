"""Two domains as arrays: the form that every algorithm works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.errors import InputError, checked_names
from tfs_core.problem.copies import Copies
from tfs_core.problem.folds import Folds, forward_folds, sample_rows, stratified_folds
from tfs_core.problem.outcome import Outcome
from tfs_core.randomness import stream

_FEWEST_IN_ORDER = 20
_MOST_PERIODS, _LEAST_IN_PERIOD = 10, 50


@dataclass(frozen=True)
class Clock:
    """A time is a float: days since 1970 for a date, and otherwise the user's own number.

    >>> Clock("arrival", is_date=True).words(17226), Clock("week", is_date=False).words(29)
    ('March 2017', 'week 29')
    """

    name: str
    is_date: bool
    backward: bool = False
    """The whole source is later than the target, so it is learned from whatever its time."""

    def values(self, times: ArrayLike) -> NDArray[Any]:
        """Dates or numbers, for a table or a chart's axis."""
        numbers: Floats = np.asarray(times, dtype=np.float64)
        if not self.is_date:
            return numbers
        return (np.round(numbers * 86_400)).astype("timedelta64[s]") + np.datetime64(0, "s")

    def words(self, time: float) -> str:
        """To follow "before" or "from". The first day of a month stands for that month."""
        if not self.is_date:
            return f"{self.name} {time:.10g}"
        moment = pd.Timestamp(self.values([time])[0])
        month = f"{moment.month_name()} {moment.year}"
        if moment != moment.normalize():
            return f"{moment.day} {month}, {moment:%H:%M}"
        return month if moment.day == 1 else f"{moment.day} {month}"


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] | None
    """In the order of their codes; None for a number."""
    is_date: bool = False
    """Its numbers are days since 1970."""


@dataclass(frozen=True, eq=False)
class Schema:
    """What a learner must know beside the numbers."""

    levels: Ints
    """Per feature: 0 for a number, otherwise how many categories its codes stand for."""
    n_classes: int
    """0 where the label is a number."""
    classes: tuple[Any, ...] = ()
    columns: NDArray[np.object_] | None = None
    """A `Column` for each feature. With `classes`, the names that a user's estimator may ask by."""

    @property
    def width(self) -> int:
        """The columns of a model's predictions."""
        return max(1, self.n_classes)

    def take(self, features: Ints) -> Schema:
        columns = None if self.columns is None else self.columns[features]
        return Schema(self.levels[features], self.n_classes, self.classes, columns)

    def of_components(self, count: int) -> Schema:
        """For so many new numbers in place of the features."""
        return Schema(np.zeros(count, dtype=np.int64), self.n_classes, self.classes)


@dataclass(frozen=True, eq=False)
class Rows:
    """The labelled rows of one domain."""

    X: Floats
    """One column per feature. A category is its code, a gap is NaN."""
    y: Labels
    groups: Ints
    """Rows with one number stay together in every split, across both domains."""
    positions: Ints
    """Where each row stands (`iloc`) in the table that the user gave."""
    times: Floats = field(default_factory=lambda: np.empty(0))
    """On the problem's `clock`. NaN for a row that has none, as all have by default."""

    def __post_init__(self) -> None:
        if not len(self.times):
            object.__setattr__(self, "times", np.full(len(self.y), np.nan))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.groups))

    def take(self, rows: Ints | Bools | slice) -> Rows:
        return Rows(
            self.X[rows], self.y[rows], self.groups[rows], self.positions[rows], self.times[rows]
        )

    def joined(self, other: Rows) -> Rows:
        return Rows(
            np.vstack([self.X, other.X]),
            np.concatenate([self.y, other.y]),
            np.concatenate([self.groups, other.groups]),
            np.concatenate([self.positions, other.positions]),
            np.concatenate([self.times, other.times]),
        )


@dataclass(frozen=True, eq=False)
class BothDomains:
    """The usable rows of a target and a source, as a `Problem` or `Prepared`.

    The source stands in an order that depends on its content alone, so shuffling the source file
    changes no seeded draw, fold or tie. `source.positions` leads back to the user's rows.
    """

    target: Rows
    source: Rows
    unlabelled: Floats
    """Target rows without a label."""
    features: tuple[str, ...]
    outcome: Outcome
    schema: Schema
    origin: Ints
    """For each source row as the user gave it, the number of its source."""
    source_names: tuple[str, ...]
    copies: Copies
    clock: Clock | None
    """None unless the domains have a time."""

    @classmethod
    def of(cls, other: BothDomains, **changes: Any) -> Self:
        """The same rows as another type, with `changes`."""
        return cls(**{f.name: getattr(other, f.name) for f in fields(BothDomains)} | changes)

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.outcome.classes

    @property
    def whole_target(self) -> Floats:
        """The features of the labelled target rows, and then of the others."""
        return np.vstack([self.target.X, self.unlabelled])

    @property
    def source_numbers(self) -> Ints:
        """Which source each row of `source` is from."""
        return self.origin[self.source.positions]

    @property
    def source_levels(self) -> Ints:
        """Rows with one number share a level of the label: those of one source and period.

        Sources of a single label count as one, such as a file of cases and one of controls.
        """
        numbers, y = self.source_numbers, self.source.y
        one_of_each = np.zeros(len(self.source_names), dtype=y.dtype)
        one_of_each[numbers] = y
        varies = np.bincount(numbers, y != one_of_each[numbers], len(one_of_each)) > 0
        levels = np.where(varies[numbers], numbers, len(one_of_each))
        times = self.source.times
        known = np.sort(times[~np.isnan(times)])
        periods = min(_MOST_PERIODS, len(known) // _LEAST_IN_PERIOD)
        ends = known[np.arange(1, periods) * len(known) // max(periods, 1)]
        return levels * _MOST_PERIODS + np.where(varies[numbers], ends.searchsorted(times), 0)

    def require_labels(self, work: str) -> None:
        """Refuse `work` ("The PASS cut") unless the target has enough labels for it."""
        self.outcome.require(self.target.y, work)

    def feature_indices(self, names: Sequence[str] | None) -> Ints:
        """Ascending column numbers of the named features; None means all."""
        if names is None:
            return np.arange(len(self.features))
        names = [names] if isinstance(names, str) else [str(name) for name in names]
        known = {name: index for index, name in enumerate(self.features)}
        for name in names:
            if name not in known:
                raise InputError(f"{name!r} is not a feature: choose among the domains' features.")
        if not names:
            raise InputError("No feature was chosen: choose at least one.")
        return np.unique([known[name] for name in names])

    def kept_features(self, keep: Sequence[str] | None) -> Ints:
        """Ascending column numbers of the features that a search must retain, which may be none."""
        names = checked_names("keep", keep)
        return self.feature_indices(names) if names else np.arange(0)

    def feature_names(self, features: Ints) -> list[str]:
        return [self.features[index] for index in features]

    def with_features(self, features: Ints) -> Self:
        return replace(
            self,
            target=replace(self.target, X=self.target.X.take(features, axis=1)),
            source=replace(self.source, X=self.source.X.take(features, axis=1)),
            unlabelled=self.unlabelled.take(features, axis=1),
            features=tuple(self.feature_names(features)),
            schema=self.schema.take(features),
        )

    def with_source(self, rows: Ints | Bools) -> Self:
        return replace(self, source=self.source.take(rows))

    def with_sources(self, numbers: Sequence[int]) -> Self:
        return self.with_source(np.isin(self.source_numbers, numbers))

    def sampled(self, n_target: int, n_source: int, seed: int) -> Self:
        """At most so many rows of each domain, in the strata's proportions."""

        def some(rows: Rows, size: int, name: str) -> Rows:
            if len(rows) <= size:
                return rows
            return rows.take(sample_rows(self.outcome.strata(rows.y), size, stream(seed, name)))

        target = some(self.target, n_target, "target sample")
        return replace(self, target=target, source=some(self.source, n_source, "source sample"))

    def with_placebo(self, rng: np.random.Generator) -> Self:
        """Each source's labels shuffled: it keeps its rows and balance, and teaches nothing.

        Sources of one label each, such as a file of cases and one of controls, are shuffled as one.
        """
        numbers, y = self.source_levels, self.source.y.copy()
        y[np.argsort(numbers, kind="stable")] = y[np.lexsort([rng.random(len(y)), numbers])]
        return replace(self, source=replace(self.source, y=y))

    def without_source(self) -> Self:
        return self.with_source(np.arange(0))

    def folds(self, n_folds: int, repeats: int, rng: np.random.Generator) -> Folds:
        """The folds behind a held-out figure: stratified or, with a time, in its order.

        Take each apart with `hold_out(test, folds.in_order)`.
        """
        target, clock = self.target, self.clock
        # Rows of one time have no order among them, however few they are.
        at_one_time = clock is not None and len(target) > 0 and np.ptp(target.times) == 0
        if clock and not at_one_time and (folds := self._forward_folds(clock, n_folds, rng)):
            return folds
        notes = []
        if clock and not at_one_time:
            notes.append(
                f"The labels are too few to test in the order of {clock.name!r}, so a fold "
                "also learns from later rows. A forecast may do worse than these figures."
            )
        numbers = stratified_folds(
            self.outcome.strata(target.y), target.groups, n_folds, repeats, rng
        )
        return Folds(numbers, bool(at_one_time), notes)

    def _forward_folds(self, clock: Clock, n_folds: int, rng: np.random.Generator) -> Folds | None:
        """None where too few rows have a past that a model can learn from."""
        target = self.target
        if len(np.unique(target.groups[~np.isnan(target.times)])) < _FEWEST_IN_ORDER:
            return None
        numbers = forward_folds(target.times, target.groups, n_folds, rng)
        for fold in np.unique(numbers[numbers >= 0]):
            past, _ = self.training_rows(numbers == fold, in_order=True)
            if past.sum() < _FEWEST_IN_ORDER / 4 or not self.outcome.has_enough(target.y[past]):
                numbers[numbers == fold] = -1
        tested = numbers >= 0
        if tested.sum() < _FEWEST_IN_ORDER / 2 or not self.outcome.has_enough(target.y[tested]):
            return None
        numbers[tested] = np.unique(numbers[tested], return_inverse=True)[1]
        note = (
            f"Rows are tested in the order of {clock.name!r}, and no fold learns from its "
            f"future: {tested.sum():,} of the {len(target):,} labelled rows are tested, once each."
        )
        return Folds(numbers[None], True, [note])

    def training_rows(self, test: Bools, in_order: bool = False) -> tuple[Bools, Bools]:
        """The target rows and the source rows that may train a model tested on `test`.

        `in_order` leaves out what is later than the earliest tested row. A row of that very time,
        or of no time, stays.
        """
        tested = self.target.take(test)
        target, source = ~test, self.apart_from(tested)
        if in_order and self.clock is not None:
            now = np.fmin.reduce(tested.times, initial=np.inf)
            target &= ~(self.target.times > now)
            if not self.clock.backward:
                source &= ~(self.source.times > now)
        return target, source

    def hold_out(self, test: Bools, in_order: bool = False) -> tuple[Self, Rows]:
        """What may be learned from, and the target rows to test on."""
        target, source = self.training_rows(test, in_order)
        training = replace(self, target=self.target.take(target), source=self.source.take(source))
        return training, self.target.take(test)

    def apart_from(self, tested: Rows) -> Bools:
        """The source rows that share no group with these target rows, and are no copy of one."""
        possible_copies = self.copies.could_copy(self.source.positions, tested.positions)
        return ~(np.isin(self.source.groups, tested.groups) | possible_copies)


class Problem(BothDomains):
    """Rows as the user gave them, only encoded: nothing has been learned from them yet."""


class Prepared(BothDomains):
    """Rows that a learner can take. `prepare` makes them from a `Problem`'s training rows."""
