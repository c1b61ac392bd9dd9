"""What `auto` learned and from whom: each feature's effect, and each row's reasons."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import exprel

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.basis import Scale
from tfs_core.borrowing.model import IGNORE, Borrowing
from tfs_core.borrowing.parts import BORROWED, DRAWS, SOURCE, TARGET, label_noise, predict_parts
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.handout import beside
from tfs_core.domains.later import TableRules
from tfs_core.errors import check_choice
from tfs_core.files.table import Table
from tfs_core.methods.auto import Auto
from tfs_core.methods.bounds import label_bounds
from tfs_core.prediction.additive import Axis, Probe, additive_scale
from tfs_core.prediction.predicting import rows_to_predict
from tfs_core.problem.encoding import category_name
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.result import Result, Tables, traced
from tfs_core.running.threads import one_thread
from tfs_core.wording import listing

_BINS, _PAIRED_FEATURES, _MOST_PAIRS, _BEYOND_CHANCE = 8, 100, 20, 2.5
_SLIGHT, _MOSTLY, _OPPOSED, _JOINT = 0.1, 2 / 3, -0.5, 0.4
_DEGREES_OF_FREEDOM, _TINY = 3, 1e-12


@dataclass(frozen=True, kw_only=True, eq=False)
class Explanation(Result):
    """Effects are in the label's units, or in the log odds of one class."""

    kind = "explanation"
    row_tables = ("reasons",)
    bulky = ("later", "values")

    table: pd.DataFrame
    """By feature, the most important first: importance, borrowed, origin and acts_with."""
    curves: pd.DataFrame
    """For each feature and value or category: target and source, each with a nominal 95% band;
    borrowed and changed; and the share of target rows there. A line with neither is for a blank."""
    base: float
    """What a typical target row gets."""
    reasons: pd.DataFrame
    """Rows × features, indexed as `predict` numbers its rows."""
    borrowed: pd.DataFrame
    """The part of each reason that came from the source."""
    values: pd.DataFrame
    """The explained rows' features, as the model read them."""
    label: str
    of_class: str | None
    units: dict[str, str]
    """Of the features whose cells name one. A "date" counts in days since 1970."""
    conflicts: list[str]
    """The parts of the source that were mended before it was learned from."""
    later: pd.DataFrame | None = None

    @property
    def changed(self) -> pd.DataFrame:
        """The part of each reason that the target's labels added or took away."""
        return self.reasons - self.borrowed

    @property
    def unit(self) -> str:
        return (
            self.label if self.of_class is None else f"log odds of {self.label} = {self.of_class}"
        )

    @property
    def summary(self) -> str:
        importance = self.table["importance"]
        if not importance.any():
            return "No feature has any effect: the model says the same of every row."
        top = importance.index[importance >= _SLIGHT * importance.max()][:3]
        share = np.average(self.table["borrowed"], weights=importance)
        return (
            f"The model leans most on {listing(top)}. Of all that it learned, {share:.0%} was "
            f"borrowed from the source, and {1 - share:.0%} comes from the target's labels."
        )

    @property
    def findings(self) -> list[str]:
        table, found = self.table, []
        for origin, text in {
            "the target's own": "Learned mostly from the target's labels: {}.",
            "reversed": "The target's labels reversed the source's effect of {}.",
            "dropped": "The model dropped the source's effect of {}.",
        }.items():
            if len(names := table.index[table["origin"] == origin]):
                found.append(text.format(listing(names, 5)))
        pairs = dict.fromkeys(tuple(sorted(p)) for p in table["acts_with"].items() if p[1])
        for pair in list(pairs)[:3]:
            found.append(f"{listing(pair)} act together, so their curves show only a part.")
        if self.conflicts:
            found.append(
                f"The source is shown with its conflicts mended: {listing(self.conflicts)}."
            )
        return found

    @property
    def missing_input(self) -> str:
        if self.later is None:
            return ""
        return "This explained a later file. To run it, add rows=tfs.read_table(path).frame."

    def overview(self) -> list[pd.DataFrame]:
        return [self.table if self.table["acts_with"].any() else self.table.iloc[:, :-1]]

    def printed(self, d: Domains) -> list[pd.DataFrame]:
        return self.overview() + ([] if self.later is None else [self._lines(self.reasons)])

    def tables(self, d: Domains) -> Tables:
        return {
            "explanation": self.table.copy,
            "curves": self.curves.copy,
            "reasons": lambda: self._lines(self.reasons),
            "borrowed_reasons": lambda: self.borrowed.copy(),
        }

    def _lines(self, reasons: pd.DataFrame) -> pd.DataFrame:
        added = {"row": reasons.index, "base": self.base, "total": self.base + reasons.sum(axis=1)}
        return beside(reasons, pd.DataFrame(added)).reset_index(drop=True)


