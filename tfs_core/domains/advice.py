"""Warnings, for where the evidence only hints. Each comes with its cure, if there is one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tfs_core.arrays import Bools, Floats, Labels
from tfs_core.domains.features import ONLY_IN_TARGET
from tfs_core.domains.identifiers import DATE
from tfs_core.domains.matched import WILD, Matched
from tfs_core.domains.options import Advice
from tfs_core.domains.spelling import column_key, natural_order, value_key
from tfs_core.files.column_types import is_readable
from tfs_core.files.dates import read_dates
from tfs_core.problem.association import explained_share, thinned
from tfs_core.problem.encoding import category_name, is_infinite
from tfs_core.problem.outcome import rounded
from tfs_core.wording import counted, listing

_MOST_OF_A_KIND, _MOST_ROWS, _MOST_PAIRS = 4, 5000, 2500
_SKEWED, _FEWEST_FOR_SKEW = 1.0, 30


def advise(d: Matched) -> list[Advice]:
    checks = [set_aside, unmatched_columns, identifiers, unused_time]
    checks += [unshared_categories, empty_features, copies]
    if d.label is not None:
        checks = [unlabelled, renamed_classes, classes, skewed, giveaways, *checks]
    kinds: dict[str, dict[str, Advice]] = {}  # Several sources may give one text.
    for advice in (*d.cures.advice, *(advice for check in checks for advice in check(d))):
        kinds.setdefault(advice.kind, {})[advice.text] = advice
    return [advice for found in kinds.values() for advice in shortened([*found.values()])]


def shortened(found: list[Advice]) -> list[Advice]:
    """The first few of one kind, and then one that stands for the rest and cures them all."""
    if len(found) <= _MOST_OF_A_KIND:
        return found
    shown, rest = found[: _MOST_OF_A_KIND - 1], found[_MOST_OF_A_KIND - 1 :]
    names = listing(dict.fromkeys(each.column for each in rest))
    text = f"There are {len(rest):,} more like the last, for {names}."
    # A label has one cut and a table one group, so those cures do not add up.
    if not all(each.cure and not each.options.keys() & {"cuts", "group"} for each in rest):
        return [*shown, Advice(rest[0].kind, None, text)]
    options = reduce(_merged, (each.options for each in rest))
    summed = Advice(rest[0].kind, None, text, "The same for these", options, done=rest[0].done)
    return [*shown, summed]


def _merged(first: Any, second: Any) -> Any:
    if first == second:
        return first
    if isinstance(first, dict):
        return first | {k: _merged(first[k], v) if k in first else v for k, v in second.items()}
    return list(dict.fromkeys([*first, *second])) if isinstance(first, list) else second


def unlabelled(d: Matched) -> Iterator[Advice]:
    if len(d.problem.target):
        if count := len(d.problem.unlabelled):
            text = (
                f"The target has {counted(count, 'row')} without a label. Such rows count in the "
                "shift tests and can be predicted; models learn from the other "
                f"{len(d.problem.target):,}."
            )
            yield Advice("unlabelled", d.label, text)
        return
    state = "values for the label" if d.label in d.given_target else "column"
    text = (
        f"The target has no {state} {d.label!r}. The shift, the overlap, prediction from the "
        "source and the choice of rows to label work without labels; any test of the source needs "
        f"a few labelled rows{' of each class' if d.classes else ''}."
    )
    spare = (n for n, why in d.left_out.items() if why == ONLY_IN_TARGET and state == "column")
    name = next((name for name in spare if holds_classes(d, d.target[name])), None)
    if name is None or any(d.label not in frame for frame in d.given_sources.values()):
        yield Advice("unlabelled", d.label, text)
    else:
        text += f" Its column {name!r} holds the same classes, and may be the label."
        matched = {"match_columns": d.options["match_columns"] | {d.label: name}}
        yield Advice("unlabelled", d.label, text, "Use it as the label", matched)


def holds_classes(d: Matched, column: pd.Series) -> bool:
    classes = {*map(value_key, d.classes)}
    values = column.dropna().unique() if is_readable(column) else []
    return 2 <= len(values) <= 2 * len(classes) and {*map(value_key, values)} <= classes


def set_aside(d: Matched) -> Iterator[Advice]:
    for reason, count in Counter(d.set_aside.values()).items():
        if reason == WILD:
            continue
        rows = [row for row, why in d.set_aside.items() if why == reason]
        labels = d.source[d.label].iloc[rows].dropna().unique() if d.classes else np.zeros(0)
        known = {*map(category_name, d.classes)}
        strangers = [name for name in labels.tolist() if category_name(name) not in known]
        strangers.sort(key=natural_order)
        which = f" ({listing(map(category_name, strangers))})" if strangers else ""
        text = f"Set aside: {counted(count, 'source row')} with {reason}{which}."
        if merged := _nearest_grades(d.classes, strangers):
            text += " If the source has finer grades than the target, merge them."
            into = [*dict.fromkeys(merged.values())]
            cure = f"Count them as {into[0]}" if len(into) == 1 else "Merge into the nearest"
            options = {"match_classes": d.options["match_classes"] | merged}
            yield Advice("set aside", d.label, text, cure, options)
        else:
            yield Advice("set aside", d.label, text)


def _nearest_grades(classes: list[Any], others: list[Any]) -> dict[str, Any]:
    """The nearest class to each of the others, if all are grades."""
    grades = [*classes, *others]
    if (
        not others
        or any(isinstance(grade, str) for grade in grades)
        or max(grades) - min(grades) > 20
    ):
        return {}
    nearest = {old: min(classes, key=lambda new: abs(new - old)) for old in others if old >= 0}
    return {category_name(old): new for old, new in nearest.items()}


def renamed_classes(d: Matched) -> Iterator[Advice]:
    """Each table has classes that the other lacks, which may be the same by other names."""
    if not d.classes or d.applied.cuts or d.applied.positive is not None:
        return
    ours, theirs = (frame[d.label].value_counts().index.tolist() for frame in (d.target, d.source))
    only_ours = {value_key(name): name for name in ours if name not in theirs}
    only_theirs = [name for name in theirs if name not in ours]
    for old in only_theirs if len(only_ours) * len(only_theirs) <= _MOST_PAIRS else ():
        alone = len(only_ours) == len(only_theirs) == 1
        for key in get_close_matches(value_key(old), only_ours, 1, 0 if alone else 0.5):
            new, count = only_ours[key], int((d.source[d.label] == old).sum())
            text = (
                f"Only the source has the class {old!r} ({counted(count, 'row')}), and only the "
                f"target has {new!r}. Are they one class?"
            )
            matched = {"match_classes": d.applied.match_classes | {category_name(old): new}}
            yield Advice("renamed class", d.label, text, "Match them", matched)


def classes(d: Matched) -> Iterator[Advice]:
    if not (n_classes := len(d.classes)):
        return
    in_target = np.bincount(d.problem.target.y, minlength=n_classes)
    if n_classes > (10 if _balanced_cut(d) else 30):
        text = f"The label {d.label!r} has {n_classes:,} values, and each counts as a class."
        yield _offer_cut(d, "many classes", text)
        return
    if single := [name for name, count in zip(d.classes, in_target, strict=True) if count == 1]:
        text = f"The target has only one row of class {listing(single)}, too few to learn and test."
        yield _offer_cut(d, "rare class", text)

    seen = pd.crosstab(d.origin[d.problem.source.positions], d.problem.source.y) > 0
    seen = seen.reindex(columns=range(n_classes), fill_value=False)
    for source, present in seen[~seen.all(axis=1)].iterrows():
        absent = [name for name, there in zip(d.classes, present, strict=True) if not there]
        text = f"There is no row of class {listing(absent)} in {source}."
        # Two classes against many suggests that one file holds grades and the other yes or no.
        yield _offer_cut(d, "absent class", text, may_help=present.sum() == 2)


def _balanced_cut(d: Matched) -> float | None:
    """The value that best halves a numeric label."""
    if len(d.classes) < 4 or isinstance(d.classes[0], str):
        return None
    counts = np.bincount(np.concatenate([d.problem.target.y, d.problem.source.y]))
    below = np.cumsum(counts)[:-1] / counts.sum()
    return d.classes[1 + int(np.abs(below - 0.5).argmin())] or None


def _offer_cut(d: Matched, kind: str, text: str, may_help: bool = True) -> Advice:
    if not (may_help and (cut := _balanced_cut(d))):
        return Advice(kind, d.label, text)
    text += " If the label is a grade or an amount, cut it into classes."
    return Advice(kind, d.label, text, f"Cut at {cut:g}", {"cuts": [cut]})


def copies(d: Matched) -> Iterator[Advice]:
    if d.seems_copied:
        text = (
            "Target rows seem to stand in the source too: more have an equal there, label and all, "
            "than chance allows. With so few possible rows there is no telling which, and copies "
            "flatter the source: take the target's rows out of it."
        )
        yield Advice("suspected copies", None, text)
    shared, repeated = d.problem.copies.in_source, d.problem.copies.repeated
    if not (shared or repeated):
        return
    found = [f"{counted(shared, 'target row')} also in the source"] if shared else []
    found += [f"{counted(repeated, 'target row')} equal to an earlier one"] if repeated else []
    text = f"Copies: {' and '.join(found)}. "
    if d.options["group_duplicates"]:
        yield Advice("copies", None, text + "No copy trains the fold that tests its twin.")
    else:
        text += "They may train the fold that tests their twin, which flatters every score."
        yield Advice("copies", None, text, "Keep copies together", {"group_duplicates": True})


def skewed(d: Matched) -> Iterator[Advice]:
    if d.classes or d.options["log"]:
        return
    # Rows that are set aside must have a logarithm too.
    values = pd.concat([d.target[d.label], d.source[d.label]]).dropna()
    if len(values) < _FEWEST_FOR_SKEW or values.min() <= 0:
        return
    skew = values.skew()
    if skew > _SKEWED and abs(np.log(values).skew()) < skew / 2:
        text = (
            f"The label {d.label!r} has a long upper tail: half of it is below "
            f"{rounded(values.median())}, and it reaches {rounded(values.max())}. A few large "
            "values then sway a model; its logarithm is more even."
        )
        yield Advice("skewed label", d.label, text, "Model its logarithm", {"log": True})


def unmatched_columns(d: Matched) -> Iterator[Advice]:
    """A source lacks one of the target's columns or the label, and one of its own could be that."""
    unmatched = [name for name, why in d.left_out.items() if why == ONLY_IN_TARGET]
    for source, names in d.matched_names.items():
        spare = {column_key(own): own for own, now in names.items() if now not in d.given_target}
        present = {None, *names.values()}
        lacking = [str(name) for name in (d.label, *d.features, *unmatched) if name not in present]
        for name in lacking if len(lacking) * len(spare) <= _MOST_PAIRS else []:
            close = [spare[key] for key in get_close_matches(column_key(name), spare, 1, 0.7)]
            if name == d.label:
                close += [c for c in spare.values() if holds_classes(d, d.given_sources[source][c])]
            if len(lacking) == len(spare) == 1 and name not in unmatched:
                close += spare.values()
            if close and name in unmatched:
                text = (
                    f"The source's {close[0]!r} and the target's {name!r} may be the same column."
                )
                cure = {"match_columns": d.options["match_columns"] | {close[0]: name}}
                yield Advice("unmatched column", names[close[0]], text, "Match them", cure)
            elif close:
                text = f"{source} lacks {name!r}, and its {close[0]!r} may be that column."
                cure = {"edits": _merged(d.options["edits"], {source: {close[0]: {"name": name}}})}
                yield Advice("unmatched column", name, text, "Match them", cure)


