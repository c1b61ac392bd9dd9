"""From the arguments of a scikit-learn `fit` to a `Problem`.

Unlike `Domains`, this leaves no column out: an estimator uses what it is given. Columns are
matched by name and may hold text, which `validate_data` would refuse; some messages hold the words
that scikit-learn's checks look for.
"""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_array, column_or_1d

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.domains.columns import joined_column, with_columns
from tfs_core.domains.labels import missed_by_chance
from tfs_core.domains.outliers import find_codes, find_wild
from tfs_core.domains.spelling import column_key, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import holds_numbers, is_category_type, later_numbers
from tfs_core.files.conventions import Conventions, Missing, match_conventions
from tfs_core.files.table import as_frame
from tfs_core.problem.encoding import Encoding, build_problem, category_name
from tfs_core.problem.outcome import Classes, Number, Outcome
from tfs_core.problem.problem import Problem
from tfs_core.wording import counted, listing

# The scales are far apart if any feature is off by the first factor, or most are by the second.
_FAR_FOR_ONE, _FAR_FOR_MOST = 10.0, 3.0


@dataclass(frozen=True, eq=False)
class Given:
    problem: Problem
    encoding: Encoding
    classes: np.ndarray
    named: bool
    """Whether the columns came with names, by which other tables are then matched."""
    n_source_rows: int
    conventions: Conventions


def chosen_source(source: Any, X_source: Any, y_source: Any) -> Any:
    """The source in whichever form it came, unless it has bypassed steps that the target took."""
    in_parts = X_source is not None or y_source is not None
    if in_parts and (source is not None or X_source is None or y_source is None):
        raise InputError("Give either source, or both X_source and y_source.")
    for pipeline in _outer_pipelines() if in_parts or source is not None else ():
        transforms = any(step not in (None, "passthrough") for _, step in pipeline.steps[:-1])
        if transforms and not (in_parts and "X_source" in (pipeline.transform_input or ())):
            raise InputError(
                "The outer Pipeline transformed the target and not the source: put its steps in "
                "`classifier`, or turn on scikit-learn's metadata routing, give the Pipeline "
                'transform_input=["X_source"], and pass X_source and y_source to its fit.'
            )
    return (X_source, y_source) if in_parts else source