@traced
def explain(
    d: Domains,
    rows: pd.DataFrame | Table | None = None,
    seed: int = 0,
    *,
    of_class: str | None = None,
    progress: ProgressCallback | None = None,
) -> Explanation:
    """Explain the model that `predict` uses, and tell what it borrowed from the source.

    Parameters
    ----------
    d : Domains
        The source, and the target with its labels.
    rows : DataFrame or Table, optional
        Later rows to give reasons for. By default the target's rows without a label, or all of its
        rows if each has one.
    seed : int
        As in `predict`.
    of_class : str, optional
        The class whose log odds are explained. By default the last, which of two is the positive.
    progress : callable, optional
        Is told when the fit begins.

    Returns
    -------
    Explanation
        `table` ranks the features, `curves` holds their effects, and `base` plus a row's `reasons`
        is its prediction or, for classes, its log odds.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 60, n_features=4).domains
    >>> e = tfs.explain(d, d.source.head(3))
    >>> list(e.table.columns[:2]), e.reasons.shape
    (['importance', 'borrowed'], (3, 4))
    """
    check_domains(d)
    problem, names = d.problem, [*map(category_name, d.classes)]
    chosen = category_name(of_class) if of_class is not None else names[-1] if names else None
    if chosen is not None:
        check_choice("class", chosen, names or ["none, as the label is a number"])
    later, X, _, positions, notes = rows_to_predict(d, rows)
    if not len(X):
        X, positions = problem.target.X, problem.target.positions

    should_stop(progress, "Fitting", 0, 1)
    auto = Auto(seed=seed)
    posterior = auto.fit_posterior(problem)
    with one_thread():
        problem = auto.recoded(problem)
        probe = Probe.of(problem, seed)
        said = predict_parts(posterior, auto.model_, np.vstack([probe.X, X]), seed)
        if chosen is not None:
            is_chosen = np.array(names) == chosen
            said = said @ np.c_[~is_chosen, is_chosen]
        asked, answers = np.split(additive_scale(said)[..., 0], [len(probe.X)])
        if not len(problem.target):
            asked[:, BORROWED] = asked[:, SOURCE] = asked[:, TARGET]
            answers[:, BORROWED] = answers[:, TARGET]
        effects = _Effects(problem, probe, asked, posterior)
        reasons, borrowed = effects.reasons(X, answers)
        table, curves = effects.table(), effects.curve_table()

    def frame(cells: Any) -> pd.DataFrame:
        return pd.DataFrame(cells, pd.Index(positions, name="row"), d.features)

    values = frame(X)
    for name, categories in zip(d.features, d.encoding.categories, strict=True):
        if categories is not None:
            values[name] = values[name].map(dict(enumerate(categories))).astype("str")
    return Explanation(
        settings={"seed": seed, "of_class": None if of_class is None else chosen},
        notes=[*notes, *auto.notes_],
        table=table,
        curves=curves,
        base=effects.base,
        reasons=frame(reasons),
        borrowed=frame(borrowed),
        values=values,
        label=str(d.label),
        of_class=chosen,
        units=TableRules.of(d).unit_names,
        conflicts=auto.details_["conflicts"],
        later=later,
    )


