"""The label, the group, column types, matches by hand, and the warnings with their cures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.domains_parts import mending
from pages.domains_parts.editing import bound, bound_option, menu, option
from pages.server.inputs import Inputs, without
from pages.server.menus import Menus
from pages.server.own_data import OwnData
from pages.ui import widgets
from pages.ui.data import edit
from pages.ui.text import plain
from tfs_core.domains import Domains, guess_number, left_out_notes, value_key
from tfs_core.problem import category_name

NO_LABEL = "(no label)"
_KINDS = {"class": "Classes", "number": "A number"}
_ROLES = {
    "group": "A column such as the patient, whose rows must stay together in every split.",
    "time": "A date or a number that orders the rows. Held-out figures then keep to that order.",
}


def draw(data: OwnData, menus: Menus) -> None:
    state, built = data.inputs, None if data.error else data.domains
    options = state.options
    others = [name for name in menus.columns if name != menus.label]
    undecided = menus.label is None and "label" not in options
    if undecided:
        st.info(
            "Which column do you want to predict? Choose it as the label. With no label you can "
            "still see where the domains differ.",
            icon=":material/help:",
        )
    label, *about_it, group, time = st.columns(
        3 if menus.label is None else 6 if menus.label_range else 4
    )
    label.selectbox(
        "Label",
        [*menus.columns, NO_LABEL],
        index=None if undecided else 0,
        placeholder="Choose the label",
        help="The column to predict. Without one, you can still see where the domains differ.",
        **bound("option_label", None if undecided else menus.label or NO_LABEL, _set_label),
    )
    if menus.label is not None:
        _outcome(options, built, menus, about_it)
    for place, (role, about) in zip((group, time), _ROLES.items(), strict=True):
        chosen = _among(options.get(role) if built is None else getattr(built, role), others)
        with place:
            change = partial(_set_role, role, chosen)
            menu(role.capitalize(), f"option_{role}", others, chosen, change, help=about)
    if data.error and not undecided:
        stays = "" if data.domains is None else " The data loaded before stays."
        st.error(plain(data.error) + stays, icon=":material/error:")

    with st.expander(
        "Column types and matching",
        icon=":material/tune:",
        type="compact",
        expanded=bool(data.error and not undecided) or _half_matched(state, menus),
    ):
        types = {
            "drop": "Leave out",
            "categorical": "Use as categories",
            "numeric": "Use as numbers",
        }
        for column, (kind, text) in zip(st.columns(3), types.items(), strict=True):
            names = [name for name in options.get(kind, []) if name in others]
            column.multiselect(text, others, placeholder="None", **bound_option(kind, names))
        if menus.only_in_source and menus.only_in_target:
            _match(state, "match_columns", "column", menus.only_in_source, menus.only_in_target)
        has_classes = built is None or built.classes
        if has_classes and menus.source_classes and menus.target_classes:
            _match(state, "match_classes", "class", menus.source_classes, menus.target_classes)
    with st.expander(
        "Mend a column: name, unit, codes and values",
        icon=":material/edit:",
        type="compact",
        key=mending.PANEL,
        on_change="rerun",
    ):
        mending.draw(state, menus)
    applied(state)


def _set_role(role: str, old: str | None, inputs: Inputs, new: str | None) -> Inputs:
    """A group that was found, not chosen, would be found again unless it is left as it is."""
    as_is = inputs.options.get("as_is", [])
    if role == "group" and new is None and as_is is not True and not inputs.options.get(role):
        return inputs.with_options({"as_is": [*as_is, old]})
    return inputs.with_options({role: new})


def _set_label(inputs: Inputs, chosen: str) -> Inputs:
    return inputs.with_options({"label": None if chosen == NO_LABEL else chosen})


def _outcome(
    options: dict[str, Any], built: Domains | None, menus: Menus, places: list[DeltaGenerator]
) -> None:
    asked = options.get("outcome") or ("number" if options.get("log") else "class")
    kind = asked if built is None else built.outcome.kind
    if menus.label_range:
        places[0].selectbox(
            "Predict it as",
            list(_KINDS),
            format_func=_KINDS.__getitem__,
            help="A number is scored by R², and classes by AUC.",
            **bound_option("outcome", kind),
        )
        places[1].multiselect(
            "Cut into classes at",
            sorted({*options.get("cuts", []), *_round_cuts(menus)}),
            format_func=category_name,
            accept_new_options=True,
            placeholder="Not cut",
            help="For a grade or an amount. Pick or type numbers: each is the lowest of its class.",
            **bound("option_cuts", options.get("cuts", []), partial(_set_cuts, menus.label_range)),
        )
    if kind == "number":
        places[-1].selectbox(
            "Models learn",
            [False, True],
            format_func=lambda log: "Its logarithm" if log else "The number",
            help="The logarithm suits a positive amount with a long tail. Results keep your units.",
            **bound_option("log", bool(options.get("log"))),
        )
        return
    classes, chosen = _positive_choices(options, built, menus)
    about = "The class of interest. Among more than two, it is set against all the rest."
    with places[-1]:
        menu("Positive class", "option_positive", classes, chosen, option("positive"), help=about)


def _half_matched(state: Inputs, menus: Menus) -> bool:
    """Whether classes are being matched by hand, and both sides still have one without a match."""
    matched = state.options.get("match_classes", {})
    theirs = {value_key(matched.get(str(name), name)) for name in menus.source_classes}
    ours = {*map(value_key, menus.target_classes)}
    return bool(matched and theirs - ours and ours - theirs)


def _among(value: Any, values: list[Any]) -> Any:
    if value is None or value in values:
        return value
    return next((each for each in values if value_key(each) == value_key(value)), None)


def _round_cuts(menus: Menus) -> list[float]:
    """The label's own values, where they are few enough to pick from."""
    values = sorted(
        {v for v in (*menus.source_classes, *menus.target_classes) if not isinstance(v, str)}
    )
    return [float(value) for value in values[1:]] if len(values) <= 50 else []