def _outer_pipelines() -> Iterator[Pipeline]:
    """Those whose `fit` is under way. A step is not told of them, and its data need not show it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "fit" and isinstance(frame.f_locals.get("self"), Pipeline):
            yield frame.f_locals["self"]


def as_problem(X: Any, y: Any, source: Any, groups: Any, kind: str = "class") -> Given:
    X = as_frame(X)
    target, named = _as_frame(X, "X"), _has_names(X)
    features = list(target.columns)
    if y is None:
        raise InputError("A method requires y to be passed, but the target y is None: give labels.")
    labels = _as_column(y, len(target), "y", "X")
    if np.asarray(y, dtype=object).ndim == 2:
        column_or_1d(np.asarray(y, dtype=object), warn=True)
    sources = _sources(source, features, named) or {"source": (target[:0], labels[:0])}
    (target, *frames), conventions, notes = match_conventions(
        {"the target": target} | {repr(name): frame for name, (frame, _) in sources.items()}
    )
    _warn(notes)
    source_frame = pd.concat(frames, ignore_index=True)
    source_labels = pd.concat([own for _, own in sources.values()], ignore_index=True)
    outcome: Outcome = Number()
    if kind == outcome.kind:
        classes, target_codes = np.arange(0), _amounts(labels, "y")
        source_codes = _amounts(source_labels, "The source's y")
    else:
        classes, target_codes, source_codes = _coded_classes(labels, source_labels)
        outcome = Classes(tuple(classes.tolist()))

    group_names = None
    if groups is not None:
        group_names = _as_column(groups, len(target), "groups", "X")
        group_names = group_names.reindex(range(len(target) + len(source_frame)))
    categorical = {
        name
        for name, dtype in target.dtypes.items()
        if not is_numeric_dtype(dtype)
        and (
            is_category_type(dtype) or not holds_numbers(joined_column(name, target, source_frame))
        )
    }
    target, source_frame = (_with_numbers(frame, categorical) for frame in (target, source_frame))
    numeric = [name for name in features if name not in categorical]
    codes = _codes(pd.concat([target[numeric], source_frame[numeric]]), len(target))
    conventions = replace(conventions, missing=codes)
    target, source_frame = (_without(codes, frame) for frame in (target, source_frame))
    source_frame = _spelled_as(Encoding.of([target], features, categorical), source_frame)
    encoding = Encoding.of([target, source_frame], features, categorical)
    sizes = {name: len(frame) for name, (frame, _) in sources.items()}
    if kind == Number.kind:
        rows = np.vstack([encoding.encode(frame) for frame in (target, source_frame)])
        tables = np.repeat(np.arange(1 + len(sizes)), [len(target), *sizes.values()])
        tame = _without_wild(rows, np.r_[target_codes, source_codes], encoding.levels, tables)
        target_codes, source_codes = np.split(tame, [len(target)])
    problem = build_problem(
        encoding,
        outcome,
        (target, target_codes),
        (source_frame, source_codes),
        group_names,
        sizes=sizes,
    )
    return Given(problem, encoding, classes, named, len(source_frame), conventions)


def _codes(numbers: pd.DataFrame, n_target: int) -> dict[str, list[float]]:
    """By column, the values that surely stand for a gap, as `Domains` finds them."""
    codes: dict[str, list[float]] = {}
    X = Number().encode(numbers.to_numpy(np.float64, na_value=np.nan))
    for code in find_codes(X, numbers.columns.tolist(), n_target):
        if code.sure:
            codes.setdefault(numbers.columns[code.column], []).append(code.value)
    _warn([f"In {name!r}, {_listed(own)} counts as missing." for name, own in codes.items()])
    return codes


def _without(codes: Missing, frame: pd.DataFrame) -> pd.DataFrame:
    return with_columns(frame, {n: frame[n].mask(frame[n].isin(own)) for n, own in codes.items()})


def _without_wild(X: Floats, y: Floats, levels: Ints, tables: Ints) -> Floats:
    """The labels with gaps for codes and for slips. The target is table 0."""
    y[np.isin(y, _codes(pd.DataFrame({"y": y}), int(np.sum(tables == 0))).get("y", []))] = np.nan
    if len(wild := find_wild(X, y, levels, tables)):
        _warn([f"Labels far beyond all others count as missing: {_listed(y[wild])}."])
        y[wild] = np.nan
    return y


def _coded_classes(
    labels: pd.Series, source_labels: pd.Series
) -> tuple[np.ndarray, Labels, Labels]:
    classes = _classes(labels)
    source_codes = _class_codes(source_labels, classes)
    if len(classes) and source_labels.notna().any() and (source_codes < 0).all():
        raise InputError(
            f"The target's classes ({_listed(classes)}) and the source's "
            f"({_listed(source_labels.dropna().unique())}) have none in common: name them alike."
        )
    # As in `Domains`, the source supplies the classes that few labels have not shown.
    others = source_labels[source_codes < 0].dropna()
    if len(classes) >= 2 and len(others):
        codes = pd.Series(source_codes)
        codes[others.index] = further = len(classes) + pd.factorize(others)[0]
        both = np.r_[_class_codes(labels, classes), codes]
        others = others[
            np.isin(further, missed_by_chance(both, [*range(len(classes))], len(labels)))
        ]
    if len(others):
        classes = _classes(pd.concat([labels.dropna(), others]).infer_objects())
        source_codes = _class_codes(source_labels, classes)
    return classes, _class_codes(labels, classes), source_codes


def _amounts(labels: pd.Series, what: str) -> Floats:
    numbers = pd.to_numeric(labels, errors="coerce")
    if len(words := labels[numbers.isna() & labels.notna()]):
        raise InputError(
            f"{what} holds {words.iloc[0]!r}, and a regressor needs numbers: correct it, or "
            'use outcome="class".'
        )
    return Number().encode(numbers.to_numpy(dtype=np.float64, na_value=np.nan))


def _sources(
    source: Any, features: list[str], by_name: bool
) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    several = isinstance(source, Mapping)
    found = {}
    for name, pair in source.items() if several else [("source", source)] * (source is not None):
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(
                "source must be one pair, or a dict of them: pass source=(X_source, y_source) or "
                "source={name: (X_source, y_source)}."
            )
        what = f"The source {str(name)!r}" if several else "The source"
        if str(name) in found:
            raise InputError(f"{what} is given twice: give each source a name of its own.")
        frame = _align(pair[0], features, by_name, what)
        found[str(name)] = frame, _as_column(pair[1], len(frame), f"{what}'s y", "its X")
    return found


def encode_like(
    encoding: Encoding, conventions: Conventions, X: Any, by_name: bool, method: str
) -> Floats:
    """Encode later rows as the training rows of that `method` were."""
    frame = _align(X, list(encoding.features), by_name, "X", method)
    categorical = {name for name, level in zip(frame, encoding.levels, strict=True) if level}
    frame, notes = conventions.apply(frame, [name for name in frame if name not in categorical])
    _warn(notes)
    frame = _without(conventions.missing, _with_numbers(frame, categorical))
    return encoding.encode(_spelled_as(encoding, frame))


def _with_numbers(frame: pd.DataFrame, categorical: set[str]) -> pd.DataFrame:
    """The other columns as numbers, with a warning of whatever that took."""
    columns = {}
    for name, dtype in frame.dtypes.items():
        if name not in categorical and not is_numeric_dtype(dtype):
            numbers = later_numbers(name, frame[name])
            columns[name] = numbers.values
            _warn(numbers.notes(name))
    return with_columns(frame, columns)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=5)


def _spelled_as(encoding: Encoding, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with each category that plainly is one of the encoding's under that name."""
    columns = {}
    for feature, known in zip(encoding.features, encoding.categories, strict=True):
        if known is None:
            continue
        codes, values = pd.factorize(frame[feature])
        names = [category_name(value) for value in values]
        # Categories such as Aa and aa show that letter case has a meaning here.
        if set(names) <= set(known) or len({*map(value_key, known)}) < len(known):
            continue
        found = _match(names, list(known), value_key)
        spelled = [name if at < 0 else known[at] for name, at in zip(names, found, strict=True)]
        columns[feature] = pd.Series(np.array([*spelled, None], dtype=object)[codes])
    return with_columns(frame, columns)