class _Effects:
    """The model's answers, as a curve for each feature and a table for each pair that acts jointly.

    A row's reason is the feature's curve, half of each of its pairs, and a share of what is left.
    """

    def __init__(self, problem: Problem, probe: Probe, answers: Floats, fit: Borrowing) -> None:
        self.problem, self.probe = problem, probe
        self.centre = answers[: probe.typical].mean(axis=0)
        self.base = float(self._decoded(self.centre[TARGET]))
        self.curves = probe.fit(answers)[1]
        main = self._main(probe.X)
        left = answers[:, :DRAWS] - self.centre[:DRAWS] - main.sum(axis=1)
        self.sizes = main[: probe.typical].std(axis=0)
        self.pairs = _find_pairs(self._bins(probe.X), left, self.sizes[:, TARGET])
        self.joint = np.zeros((len(probe.axes), DRAWS))
        for (i, j), (_, size) in self.pairs.items():
            self.joint[[i, j]] += size / 2

        noise, trust = label_noise(fit), 1 - fit.stances[IGNORE.name]
        columns = zip(probe.axes, self.curves, problem.source.X.T, problem.target.X.T, strict=True)
        self.margins = [_margins(*each, noise, trust) for each in columns]
        typical = zip(probe.axes, probe.X[: probe.typical].T, strict=True)
        self.shares = [axis.counts(column) / probe.typical for axis, column in typical]

        self.typical = probe.X[: probe.typical], answers[: probe.typical]
        target, borrowed, source = self._shared_out(*self.typical).transpose(2, 0, 1)
        self.target_size, self.source_size = np.abs(target).mean(0), np.abs(source).mean(0)
        self.reversed = _cosine(target, source) < _OPPOSED
        # What the labels cancelled or turned round was not borrowed.
        kept = np.sum(target * borrowed, axis=0) / (np.sum(borrowed**2, axis=0) + _TINY)
        self.kept = np.where(_cosine(borrowed, source) < _OPPOSED, 0, kept.clip(0, 1))

    def reasons(self, X: Floats, answers: Floats) -> tuple[Floats, Floats]:
        """In the user's units, and their borrowed parts."""
        parts, said = self._shared_out(X, answers), answers[:, TARGET]
        reasons, borrowed = parts[..., TARGET], parts[..., BORROWED] * self.kept
        stretch = self._stretch(said - self.centre[TARGET])[:, None]
        reasons, borrowed, said = reasons * stretch, borrowed * stretch, self._decoded(said)
        # A cut at a bound is taken from the reasons that pushed the row beyond it.
        cut = (said.clip(*label_bounds(self.problem)) - said)[:, None]
        taken = cut * _shares(np.maximum(-np.sign(cut) * reasons, 0))
        borrowed *= 1 - np.minimum(np.abs(taken) / (np.abs(reasons) + _TINY), 1)
        return reasons + taken, borrowed

    def table(self) -> pd.DataFrame:
        reasons, borrowed = self.reasons(*self.typical)
        importance, ours, theirs = (
            np.abs(each).mean(axis=0) for each in (reasons, reasons - borrowed, borrowed)
        )
        share = theirs / np.maximum(ours + theirs, _TINY)
        margins = np.array([s @ m for s, m in zip(self.shares, self.margins, strict=True)])
        slight = self.target_size <= np.maximum(margins[:, 0], _SLIGHT * self.target_size.max())
        taught = self.source_size > np.maximum(margins[:, 1], 2 * _SLIGHT * self.target_size.max())
        origins = {
            "dropped": slight & taught & (self.target_size < self.source_size / 3),
            "reversed": self.reversed & taught & ~slight,
            "borrowed": (share > _MOSTLY) & (taught | ~slight),
            "slight or unsure": slight,
            "the target's own": share < 1 - _MOSTLY,
        }
        partners = [""] * len(share)
        for pair, (_, size) in reversed(self.pairs.items()):
            for one, other in (pair, pair[::-1]):
                if not slight[one] and size[TARGET] / 2 > _JOINT * self.sizes[one, TARGET]:
                    partners[one] = self.problem.features[other]
        origin = np.select(list(origins.values()), list(origins), "both")
        columns = {"importance": importance, "borrowed": share, "origin": origin}
        index = pd.Index(self.problem.features, name="feature")
        table = pd.DataFrame(columns | {"acts_with": partners}, index)
        return table.sort_values("importance", ascending=False, kind="stable")

    def curve_table(self) -> pd.DataFrame:
        columns, axes = self.problem.schema.columns, self.probe.axes
        assert columns is not None
        values, categories = [], []
        for axis, column in zip(axes, columns, strict=True):
            if axis.is_category:
                values += [np.nan] * (len(axis.knots) + 1)
                categories += [*(column.categories[int(code)] for code in axis.knots), None]
            else:
                values += [*axis.knots, np.nan]
                categories += [None] * (len(axis.knots) + 1)
        curves, counts = np.vstack(self.curves), [len(curve) for curve in self.curves]
        target, source = curves[:, TARGET], curves[:, SOURCE]
        ours, theirs = np.vstack(self.margins).T
        effects = {"target": target, "low": target - ours, "high": target + ours}
        effects |= {"source": source, "source_low": source - theirs, "source_high": source + theirs}
        table = pd.DataFrame(
            {"feature": np.repeat(self.problem.features, counts), "value": values}
            | {"category": pd.array(categories, dtype="str")}
            | {name: effect * self._stretch(effect) for name, effect in effects.items()}
        )
        borrowed = curves[:, BORROWED] * np.repeat(self.kept, counts) * self._stretch(target)
        table = table.assign(borrowed=borrowed, changed=table["target"] - borrowed)
        table["share"] = np.concatenate(self.shares)
        is_blank = table["value"].isna() & table["category"].isna()
        return table[~is_blank | (table["share"] > 0)].reset_index(drop=True)

    def _decoded(self, said: Floats) -> Floats:
        return said if self.problem.classes else self.problem.outcome.decode(said)

    def _stretch(self, effect: Floats) -> Floats:
        """The factor from an effect on a logarithm to that on the number: the logarithmic mean."""
        if self.problem.outcome.log:
            return self.base * exprel(effect)
        return np.ones_like(effect)

    def _main(self, X: Floats) -> Floats:
        each = zip(self.probe.axes, self.curves, X.T, strict=True)
        return np.stack([axis.read(curve[:, :DRAWS], x) for axis, curve, x in each], axis=1)

    def _bins(self, X: Floats) -> Ints:
        each = zip(self.probe.axes, X.T, strict=True)
        places = [axis.place(x) / (len(axis.knots) + 1) for axis, x in each]
        return (np.column_stack(places) * _BINS).astype(np.int64)

    def _shared_out(self, X: Floats, answers: Floats) -> Floats:
        """(rows, features, parts of the model), which add up to each part's answer."""
        parts, bins = self._main(X), self._bins(X)
        for (i, j), (cells, _) in self.pairs.items():
            parts[:, [i, j]] += cells[bins[:, i] * _BINS + bins[:, j], None] / 2
        left = answers[:, :DRAWS] - self.centre[:DRAWS] - parts.sum(axis=1)
        return parts + left[:, None] * _shares((self.joint + _SLIGHT * self.sizes)[None] ** 2)


