"""A model that can be handed over: points for each feature, and no training row."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from scipy.special import softmax

from tfs_core.arrays import Floats
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.identifiers import named_like_identifier
from tfs_core.domains.later import TableRules
from tfs_core.domains.spelling import column_key, value_key
from tfs_core.errors import InputError
from tfs_core.files.table import Table, as_frame
from tfs_core.methods.auto import Auto
from tfs_core.methods.bounds import label_bounds
from tfs_core.prediction.additive import (
    Axis,
    Probe,
    additive_scale,
    multinomial,
    round_off,
    value_text,
)
from tfs_core.prediction.familiarity import Ellipsoid, Ranges, learned_from
from tfs_core.prediction.predicting import (
    FOLDS,
    Refits,
    Stopped,
    bounded,
    bounded_predictions,
    prediction_folds,
)
from tfs_core.prediction.results import NumberPrediction, Prediction
from tfs_core.problem.encoding import Encoding, category_name
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result, Tables, traced
from tfs_core.running.threads import one_thread
from tfs_core.wording import counted

FEWEST_ROWS = 5
_FORMAT, _VERSION = "tfs scorecard", 1
_STORED = ("label", "classes", "log", "bounds", "base", "features", "familiar", "reading", "test")
_NOTABLE_LOSS, _FEWEST_TESTED = 0.02, 10
# Where more of the rows have a category too rare for the card, such a row is nothing unusual.
_MOST_OTHERS = 0.1
_NOT_ON_IT = "not on the scorecard"


@dataclass(frozen=True, kw_only=True, eq=False)
class Scorecard(Result):
    """A row's total is `base` plus its points for each feature.

    That is the number, its logarithm with `log`, or the log odds of the second of two classes.
    With more classes each has a total, and their softmax gives the probabilities.
    """

    kind = "scorecard"

    label: str
    classes: list[Any]
    log: bool
    bounds: list[float | None]
    base: list[float]
    features: list[dict[str, Any]]
    """Each has a name; knots or categories; and a line of points for each, then one for a blank."""
    familiar: dict[str, Any]
    """What marks a row as unfamiliar: `Ranges`, in plain values."""
    reading: dict[str, Any]
    test: dict[str, Any] | None
    """The held-out measure, its rows, and the scores of the scorecard and of auto."""

    @property
    def summary(self) -> str:
        size = counted(len(self.features), "feature")
        return f"A scorecard for {self.label!r}, with {size}. {self.quality}"

    @property
    def quality(self) -> str:
        if (test := self.test) is None:
            return "The scorecard was not tested on held-out target rows."
        found = (
            f"On {test['rows']:,} held-out target rows the scorecard's {test['measure']} was "
            f"{test['scorecard']:.3f}, against {test['auto']:.3f} for auto, the full model."
        )
        if test["auto"] - test["scorecard"] > _NOTABLE_LOSS:
            found += " It cannot hold what features do only together."
        return found

    @property
    def table(self) -> pd.DataFrame:
        """The points: a line for the base, and one for each knot, category and blank."""
        lines, units = [["(base)", "", *self.base]], TableRules(**self.reading).unit_names
        for feature in self.features:
            name = feature["name"]
            values = [value_text(knot, units.get(name, "")) for knot in feature.get("knots", [])]
            values += feature.get("categories", [])
            values.append("(blank)" if "knots" in feature else "(other or blank)")
            lines += [[name, v, *p] for v, p in zip(values, feature["points"], strict=True)]
        points = ["points"]
        if len(self.classes) > 2:
            points = [f"points({category_name(name)})" for name in self.classes]
        return pd.DataFrame(lines, columns=["feature", "value", *points])

    def overview(self) -> list[pd.DataFrame]:
        return [self.table]

    def tables(self, d: Domains) -> Tables:
        return {"scorecard": lambda: self.table}

    def predict(self, rows: pd.DataFrame | Table) -> pd.DataFrame:
        """A line for each row, with the columns of `predict`'s table."""
        return self.apply(rows).table

    def apply(
        self, rows: pd.DataFrame | Table, threshold: float | None = None
    ) -> Prediction | NumberPrediction:
        """The same as a result, with notes on how the rows were read."""
        if threshold is not None and len(self.classes) != 2:
            raise InputError("A threshold decides between two classes: leave it out.")
        features, encoding, reading = self.features, self._encoding, TableRules(**self.reading)
        used = {*map(column_key, [*encoding.features, *reading.renames])}
        if isinstance(rows, Table):
            rows = rows.as_written(name for name in rows.written if column_key(name) not in used)
        given = as_frame(rows)
        axes = [_axis_of(feature) for feature in features]
        usual = pd.concat([pd.Series(axis.knots) for axis in axes], axis=1, keys=encoding.features)
        matched, notes = reading.match(given, encoding, [usual], keep_new=True)
        X = encoding.encode(matched)
        totals = _totals(self.base, axes, [np.array(f["points"], float) for f in features], X)
        unread = np.isnan(X) & matched.notna().to_numpy()
        marks = self._ranges.marks(X, unread, usual.to_numpy(), _NOT_ON_IT)
        ids = [n for n in given if named_like_identifier(str(n)) and column_key(str(n)) not in used]
        common: dict[str, Any] = {
            "settings": {"threshold": threshold},
            "notes": [note.replace("never seen", _NOT_ON_IT) for note in notes],
            "rows": np.arange(len(X)),
            "out_of_fold": np.empty(0),
            "truth": np.empty(0),
            "details": {"scorecard": self.quality},
            "later": given,
            "ids": given[ids[:1]].reset_index(drop=True).rename(columns=str) if ids else None,
            "unfamiliar": marks.frame(encoding.features),
        }
        if self.classes:
            return Prediction(classes=self.classes, probabilities=_probabilities(totals), **common)
        values = np.exp(totals[:, 0]) if self.log else totals[:, 0]
        return NumberPrediction(values=values.clip(*_limits(self.bounds)), log=self.log, **common)

    def to_json(self) -> str:
        """The text that `read_scorecard` reads."""
        stored = {"format": _FORMAT, "version": _VERSION} | {n: getattr(self, n) for n in _STORED}
        return json.dumps(stored | {"checksum": _checksum(stored)}, indent=1, allow_nan=False)

    def to_html(self) -> str:
        """A page to print, from which a prediction can be worked out by hand."""
        template = files("tfs_core.prediction").joinpath("scorecard.html").read_text("utf-8")
        table = self.table
        points, lines = table.iloc[:, 2:].to_numpy(), table[1:].groupby("feature", sort=False)
        return jinja2.Template(template, autoescape=True).render(
            card=self,
            classes=[category_name(name) for name in self.classes],
            features=[(name, part.to_numpy()[:, 1:].tolist()) for name, part in lines],
            largest=np.abs(points[1:]).max() or 1,
            decimals=max(len(np.format_float_positional(p).partition(".")[2]) for p in points.flat),
        )

    @property
    def _encoding(self) -> Encoding:
        categories = [None if "knots" in f else tuple(f["categories"]) for f in self.features]
        return Encoding(tuple(f["name"] for f in self.features), tuple(categories))

    @property
    def _ranges(self) -> Ranges:
        stored = self.familiar
        low, high = np.array([_limits(ends) for ends in stored["ranges"]]).T
        arrays: dict[str, Any] = {n: np.array(v) for n, v in (stored["ellipsoid"] or {}).items()}
        ellipsoid = Ellipsoid(**arrays) if arrays else None
        closed, blanks = np.array(stored["closed"]), np.array(stored["blanks"])
        return Ranges(
            self._encoding.levels == 0, low, high, closed, blanks, stored["most_blank"], ellipsoid
        )