def identifiers(d: Matched) -> Iterator[Advice]:
    """What is named like one is no feature. These only look like one."""
    chosen = {*d.applied.numeric, *d.applied.categorical}
    first_source = d.source.iloc[: len(d.given_sources[d.source_names[0]])]
    heads = (d.encoding.encode(rows.head(_MOST_ROWS)) for rows in (d.target, first_source))
    counting = (d.encoding.levels == 0) & np.logical_or(*map(_never_repeats, heads))
    for name in d.problem.feature_names(np.flatnonzero(counting)):
        if name not in chosen and d.applied.may_cure(name):
            text = f"{name!r} looks like a row number or an identifier, and is used as a feature."
            yield _leave_out(d, "identifier", name, text)
    if d.group is not None and 0 < (count := d.problem.target.n_groups) < 5:
        text = f"The target falls into only {counted(count, 'group')}, too few to test on."
        if d.options["group"] is None:
            yield Advice("few groups", d.group, text)
        else:
            yield Advice("few groups", d.group, text, "Use no group", {"group": None})


def _never_repeats(X: Floats) -> Bools:
    """Per column, whether it holds whole numbers that never repeat, as row numbers do.

    They must run one way, or lie so close together that measurements would all but surely repeat.
    """
    found = (np.round(X) == X).all(axis=0) & (len(X) >= 10)
    whole = X[:, found]
    steps, gaps = np.diff(whole, axis=0), np.diff(np.sort(whole, axis=0), axis=0)
    in_order = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    expected_repeats = len(X) * (len(X) - 1) / 2 / (gaps.sum(axis=0) + 1)
    found[found] = in_order | ((gaps > 0).all(axis=0) & (expected_repeats >= 10))
    return found