def _margins(
    axis: Axis, curve: Floats, source: Floats, target: Floats, noise: float, trust: float
) -> Floats:
    """Half the 95% band at each knot: of the target's curve, and of the source's.

    The posterior takes the source's model as given, so that model's own error is added.
    """
    rows = axis.counts(source)
    if not axis.is_category:  # A smooth curve pools the rows of neighbouring knots.
        rows[:-1] *= max(1, len(axis.knots) / _DEGREES_OF_FREEDOM)
    spread = np.mean(curve[:, SOURCE] ** 2)
    theirs = spread / (1 + rows * spread / noise)
    ours = curve[:, DRAWS:].var(axis=1) + trust**2 * theirs
    ours[:-1] += _shape_error(axis, curve[:-1, TARGET], target) ** 2
    return 1.96 * np.sqrt(np.c_[ours, theirs])


def _shape_error(axis: Axis, curve: Floats, labelled: Floats) -> Floats:
    """The model's trends go half by rank, and never doubt it: how far a straight one would lie."""
    scale, labelled = Scale.of(labelled, axis.is_category), labelled[~np.isnan(labelled)]
    if scale.ranks is None:
        return np.zeros_like(curve)
    x, effects = np.r_[labelled, axis.knots], np.interp(labelled, axis.knots, curve)
    straight, by_rank = (
        np.polyval(np.polyfit(shape[: len(labelled)], effects, 1), shape[len(labelled) :])
        for shape in (((x - scale.centre) / scale.spread).clip(-3, 3), scale.columns(x)[:, 0])
    )
    return straight - by_rank


def _find_pairs(
    bins: Ints, left: Floats, sizes: Floats
) -> dict[tuple[int, int], tuple[Floats, Floats]]:
    """The pairs of features whose cells explain what is `left`: those means, and their size."""
    among, left = np.argsort(-sizes, kind="stable")[:_PAIRED_FEATURES], left - left.mean(axis=0)
    inside = (bins[:, among, None] == np.arange(_BINS)).reshape(len(bins), -1).astype(np.float32)
    scaled = (left[:, TARGET] / (left[:, TARGET].std() or 1)).astype(np.float32)
    gains = (inside.T * scaled @ inside) ** 2 / (inside.T @ inside + 1)
    gains = gains.reshape(len(among), _BINS, -1, _BINS).sum(axis=(1, 3))
    firsts, seconds = np.triu_indices(len(among), 1)
    pairs = {}
    for best in np.argsort(-gains[firsts, seconds], kind="stable")[:_MOST_PAIRS]:
        i, j = int(among[firsts[best]]), int(among[seconds[best]])
        cell = bins[:, i] * _BINS + bins[:, j]
        counts = np.bincount(cell, minlength=_BINS**2)
        sums = np.column_stack([np.bincount(cell, each, _BINS**2) for each in left.T])
        means = sums / (counts[:, None] + 1)
        chance = np.count_nonzero(counts) * left[:, TARGET].var()
        if means[:, TARGET] @ sums[:, TARGET] > _BEYOND_CHANCE * chance:
            pairs[i, j], left = (means, means[cell].std(axis=0)), left - means[cell]
    return pairs


def _shares(weights: Floats) -> Floats:
    """Along the features. Equal where all weights are 0."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return weights / weights.sum(axis=1, keepdims=True)


def _cosine(a: Floats, b: Floats) -> Floats:
    return np.sum(a * b, axis=0) / (np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0) + _TINY)