@traced
def scorecard(d: Domains, seed: int = 0, *, progress: ProgressCallback | None = None) -> Scorecard:
    """Turn the model that `predict` uses into points for each feature, which can be handed over.

    It holds no training row, and no category that fewer than five rows have. It is made
    again in each of `predict`'s folds, which score it beside the full model.

    Parameters
    ----------
    d : Domains
        The source, and the target with its labels.
    seed : int
        As in `predict`.
    progress : callable, optional
        Is told of each fold, and stops the test by returning True.

    Returns
    -------
    Scorecard
        With `predict(rows)`, `to_json()`, `to_html()`, and its points as `table`.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> card = tfs.scorecard(tfs.make_planted(200, 30, n_features=3).domains)
    >>> list(card.table.columns)
    ['feature', 'value', 'points']
    """
    check_domains(d)
    problem = d.problem
    auto = Auto(seed=seed).fit_problem(problem)
    base, axes, curves = _points(auto, problem, seed)
    test, notes, finished = _held_out(auto, problem, seed, progress)

    features: list[dict[str, Any]] = []
    for name, names, axis, curve in zip(
        d.features, d.encoding.categories, axes, curves, strict=True
    ):
        if names is None:
            along = {"knots": axis.knots.tolist()}
        else:
            along = {"categories": [names[int(code)] for code in axis.knots]}
        features.append({"name": name, **along, "points": curve.tolist()})
    return Scorecard(
        settings={"seed": seed},
        notes=[*auto.notes_, *notes],
        finished=finished,
        label=str(d.label),
        classes=pd.Index(d.classes).tolist(),
        log=d.outcome.log,
        bounds=[bound if np.isfinite(bound) else None for bound in label_bounds(problem)],
        base=base.tolist(),
        features=features,
        reading=asdict(_without_rare(TableRules.of(d), features)),
        familiar=_familiar(auto.recoded(problem), axes),
        test=test,
    )