def _set_cuts(within: tuple[float, float], inputs: Inputs, typed: list[float | str]) -> Inputs:
    cuts = {guess_number(cut, *within) if isinstance(cut, str) else cut for cut in typed}
    return inputs.with_options({"cuts": sorted(cuts)})


def _positive_choices(
    options: dict[str, Any], built: Domains | None, menus: Menus
) -> tuple[list[Any], Any]:
    classes = menus.target_classes or menus.source_classes
    if built is not None and (options.get("cuts") or len(classes) < 2):
        classes = built.classes
    chosen = options.get("positive")
    if chosen is None:
        return classes, None if built is None else _among(built.positive, classes)
    same = _among(chosen, classes)
    return ([*classes, chosen], chosen) if same is None else (classes, same)


def _match(state: Inputs, kind: str, noun: str, theirs: list[Any], ours: list[Any]) -> None:
    left, right, button = st.columns(3, vertical_alignment="bottom")
    old = left.selectbox(f"The source's {noun}", theirs, index=None, key=f"{kind}_old")
    new = right.selectbox(f"is the target's {noun}", ours, index=None, key=f"{kind}_new")
    button.button(
        "Match",
        key=f"{kind}_apply",
        disabled=old is None or new is None,
        on_click=edit,
        args=(Inputs.with_options, {kind: state.options.get(kind, {}) | {str(old): new}}),
    )


def applied(state: Inputs) -> None:
    """Every match and correction, each as a button that takes it back."""
    if undoable := list(_undoable(state.options)):
        with st.container(horizontal=True, gap="xsmall"):
            for index, (text, undone) in enumerate(undoable):
                st.button(
                    plain(text),
                    key=f"undo_{index}",
                    icon=":material/close:",
                    icon_position="right",
                    size="small",
                    on_click=edit,
                    args=(Inputs.with_options, undone),
                )


def _undoable(options: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for kind in ("match_columns", "match_classes"):
        for old, new in options.get(kind, {}).items():
            yield f"{old} is {new}", {kind: without(options[kind], old)}
    for name, codes in options.get("missing", {}).items():
        text = f"{name}: {', '.join(map(category_name, codes))} is missing"
        yield text, {"missing": without(options["missing"], name)}
    for source, lines in options.get("rescale", {}).items():
        for name, (factor, offset) in lines.items():
            rescale = options["rescale"] | {source: without(lines, name)}
            line = f"× {factor:.4g}" + (f" {offset:+.5g}" if offset else "")
            yield f"{name}: {line} in {source}", {"rescale": rescale}
    for table, edits in options.get("edits", {}).items():
        for name, made in edits.items():
            parts = [f"named {made['name']}"] if "name" in made else []
            parts += [f"{category_name(code)} is missing" for code in made.get("missing", [])]
            parts += [f"{old} is {new}" for old, new in made.get("values", {}).items()]
            text = f"{name}: {', '.join(parts[:3])}{', …' * (len(parts) > 3)} in {table}"
            yield text, {"edits": options["edits"] | {table: without(edits, name)}}
    if not options.get("group_duplicates", True):
        yield "Equal rows may train each other's folds", {"group_duplicates": True}
    if (as_is := options.get("as_is", [])) is True:
        yield "Nothing is mended unasked, as when this was saved", {"as_is": []}
    else:
        for name in as_is:
            yield f"{name}: as it is", {"as_is": [n for n in as_is if n != name]}
    for name in options.get("exact", []):
        yield f"{name}: case matters", {"exact": [n for n in options["exact"] if n != name]}


def warnings(data: OwnData, domains: Domains) -> list[str]:
    """Draw the warnings, the cures made and the columns left out. Returns the other notes."""
    curable = [advice for advice in domains.advice if advice.cure or advice.source]
    remarks = [advice.text for advice in domains.advice if advice not in curable]
    remarks += left_out_notes(domains.left_out)
    with st.container(gap="xsmall", key="warnings"):
        for index, advice in enumerate(curable):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                mark = ":green[:material/check:]" if advice.done else ":orange[:material/warning:]"
                st.markdown(f"{mark} {plain(advice.text)}", width="stretch")
                button = partial(
                    st.button, size="small", disabled=data.inputs.menus is None or bool(data.error)
                )
                if advice.source:
                    place = (domains, advice.source, advice.column)
                    button("Mend it", key=f"mend_{index}", on_click=mending.open_at, args=place)
                if advice.cure:
                    cure = (Inputs.with_options, advice.options)
                    button(plain(advice.cure), key=f"cure_{index}", on_click=edit, args=cure)
        widgets.notes(remarks, shown=6)
    drawn = {*remarks, *(advice.text for advice in curable)}
    return [note for note in domains.notes if note not in drawn]
