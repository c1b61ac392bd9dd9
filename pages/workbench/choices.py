"""The label, the group, column types, matches by hand, and the warnings with their cures."""

from collections.abc import Iterator
from typing import Any

import streamlit as st

from pages.ui import widgets
from pages.ui.text import plain
from pages.workbench.bench import Bench
from pages.workbench.editing import bound, bound_option, edit
from pages.workbench.menus import Menus
from tfs_core.domains import Domains, left_out_notes, value_key
from tfs_core.problem import category_name


def draw(state: Bench, menus: Menus) -> None:
    options = state.options
    others = [name for name in menus.columns if name != menus.label]
    label, cuts, positive, group = st.columns(4)
    label.selectbox(
        "Label", menus.columns, help="The column to predict.", **bound_option("label", menus.label)
    )
    cuts.multiselect(
        "Cut it into classes at",
        sorted({*options.get("cuts", []), *_round_cuts(menus)}),
        format_func=category_name,
        accept_new_options=True,
        placeholder="Not cut",
        disabled=not (menus.label_is_graded or options.get("cuts")),
        help="For a grade or an amount. Pick or type numbers: each is the lowest of its class.",
        **bound("option_cuts", options.get("cuts", []), lambda new: _set_cuts(state, new)),
    )
    classes, chosen = _positive_choices(state, menus)
    positive.selectbox(
        "Positive class",
        classes,
        index=None,
        placeholder="None",
        help="The class of interest. Among more than two, it is set against all the rest.",
        **bound_option("positive", chosen),
    )
    group.selectbox(
        "Group",
        others,
        index=None,
        placeholder="None",
        help="A column such as the patient, whose rows must stay together in every split.",
        **bound_option("group", _among(options.get("group"), others)),
    )
    if state.error:
        st.error(f"{plain(state.error)} The data loaded before stays.", icon=":material/error:")

    with st.expander(
        "Column types and matching",
        icon=":material/tune:",
        type="compact",
        expanded=bool(state.error) or _half_matched(state, menus),
    ):
        types = {
            "drop": "Leave out",
            "categorical": "Use as categories",
            "numeric": "Use as numbers",
        }
        for column, (option, text) in zip(st.columns(3), types.items(), strict=True):
            names = [name for name in options.get(option, []) if name in others]
            column.multiselect(text, others, placeholder="None", **bound_option(option, names))
        if menus.only_in_source and menus.only_in_target:
            _match(state, "match_columns", "column", menus.only_in_source, menus.only_in_target)
        if menus.source_classes and menus.target_classes:
            _match(state, "match_classes", "class", menus.source_classes, menus.target_classes)
    _applied(state)


def _half_matched(state: Bench, menus: Menus) -> bool:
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


def _set_cuts(state: Bench, typed: list[float | str]) -> None:
    try:
        cuts = sorted({float(str(cut).replace(",", ".")) for cut in typed})
    except ValueError:
        st.toast("A cut must be a number, such as 10 or 6.5.", icon=":material/error:")
    else:
        state.set_options({"cuts": cuts})


def _positive_choices(state: Bench, menus: Menus) -> tuple[list[Any], Any]:
    built = None if state.error else state.domains
    classes = menus.target_classes or menus.source_classes
    if built is not None and (state.options.get("cuts") or len(classes) < 2):
        classes = built.classes
    chosen = state.options.get("positive")
    if chosen is None:
        return classes, None if built is None else _among(built.positive, classes)
    same = _among(chosen, classes)
    return ([*classes, chosen], chosen) if same is None else (classes, same)


def _match(state: Bench, option: str, noun: str, theirs: list[Any], ours: list[Any]) -> None:
    left, right, button = st.columns(3, vertical_alignment="bottom")
    old = left.selectbox(f"The source's {noun}", theirs, index=None, key=f"{option}_old")
    new = right.selectbox(f"is the target's {noun}", ours, index=None, key=f"{option}_new")
    button.button(
        "Match",
        key=f"{option}_apply",
        disabled=old is None or new is None,
        on_click=edit,
        args=(state.set_options, {option: state.options.get(option, {}) | {str(old): new}}),
    )


def _applied(state: Bench) -> None:
    """What has no control of its own, each as a button that takes it back."""
    if undoable := list(_undoable(state.options)):
        with st.container(horizontal=True, gap="xsmall"):
            for index, (text, without) in enumerate(undoable):
                st.button(
                    plain(text),
                    key=f"undo_{index}",
                    icon=":material/close:",
                    icon_position="right",
                    size="small",
                    on_click=edit,
                    args=(state.set_options, without),
                )


def _undoable(options: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    def less(entries: dict[str, Any], name: str) -> dict[str, Any]:
        return {other: value for other, value in entries.items() if other != name}

    for option in ("match_columns", "match_classes"):
        for old, new in options.get(option, {}).items():
            yield f"{old} is {new}", {option: less(options[option], old)}
    for name, codes in options.get("missing", {}).items():
        text = f"{name}: {', '.join(map(category_name, codes))} is missing"
        yield text, {"missing": less(options["missing"], name)}
    for source, lines in options.get("rescale", {}).items():
        for name in lines:
            rescale = options["rescale"] | {source: less(lines, name)}
            yield f"{name}: rescaled in {source}", {"rescale": rescale}
    for name in options.get("exact", []):
        yield f"{name}: case matters", {"exact": [n for n in options["exact"] if n != name]}


def warnings(state: Bench, domains: Domains) -> list[str]:
    """Draw the warnings and the columns left out, and return the notes that remain."""
    curable = [advice for advice in domains.advice if advice.cure]
    remarks = [advice.text for advice in domains.advice if not advice.cure]
    remarks += left_out_notes(domains.left_out)
    with st.container(gap="xsmall", key="warnings"):
        for index, advice in enumerate(curable):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(f":orange[:material/warning:] {plain(advice.text)}", width="stretch")
                st.button(
                    str(advice.cure),
                    key=f"cure_{index}",
                    size="small",
                    disabled=state.menus is None or bool(state.error),
                    on_click=edit,
                    args=(state.set_options, advice.options),
                )
        widgets.notes(remarks, shown=6)
    drawn = {*remarks, *(advice.text for advice in curable)}
    return [note for note in domains.notes if note not in drawn]