def read_scorecard(source: str | bytes | os.PathLike[str]) -> Scorecard:
    """Open a scorecard. It is plain JSON, so opening one runs no code.

    Parameters
    ----------
    source : str, bytes or path
        What `to_json` gave, or a file that holds it.

    Returns
    -------
    Scorecard
        Its `predict(rows)` needs no training data.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 30, n_features=3).domains
    >>> card = tfs.read_scorecard(tfs.scorecard(d).to_json())
    >>> list(card.predict(d.source).columns[:5])
    ['row', 'predicted', 'p(0)', 'p(1)', 'unfamiliar']
    """
    if isinstance(source, os.PathLike) or (isinstance(source, str) and "{" not in source[:9]):
        try:
            source = Path(source).expanduser().read_bytes()
        except (OSError, ValueError):
            name = os.fspath(source)[:200]
            raise InputError(f"{name!r} is no scorecard, nor a file that can be read.") from None
    try:
        stored = json.loads(source.lstrip("\ufeff") if isinstance(source, str) else source)
        if stored["format"] != _FORMAT:
            raise ValueError
        if stored["version"] <= _VERSION:
            return _checked(stored)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(
            "This is no scorecard, or one that was damaged or edited: get the file again."
        ) from None
    raise InputError("This scorecard is from a later release of tfs: upgrade to open it.")


def _checked(stored: dict[str, Any]) -> Scorecard:
    """Raise unless it is whole and its parts fit together."""
    if stored.pop("checksum") != _checksum(stored):
        raise ValueError
    card = Scorecard(settings={}, **{name: stored[name] for name in _STORED})
    width = len(card.classes) if len(card.classes) > 2 else 1
    names = [feature["name"] for feature in card.features]
    sound = np.isfinite(card.base).shape == (width,) and len(card.classes) != 1
    for feature in card.features:
        knots, points = _axis_of(feature).knots, np.array(feature["points"], dtype=np.float64)
        sound &= points.shape == (len(knots) + 1, width) and bool(np.all(np.diff(knots) > 0))
        sound &= bool(np.isfinite(points).all())
    if not (sound and len(set(names)) == len(names) and card.summary and len(card.table)):
        raise ValueError
    card.apply(pd.DataFrame(np.nan, [0], names))
    return card