def giveaways(d: Matched) -> Iterator[Advice]:
    if len(d.classes) > 100:
        return
    (ours, sure_of_ours), (theirs, sure_of_theirs) = (
        _settles_label(d, thinned(rows.X), thinned(rows.y))
        for rows in (d.problem.target, d.problem.source)
    )
    # 0.85 is an AUC of 0.96. An honest feature reaches that too, but seldom in both domains at
    # once, unless there are several unordered classes that it only has to spread out, or a number.
    ordered = len(d.classes) == 2 or len(d.classes) > 10 or bool(d.applied.cuts)
    in_both = ordered & (np.fmin(ours, theirs) >= 0.85) & (sure_of_ours | sure_of_theirs)
    in_one = (sure_of_ours & (ours >= 0.97)) | (sure_of_theirs & (theirs >= 0.97))
    for index in np.flatnonzero(in_both | in_one):
        name = d.features[index]
        text = (
            f"{name!r} alone nearly gives the label away. If it would not be known "
            "when predicting, leave it out."
        )
        yield _leave_out(d, "gives the label away", name, text)


def _settles_label(d: Matched, X: Floats, y: Labels) -> tuple[Floats, Bools]:
    """Per feature, how far it alone settles the label (0 to 1), and whether beyond chance."""
    levels, n_classes = d.problem.schema.levels, len(np.unique(y)) if d.classes else 0
    if len(y) < (3 * n_classes or 10) or not np.ptp(y):
        return np.full(X.shape[1], np.nan), np.zeros(X.shape[1], dtype=bool)
    if d.classes:
        X = np.nan_to_num(X, nan=-np.inf)  # Whether a value is there can give a class away.
    share, freedom = explained_share(X, y, levels, bool(d.classes))
    # Each class but one adds to the statistic of a category.
    parts = np.where(levels > 0, max(1, n_classes - 1), 1)
    chance = chdtrc(freedom * parts, ((~np.isnan(X)).sum(axis=0) - 1) * share * parts)
    if d.classes:
        # Against the most that so few classes can explain. With two, that is (2 AUC - 1)².
        sizes = np.bincount(y)
        ranks = pd.DataFrame(X).rank().to_numpy().var(axis=0)
        most = (len(y) ** 2 - (sizes**3).sum() / len(y)) / 12
        share = np.where(levels > 0, share, share * np.maximum(ranks / most, 1))
    return share, chance < 0.01 / X.shape[1]


