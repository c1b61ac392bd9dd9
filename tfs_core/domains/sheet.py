"""A sheet of target rows to label, its way back into the target, and the ids that find a row."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from tfs_core.arrays import Bools, Ints
from tfs_core.domains.columns import checked_frame, pair_columns
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.identifiers import IDENTIFIER, ROW_NUMBER, named_like_identifier
from tfs_core.domains.meaning import is_slip, meaning_of
from tfs_core.domains.spelling import column_key, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_number_type, is_readable, read_numbers
from tfs_core.files.table import Table, replaced, with_unit
from tfs_core.problem.encoding import category_name
from tfs_core.wording import counted, listing

ROW, CHOSEN = "tfs_row", "tfs_chosen"
PICKED = "picked"
_NAMELESS = "label"
# A spreadsheet may respell a column, such as a date, so not every cell must come back as it left.
_LEAST_AGREEMENT, _CHECKED_COLUMNS = 0.75, 40


def label_sheet(d: Domains, rows: Ints) -> pd.DataFrame:
    """The target's `rows` as they were given: ids first, then an empty label, then the rest.

    Parameters
    ----------
    d : Domains
    rows : array of int
        Positions in the target, such as `next_labels(d).rows`.

    Returns
    -------
    DataFrame
        To be filled in and given to `add_labels`, which reads `tfs_row` and `tfs_chosen`.

    Examples
    --------
    >>> from tfs_core import load_task
    >>> label_sheet(load_task("tour"), [4, 9])["tfs_row"].tolist()
    [4, 9]
    """
    check_domains(d, needs_label=False)
    label = d.label or _NAMELESS
    own = d.given_target.drop(columns=[d.label, ROW, CHOSEN], errors="ignore")
    label = f"tfs_{label}" if label in own else label
    ids = _id_columns(d)
    sheet = own.iloc[rows].reset_index(drop=True)
    empty = pd.DataFrame({label: pd.Series(None, sheet.index, dtype="str")})
    ours = pd.DataFrame({ROW: rows, CHOSEN: PICKED})
    return pd.concat([sheet[ids], empty, sheet.drop(columns=ids), ours], axis=1)


def add_labels(d: Domains, sheet: pd.DataFrame | Table) -> Domains:
    """These domains with the labels of a filled-in sheet. Rows left empty stay as they are.

    A row is found by the target's id column, or else by `tfs_row`, so the sheet may be sorted, cut
    down, or one of the user's own with only an id and the label. It may bring a new class.

    Parameters
    ----------
    d : Domains
    sheet : DataFrame or Table
        From `label_sheet`, with labels in some rows.

    Returns
    -------
    Domains

    Examples
    --------
    >>> source = pd.DataFrame({"dose": [1, 2, 3, 4], "y": ["no", "no", "yes", "yes"]})
    >>> d = Domains(source, pd.DataFrame({"dose": [1.5, 2.5, 3.5]}))
    >>> sheet = label_sheet(d, [0, 2]).assign(y=["no", "yes"])
    >>> add_labels(d, sheet).target["y"].tolist()
    ['no', nan, 'yes']
    """
    check_domains(d)
    label, target = str(d.label), d.given_target
    sheet = checked_frame(sheet, "The sheet")
    sheet = sheet.rename(columns=pair_columns(list(sheet), [*target, label, ROW, CHOSEN], {}))
    if label not in sheet and ROW in sheet:  # It may have been made before a label was named.
        ours = [n for n in (f"tfs_{_NAMELESS}", _NAMELESS) if n in sheet and n not in target]
        sheet = sheet.rename(columns=dict.fromkeys(ours[:1], label))
    if label not in sheet:
        raise InputError(f"The sheet has no column {label!r} with labels: fill one in.")
    labels = _labels(d, sheet[label]).dropna()
    if labels.empty:
        raise InputError(f"The sheet's column {label!r} is empty: fill it in, and save the file.")
    sheet = sheet.loc[labels.index]
    labels.index = pd.Index(_find_rows(d, sheet))
    if (labels.map(value_key).groupby(level=0).nunique() > 1).any():
        raise InputError("The sheet gives one row two different labels: keep one of them.")

    def entered(name: str, values: pd.Series) -> pd.Series:
        old = target.get(name, pd.Series(None, target.index)).astype(object)
        old.iloc[values.index] = values.to_numpy()
        return old.infer_objects()

    unit = d.conventions.units.get(label) if labels.dtype.kind == "f" else None
    changes = {label: entered(label, with_unit(labels, unit) if unit else labels)}
    if CHOSEN in sheet:
        changes[CHOSEN] = entered(CHOSEN, sheet[CHOSEN].set_axis(labels.index))
    known = np.intersect1d(labels.index, d.problem.target.positions)
    before = d.given_labels.iloc[known].map(value_key)
    after = labels[~labels.index.duplicated()].loc[known].map(value_key)
    count = int((before.to_numpy() != after.to_numpy()).sum())
    notes = d.options["notes"]
    if count:
        notes.append(f"A sheet replaced {counted(count, 'earlier label')}.")
    if d.classes and not d.options["cuts"]:
        seen = {*map(value_key, d.given_labels.dropna().unique())}
        if new := [name for name in labels.unique() if value_key(name) not in seen]:
            notes.append(f"A sheet brought the new class {listing(new)}.")
    # More labels must not change the guess of the outcome.
    return d.replace(target=replaced(target, changes), outcome=d.outcome.kind, notes=notes)


def picked_labels(d: Domains) -> Bools:
    """For each labelled target row, whether it was picked, and so is of no random sample.

    Once every row has a label, they are the whole target, however they were come by.
    """
    positions = d.problem.target.positions
    if CHOSEN not in d.given_target or len(positions) == len(d.target):
        return np.zeros(len(positions), dtype=bool)
    return d.given_target[CHOSEN].isin([PICKED]).to_numpy()[positions]


def picked_notes(d: Domains, consequence: str) -> list[str]:
    count = int(picked_labels(d).sum())
    picked = f"{count:,} of the labelled rows {'was' if count == 1 else 'were'} picked"
    return [f"{picked}, not drawn at random. {consequence}"] if count else []


def _labels(d: Domains, cells: pd.Series) -> pd.Series:
    """As the domains spell them, with a gap for a blank."""
    options, label = d.options, str(d.label)
    missing = d.applied.missing.get(label, [])
    if not d.classes or options["cuts"]:
        converted, _ = d.conventions.apply(cells.to_frame(label), [label])
        numbers = read_numbers(converted[label], missing)
        if len(numbers.strays):
            raise InputError(
                f"The sheet's {label!r} holds {listing(numbers.strays.unique(), 4)}, where numbers "
                "are wanted: correct that, or leave it empty."
            )
        return numbers.values
    spell = (lambda value: str(value).strip()) if label in d.applied.exact else value_key
    seen = [*d.given_labels.dropna().unique(), *d.given_target.get(label, cells[:0]).dropna()]
    seen += options["match_classes"].values()
    spelled: dict[str, Any] = {spell(value): value for value in reversed(seen)}
    spelled |= dict.fromkeys(["", *map(spell, missing)])
    cells = cells.dropna().astype(object)
    known = [category_name(value) for value in spelled.values() if value is not None]
    is_yes_or_no = {*map(value_key, known)} in ({"0", "1"}, {"no", "yes"})
    for cell in cells.unique():
        if spell(cell) in spelled:
            continue
        is_synonym = is_yes_or_no and meaning_of(value_key(cell))
        if is_synonym or any(is_slip(str(cell), name) for name in known):
            raise InputError(
                f"The sheet's {label!r} holds {cell!r}, and the classes are {listing(known)}: "
                "correct that or, if it is a new class, enter it in the target's own file."
            )
        spelled[spell(cell)] = cell
    return pd.Series([spelled[spell(cell)] for cell in cells], cells.index, dtype=object)


def _find_rows(d: Domains, sheet: pd.DataFrame) -> Ints:
    """By the first key that finds every row, with the other cells as the target has them."""
    target = d.given_target.assign(**{ROW: np.arange(len(d.target))})
    keys = [name for name in (*_id_columns(d), ROW) if name in sheet]
    keys = keys or [n for n in d.features if n in sheet and n in target and is_key(target[n])]
    if not keys:
        raise InputError(
            f"The sheet has no column that says which row is which: keep {ROW!r}, or an id column "
            "of the target."
        )
    faults = []
    for key in keys:
        rows = _positions(target[key], sheet[key])
        if (rows < 0).any():
            lost = listing(sheet[key][rows < 0].tolist(), 4)
            faults.append(f"the target has no {key!r} of {lost}")
        elif _agreement(d, sheet.drop(columns=key), rows) < _LEAST_AGREEMENT:
            faults.append(f"its rows are not those that the target has under the same {key!r}")
        else:
            return rows
    raise InputError(
        f"The sheet does not fit, as {faults[0]}: give it with the target that it was made from."
    )


def _positions(ours: pd.Series, theirs: pd.Series) -> Ints:
    """-1 where there is none. Ids match as written or else loosely, as `007` and `7` do."""
    found = np.full(len(theirs), -1)
    for spell in (str, value_key):
        if (found < 0).any():
            names = ours.map(spell).drop_duplicates(keep=False)
            loose = pd.Series(names.index, names).reindex(theirs.map(spell), fill_value=-1)
            found = np.where(found < 0, loose, found)
    return found


def _agreement(d: Domains, sheet: pd.DataFrame, rows: Ints) -> float:
    """The share of the sheet's ids and features that equal the target's; 1 if it has none."""
    names = [n for n in (*_id_columns(d), *d.features) if n in sheet and n in d.given_target]
    shares = []
    for name in names[:_CHECKED_COLUMNS]:
        ours, theirs = d.given_target[name].iloc[rows], sheet[name]
        same = ours.map(value_key).to_numpy() == theirs.map(value_key).to_numpy()
        same |= ours.isna().to_numpy() & theirs.isna().to_numpy()
        if is_number_type(ours.dtype):
            given, returned = (read_numbers(each).values for each in (ours, theirs))
            same |= np.isclose(given, returned, rtol=1e-3, atol=0)
        shares.append(same.mean())
    return float(np.mean(shares or [1.0]))


def _id_columns(d: Domains) -> list[str]:
    """Those that find a target row again. Any will do that tells all rows apart."""
    names = [name for name in _candidates(d, d.given_target) if name not in (ROW, CHOSEN)]
    return [name for name in names if is_key(d.given_target[name])]


def id_column(d: Domains, rows: pd.DataFrame) -> str | None:
    """The one that names these rows to a reader. It may repeat, but is never a measurement."""
    rows, features = rows.loc[:, ~rows.columns.duplicated()], _feature_keys(d)
    others = [name for name in _candidates(d, rows) if column_key(str(name)) not in features]
    named = [name for name in others if named_like_identifier(str(name))]
    known = [n for n in others if n == d.group or d.left_out.get(n) in (IDENTIFIER, ROW_NUMBER)]
    distinct = [name for name in others if rows[name].is_unique]
    texts = [name for name in distinct if is_string_dtype(rows[name])]
    return min([*named, *known, *texts], key=lambda name: name not in distinct, default=None)


def is_key(column: pd.Series) -> bool:
    return is_readable(column) and not column.hasnans and column.is_unique


def _candidates(d: Domains, rows: pd.DataFrame) -> list[str]:
    """Columns named like an id, then the others that no model learns from."""
    features, label = _feature_keys(d), column_key(str(d.label))
    names = [name for name in rows if column_key(str(name)) != label]
    named = [name for name in names if named_like_identifier(str(name))]
    spare = [name for name in names if name not in named and column_key(str(name)) not in features]
    return [name for name in (*named, *spare) if is_readable(rows[name]) and rows[name].count()]


def _feature_keys(d: Domains) -> set[str]:
    return {column_key(str(name)) for name in d.features}