def _checksum(stored: dict[str, Any]) -> str:
    """The same however a tool spaces the text, orders the keys or writes 1.0."""
    plain = json.loads(json.dumps(stored, allow_nan=False), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def _points(auto: Auto, problem: Problem, seed: int) -> tuple[Floats, list[Axis], list[Floats]]:
    """Rounded as they are printed, so that a sum by hand gives the same."""
    with one_thread():
        probe = Probe.of(auto.recoded(problem), seed, FEWEST_ROWS)
        X = probe.X.copy()
        for axis, column in zip(probe.axes, X.T, strict=True):
            column[axis.place(column) == len(axis.knots)] = np.nan
        said = auto.predict_encoded(X)
        if len(problem.classes) > 2:
            base, curves = probe.fit(said, multinomial)
        else:
            base, curves = probe.fit(additive_scale(said))
    digits = 2 if problem.classes else 2 - int(np.floor(np.log10(said.std() or 1)))
    digits += int(np.log10(len(curves)) / 1.5)  # The errors of many features add up.
    return base.round(digits), probe.axes, [curve.round(digits) + 0.0 for curve in curves]


def _held_out(
    auto: Auto, problem: Problem, seed: int, progress: ProgressCallback | None
) -> tuple[dict[str, Any] | None, list[str], bool]:
    """The test, notes on its folds, and whether it ran to its end."""
    if (folds := prediction_folds(problem, auto, "auto", seed)) is None:
        return None, [], True

    def both(refit: Auto, training: Problem, X: Floats) -> Floats:
        totals = _totals(*_points(refit, training, seed), X)
        ours = _probabilities(totals) if problem.classes else bounded(totals, training)
        return np.hstack([ours, bounded_predictions(refit, training, X)])

    try:
        tested = Refits(auto, problem, progress, 1 + FOLDS).on_target(folds, both)
    except Stopped:
        return None, [], False
    y, outcome = tested.rows.y, problem.outcome
    ours, autos = (round(outcome.score(y, said), 4) for said in np.hsplit(tested.said, 2))
    test = {"measure": outcome.score_name, "rows": len(y), "scorecard": ours, "auto": autos}
    return test if len(y) >= _FEWEST_TESTED and np.isfinite(ours) else None, folds.notes, True


def _totals(base: Any, axes: list[Axis], curves: list[Floats], X: Floats) -> Floats:
    each = zip(axes, curves, X.T, strict=True)
    return np.asarray(base) + sum(axis.read(curve, column) for axis, curve, column in each)


def _probabilities(totals: Floats) -> Floats:
    return softmax(np.c_[0 * totals, totals] if totals.shape[1] == 1 else totals, axis=1)


def _axis_of(feature: dict[str, Any]) -> Axis:
    if "knots" in feature:
        return Axis(np.array(feature["knots"], dtype=np.float64), is_category=False)
    return Axis(np.arange(len(feature["categories"]), dtype=np.float64), is_category=True)


def _limits(stored: list[float | None]) -> tuple[float, float]:
    low, high = stored
    return -np.inf if low is None else low, np.inf if high is None else high


def _familiar(problem: Problem, axes: list[Axis]) -> dict[str, Any]:
    ranges, seen = Ranges.of(problem), learned_from(problem)
    others = [
        np.mean(~np.isin(x, a.knots) & ~np.isnan(x)) for a, x in zip(axes, seen.T, strict=True)
    ]
    ellipsoid = ranges.ellipsoid and asdict(ranges.ellipsoid)
    return {
        "ranges": list(map(_widened, ranges.low, ranges.high)),
        "closed": (ranges.is_closed & (np.array(others) <= _MOST_OTHERS)).tolist(),
        "blanks": ranges.blanks.round(2).tolist(),
        "most_blank": ranges.most_blank,
        "ellipsoid": ellipsoid and {n: np.asarray(v).tolist() for n, v in ellipsoid.items()},
    }


def _widened(low: float, high: float) -> list[float | None]:
    """To round numbers, from which the extreme rows' values cannot be worked back."""
    return [
        round_off(end, min(abs(end), high - low) / 10, outward) if np.isfinite(end) else None
        for end, outward in ((low, np.floor), (high, np.ceil))
    ]


def _without_rare(reading: TableRules, features: list[dict[str, Any]]) -> TableRules:
    """A value that the user had read as another may name a category that is not on the card."""
    on_card = {value_key(name) for feature in features for name in feature.get("categories", [])}

    def is_safe(new: Any) -> bool:
        return not isinstance(new, str) or value_key(new) in on_card

    edits = {
        name: edit | {"values": {a: b for a, b in edit.get("values", {}).items() if is_safe(b)}}
        for name, edit in reading.edits.items()
    }
    return replace(reading, edits=edits)