def unused_time(d: Matched) -> Iterator[Advice]:
    """A date by which the whole source comes before the target."""
    for name, why in d.left_out.items() if d.time is None else ():
        if why == DATE:
            ours, theirs = (read_dates(frame[name]) for frame in (d.target, d.source))
            if theirs.max() <= ours.min():
                text = f"By {name!r}, the source is the target's past. Scores ignore that order."
                yield Advice("time", name, text, "Use it as the time", {"time": name})
                return


def unshared_categories(d: Matched) -> Iterator[Advice]:
    target = np.vstack([thinned(d.problem.target.X), thinned(d.problem.unlabelled)])
    sources = _rows_by_source(d)
    for index in np.flatnonzero(d.encoding.levels):
        name, known = d.features[index], d.encoding.categories[index] or ()
        ours = _held(known, target[:, index])
        theirs = {source: _held(known, X[:, index]) for source, X in sources.items()}
        apart = [s for s, values in theirs.items() if values and set(values).isdisjoint(ours)]
        for source in apart[:1] if len(apart) == len(sources) else apart:
            text = (
                f"{name!r} has no value in common: the target has {listing(ours, 4)}, {source} "
                f"{listing(theirs[source], 4)}. If they mean the same, match them."
            )
            yield replace(_leave_out(d, "no value in common", name, text), source=source)


def _held(categories: Sequence[str], codes: Floats) -> list[str]:
    return [categories[int(code)] for code in np.unique(codes[~np.isnan(codes)])]


def empty_features(d: Matched) -> Iterator[Advice]:
    sides = [X for X in (d.problem.target.X, d.problem.unlabelled, d.problem.source.X) if len(X)]
    lowest = np.fmin.reduce([np.fmin.reduce(X) for X in sides])
    highest = np.fmax.reduce([np.fmax.reduce(X) for X in sides])
    if names := d.problem.feature_names(np.flatnonzero(lowest == highest)):
        column = names[0] if len(names) == 1 else None
        yield Advice("constant", column, f"The same in every row, so of no use: {listing(names)}.")
    numeric = d.problem.feature_names(np.flatnonzero(d.encoding.levels == 0))
    blocks = (f[numeric].to_numpy(np.float64, na_value=np.nan) for f in (d.target, d.source))
    if count := sum(int(is_infinite(block).sum()) for block in blocks):
        yield Advice("infinite", None, f"Counted as missing: {counted(count, 'infinite value')}.")
    for source, X in _rows_by_source(d).items() if len(d.source_names) > 1 else ():
        if names := d.problem.feature_names(np.flatnonzero(np.isnan(X).all(axis=0))):
            yield Advice("blank", names[0], f"{source} has no values for {listing(names)}.")


def _rows_by_source(d: Matched) -> dict[str, Floats]:
    rows = pd.Series(d.problem.source_numbers).groupby(d.problem.source_numbers).indices
    return {
        d.source_names[number]: d.problem.source.X[thinned(own)] for number, own in rows.items()
    }


def _leave_out(d: Matched, kind: str, name: str, text: str) -> Advice:
    return Advice(kind, name, text, "Leave it out", {"drop": [*d.options["drop"], name]})