def input_warnings(given: Given) -> list[str]:
    messages = []
    if unused := given.n_source_rows - len(given.problem.source):
        verb, subject = ("was", "it has") if unused == 1 else ("were", "they have")
        messages.append(
            f"{counted(unused, 'source row')} {verb} set aside: {subject} no label"
            + (", or a class that the target plainly lacks." if len(given.classes) else ".")
        )
    if far := _far_apart(given.problem):
        messages.append(
            f"The source's scale is far from the target's in {_listed(far)}. Check the units."
        )
    if apart := _no_category_in_common(given.problem):
        messages.append(
            f"The source and the target have no category in common in {_listed(apart)}: name them "
            "alike."
        )
    return messages


def _no_category_in_common(problem: Problem) -> list[str]:
    def apart(feature: int) -> bool:
        ours, theirs = (rows.X[:, feature] for rows in (problem.target, problem.source))
        return not (np.isnan(ours).all() or np.isnan(theirs).all() or np.isin(ours, theirs).any())

    return [problem.features[f] for f in np.flatnonzero(problem.schema.levels).tolist() if apart(f)]


def _far_apart(problem: Problem) -> list[str]:
    """The numeric features whose centre or spread in the source is far from the target's."""
    numeric = np.flatnonzero(problem.schema.levels == 0)
    target, source = (pd.DataFrame(rows.X[:, numeric]) for rows in (problem.target, problem.source))
    target_spread, source_spread = target.std(), source.std()
    ratio = source_spread / target_spread
    shift = (source.mean() - target.mean()).abs() / target_spread
    factor = np.maximum(shift, np.maximum(ratio, 1 / ratio))[target_spread * source_spread > 0]
    limit = _FAR_FOR_MOST if (factor > _FAR_FOR_MOST).mean() >= 0.5 else _FAR_FOR_ONE
    # A feature that is constant in the target is not scaled, so it keeps the source's own units.
    unscaled = (target.nunique() == 1) & (source_spread > _FAR_FOR_ONE)
    far = factor.index[factor > limit].union(unscaled.index[unscaled])
    return problem.feature_names(numeric[far])


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def _as_frame(X: Any, what: str) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        # As objects, so that one text column does not turn a list's numbers into text.
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        X = X.toarray() if issparse(X) else X
    if not isinstance(X, pd.DataFrame) or not X.shape[1]:
        try:
            X = check_array(
                np.asarray(X), dtype=None, ensure_all_finite=False, ensure_min_samples=0
            )
        except ValueError as error:
            raise InputError(f"{what} of shape {np.shape(X)} is no table. {error}") from error
    names = list(X.columns) if _has_names(X) else [f"x{index}" for index in range(X.shape[1])]
    frame = pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"{what} repeats the column names {_listed(repeated)}: rename them.")
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise InputError(f"Complex data not supported: give {what} real numbers.")
    mixed = frame.columns[frame.dtypes == np.dtype(object)]
    return frame.assign(**{name: _numbers_if_all_are(frame[name]) for name in mixed})


