"""Warnings of what may make a result meaningless, each with its cure where there is one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.data import suspects
from tfs_core.data.column_types import IDENTIFIER, is_number_type, named_like_identifier
from tfs_core.data.encoding import category_name
from tfs_core.data.features import ONLY_IN_SOURCE, ONLY_IN_TARGET
from tfs_core.data.grouping import equal_rows_are_copies, hash_rows
from tfs_core.data.spelling import column_key, counted, listing, natural_order

if TYPE_CHECKING:
    from tfs_core.data.domains import Domains

# The statistics behind a warning need no more rows than this, and a reader no more of one kind.
_MOST_ROWS = 5000
_MOST_OF_A_KIND = 5


@dataclass(frozen=True)
class Advice:
    """A warning. `domains.replace(**advice.options)` applies the cure."""

    kind: str
    column: str | None
    text: str
    cure: str | None = None
    """What the options do, in a few words."""
    options: dict[str, Any] = field(default_factory=dict)


def advise(d: Domains) -> list[Advice]:
    checks = (
        *(_unlabelled, _set_aside, _classes, _unmatched_columns, _identifiers, _giveaways),
        *(
            _missing_codes,
            _other_units,
            _unshared_categories,
            _letter_case,
            _empty_features,
            _copies,
        ),
    )
    advice = []
    for check in checks:
        found = list(check(d))
        advice += found[:_MOST_OF_A_KIND]
        if rest := found[_MOST_OF_A_KIND:]:
            names = listing(dict.fromkeys(each.column for each in rest))
            text = f"There are more warnings of the kind '{rest[0].kind}', for {names}."
            advice.append(Advice(rest[0].kind, None, text))
    return advice


def _thin(rows: Any) -> Any:
    return rows[:: -(-len(rows) // _MOST_ROWS) or 1]


def _target_rows(d: Domains) -> Floats:
    return np.vstack([_thin(d.problem.target.X), _thin(d.problem.unlabelled)])


def _leave_out(d: Domains, kind: str, name: str, text: str) -> Advice:
    return Advice(kind, name, text, "Leave it out", {"drop": [*d.options["drop"], name]})


def _unlabelled(d: Domains) -> Iterator[Advice]:
    if not len(d.problem.target):
        state = "values for the label" if d.label in d.given_target else "column"
        yield Advice(
            "unlabelled",
            d.label,
            f"The target has no {state} {d.label!r}. The shift tests, and the swarm with a target "
            "weight of 0, work without labels; the rest needs a few labelled rows of each class.",
        )
    elif count := len(d.problem.unlabelled):
        yield Advice(
            "unlabelled",
            d.label,
            f"The target has {counted(count, 'row')} without a label, which count in the shift "
            f"tests and can be predicted; models learn from the other {len(d.problem.target):,}.",
        )


def _set_aside(d: Domains) -> Iterator[Advice]:
    for reason, count in Counter(d.set_aside.values()).items():
        rows = [row for row, why in d.set_aside.items() if why == reason]
        labels = d.source[d.label].iloc[rows].dropna().unique()
        strangers = {*map(category_name, labels)} - {*map(category_name, d.classes)}
        which = f" ({listing(sorted(strangers, key=natural_order))})" if strangers else ""
        text = f"Set aside: {counted(count, 'source row')} with {reason}{which}."
        yield Advice("set aside", d.label, text)


def _classes(d: Domains) -> Iterator[Advice]:
    n_classes = len(d.classes)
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
        graded = present.sum() == 2
        yield (
            _offer_cut(d, "absent class", text) if graded else Advice("absent class", d.label, text)
        )


def _balanced_cut(d: Domains) -> float | None:
    """The value that best halves a numeric label."""
    if len(d.classes) < 4 or isinstance(d.classes[0], str):
        return None
    counts = np.bincount(np.concatenate([d.problem.target.y, d.problem.source.y]))
    below = np.cumsum(counts)[:-1] / counts.sum()
    return d.classes[1 + int(np.abs(below - 0.5).argmin())] or None


def _offer_cut(d: Domains, kind: str, text: str) -> Advice:
    cut = _balanced_cut(d)
    if cut is None:
        return Advice(kind, d.label, text)
    text += " If the label is a grade or an amount, cut it into classes."
    return Advice(kind, d.label, text, f"Cut at {cut:g}", {"cuts": [cut]})


def _unmatched_columns(d: Domains) -> Iterator[Advice]:
    ours = {column_key(name): name for name, why in d.left_out.items() if why == ONLY_IN_TARGET}
    theirs = [name for name, why in d.left_out.items() if why == ONLY_IN_SOURCE]
    theirs += [] if d.label in d.given_target else [d.label]
    for name in theirs if len(ours) * len(theirs) <= 2500 else []:
        for close in get_close_matches(column_key(name), ours, n=1, cutoff=0.7):
            yield Advice(
                "unmatched column",
                name,
                f"The source's {name!r} and the target's {ours[close]!r} may be the same column.",
                "Match them",
                {"match_columns": d.options["match_columns"] | {name: ours[close]}},
            )


def _identifiers(d: Domains) -> Iterator[Advice]:
    numeric = d.encoding.levels == 0
    chosen = {*d.options["numeric"], *d.options["categorical"]}
    first_source = d.source.iloc[: len(d.given_sources[d.source_names[0]])]
    counting = numeric & np.logical_or(
        *(
            suspects.counts_rows(d.encoding.encode(rows.head(200)))
            for rows in (d.target, first_source)
        )
    )
    candidates = [name for name, why in d.left_out.items() if why == IDENTIFIER]
    candidates += [
        name
        for name, is_number, counts in zip(d.features, numeric, counting, strict=True)
        if name not in chosen and (counts or (is_number and named_like_identifier(name)))
    ]
    for name in candidates:
        values = d.target[name].dropna()
        repeats = values.nunique() >= 5 and values.duplicated().mean() >= 0.05
        if repeats and d.group is None:
            yield Advice(
                "repeated identifier",
                name,
                f"{name!r} looks like an identifier that repeats. Rows of one person or thing must "
                "stay together, or a model is tested on what it has already seen.",
                "Use it as the group",
                {"group": name},
            )
        elif name not in d.left_out and is_number_type(values.dtype):
            text = f"{name!r} looks like a row number or an identifier, and is used as a feature."
            yield _leave_out(d, "identifier", name, text)
    if d.group is not None and 0 < (count := len(np.unique(d.problem.target.groups))) < 5:
        text = f"The target falls into only {counted(count, 'group')}, too few to test on."
        yield Advice("few groups", d.group, text, "Use no group", {"group": None})


def _giveaways(d: Domains) -> Iterator[Advice]:
    if len(d.classes) > 100:
        return
    (ours, sure_of_ours), (theirs, sure_of_theirs) = (
        suspects.settles_class(_thin(rows.X), _thin(rows.y), d.problem.schema.levels)
        for rows in (d.problem.target, d.problem.source)
    )
    # 0.85 is an AUC of 0.96. An honest feature reaches that too, but seldom in both domains at
    # once, unless there are several unordered classes that it only has to spread out.
    ordered = not 2 < len(d.classes) <= 10 or bool(d.options["cuts"])
    in_both = ordered & (np.fmin(ours, theirs) >= 0.85) & (sure_of_ours | sure_of_theirs)
    in_one = (sure_of_ours & (ours >= 0.97)) | (sure_of_theirs & (theirs >= 0.97))
    for index in np.flatnonzero(in_both | in_one):
        name = d.features[index]
        text = (
            f"{name!r} alone nearly gives the label away. If it would not be known "
            "when predicting, leave it out."
        )
        yield _leave_out(d, "gives the label away", name, text)


def _missing_codes(d: Domains) -> Iterator[Advice]:
    numeric = np.flatnonzero(d.encoding.levels == 0)
    X = np.vstack([_target_rows(d), _thin(d.problem.source.X)])[:, numeric]
    for index, codes in sorted(suspects.missing_codes(X).items()):
        name, missing = d.features[numeric[index]], d.options["missing"]
        count = sum(int(frame[name].isin(codes).sum()) for frame in (d.target, d.source))
        yield Advice(
            "missing code",
            name,
            f"{name!r} is {listing(codes)} in {counted(count, 'row')}, far from its other values, "
            "which looks like a code for missing.",
            "Treat it as missing",
            {"missing": missing | {name: [*missing.get(name, []), *codes]}},
        )


def _other_units(d: Domains) -> Iterator[Advice]:
    numeric = np.flatnonzero(d.encoding.levels == 0)
    target, rescale = _target_rows(d)[:, numeric], d.options["rescale"]
    for source, rows in _rows_by_source(d):
        done = rescale.get(source, {})
        for index, (factor, offset) in suspects.other_units(rows[:, numeric], target).items():
            if (name := d.features[numeric[index]]) not in done:
                line = f"× {factor:.4g}" + (f" {offset:+.4g}" if offset else "")
                yield Advice(
                    "other units",
                    name,
                    f"{name!r} looks as if it were in other units in {source}: there, {line} would "
                    "match the target.",
                    "Rescale it",
                    {"rescale": rescale | {source: done | {name: [factor, offset]}}},
                )


def _rows_by_source(d: Domains) -> Iterator[tuple[str, Floats]]:
    origin = pd.Series(d.origin[d.problem.source.positions])
    for source, rows in origin.groupby(origin).indices.items():
        yield str(source), d.problem.source.X[_thin(rows)]


def _unshared_categories(d: Domains) -> Iterator[Advice]:
    for index in np.flatnonzero(d.encoding.levels):
        name = d.features[index]
        ours, theirs = (
            {*map(category_name, f[name].dropna().unique())} for f in (d.target, d.source)
        )
        if not ours & theirs:
            text = (
                f"{name!r} has no value in common: the target has {listing(sorted(ours), 4)}, the "
                f"source {listing(sorted(theirs), 4)}."
            )
            yield _leave_out(d, "no value in common", name, text)


def _letter_case(d: Domains) -> Iterator[Advice]:
    exact = d.options["exact"]
    for name in (d.label, *d.problem.feature_names(np.flatnonzero(d.encoding.levels))):
        if name in exact or name not in d.given_target:
            continue
        texts = {each.strip() for each in d.given_target[name].unique() if isinstance(each, str)}
        counts = Counter(text.casefold() for text in texts)
        if merged := sorted(text for text in texts if counts[text.casefold()] > 1):
            text = f"Letter case is ignored in {name!r}, where the target has {listing(merged)}."
            yield Advice("letter case", name, text, "Keep them apart", {"exact": [*exact, name]})


def _empty_features(d: Domains) -> Iterator[Advice]:
    sides = [X for X in (d.problem.target.X, d.problem.unlabelled, d.problem.source.X) if len(X)]
    lowest = np.fmin.reduce([np.fmin.reduce(X) for X in sides])
    highest = np.fmax.reduce([np.fmax.reduce(X) for X in sides])
    if names := d.problem.feature_names(np.flatnonzero(lowest == highest)):
        column = names[0] if len(names) == 1 else None
        yield Advice("constant", column, f"The same in every row, so of no use: {listing(names)}.")
    numeric = d.problem.feature_names(np.flatnonzero(d.encoding.levels == 0))
    if count := sum(
        np.isinf(f[numeric].astype(float)).sum(axis=None) for f in (d.target, d.source)
    ):
        yield Advice("infinite", None, f"Counted as missing: {counted(count, 'infinite value')}.")
    for source, rows in _rows_by_source(d) if len(d.source_names) > 1 else ():
        if names := d.problem.feature_names(np.flatnonzero(np.isnan(rows).all(axis=0))):
            yield Advice("blank", names[0], f"{source} has no values for {listing(names)}.")


def _copies(d: Domains) -> Iterator[Advice]:
    target, source = d.problem.target, d.problem.source
    ours, theirs = (hash_rows(rows.X, d.encoding.categories) for rows in (target, source))
    shared, repeated = int(np.isin(ours, theirs).sum()), len(ours) - len(np.unique(ours))
    if not (shared or repeated) or not equal_rows_are_copies(np.vstack([target.X, source.X])):
        return
    found = [f"{counted(shared, 'target row')} also in the source"] if shared else []
    found += [f"{counted(repeated, 'target row')} equal to an earlier one"] if repeated else []
    text = f"Exact copies: {' and '.join(found)}. "
    if d.options["group_duplicates"]:
        yield Advice("copies", None, text + "No copy trains the fold that tests its twin.")
    else:
        text += "They may train the fold that tests their twin, which flatters every score."
        yield Advice("copies", None, text, "Keep copies together", {"group_duplicates": True})