def _numbers_if_all_are(column: pd.Series) -> pd.Series:
    kinds = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
    numeric = pd.api.types.infer_dtype(column, skipna=True) in kinds
    return pd.to_numeric(column) if numeric else column


def _align(
    X: Any, features: list[str], by_name: bool, what: str, who: str = "the method"
) -> pd.DataFrame:
    """`X` under the names `features`: by name where both sides have names, else by position."""
    X = as_frame(X)
    frame = _as_frame(X, what)
    if not (by_name and _has_names(X)):
        if frame.shape[1] != len(features):
            raise InputError(
                f"{what} has {frame.shape[1]} features, but {who} is expecting {len(features)} "
                "features as input: give it the target's columns."
            )
        return frame.set_axis(features, axis=1)
    found = _match(features, list(frame.columns), column_key)
    if missing := [feature for feature, at in zip(features, found, strict=True) if at < 0]:
        raise InputError(
            f"{what} lacks the target's columns {_listed(missing)}: give both the same columns."
        )
    return frame.iloc[:, found].set_axis(features, axis=1)


def _as_column(values: Any, n_rows: int, what: str, owner: str) -> pd.Series:
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{what} has shape {array.shape} where {owner} has {n_rows} rows: give one value a row."
        )
    return pd.Series(array.ravel()).infer_objects()


def _classes(labels: pd.Series) -> np.ndarray:
    try:
        classes = np.unique(labels.dropna().to_numpy())
    except TypeError as error:
        raise InputError("y mixes text and numbers: give all labels one type.") from error
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise InputError("y holds infinity, which is no class: make it a gap, or name the class.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(
            "y is continuous, and a classifier needs classes: cut it into a few, or use "
            'outcome="number".'
        )
    return classes


def _class_codes(labels: pd.Series, classes: np.ndarray) -> Ints:
    """-1 for a gap, and for a class that is not among `classes`."""
    found, values = pd.factorize(labels)
    return np.append(_match(list(values), list(classes), value_key), -1)[found]


def _match(wanted: list[Any], offered: list[Any], key: Callable[[Any], str]) -> Ints:
    """Where each name stands in `offered`, exactly or else by its `key`; -1 if it does not."""
    exact = {name: index for index, name in enumerate(offered)}
    if all(name in exact for name in wanted):
        return np.array([exact[name] for name in wanted], dtype=np.int64)
    loose = {key(name): index for name, index in exact.items()}
    return np.array([exact.get(name, loose.get(key(name), -1)) for name in wanted], dtype=np.int64)


def _listed(names: Any) -> str:
    return listing([category_name(name) for name in names], 6)
