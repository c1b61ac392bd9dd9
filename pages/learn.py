"""How does it work?"""

import streamlit as st

from pages.lessons import playground
from pages.lessons.catalogue import LESSONS
from pages.ui import controls, navigation, widgets
from pages.ui.glossary import TERMS


def glossary() -> None:
    widgets.title("What do the words mean?")(
        "The same texts stand behind the controls' help marks."
    )
    wanted = st.text_input("Find a term", key="term", type="search", live=True).casefold()
    found = [term for term in TERMS.values() if wanted in f"{term.name} {term.meaning}".casefold()]
    if not found:
        st.caption("No entry holds that word.")
    with st.grid(min_column_width=280):
        for term in sorted(found, key=lambda term: term.name.casefold()):
            st.container(border=True, height="stretch").markdown(
                f"**{term.name}**  \n{term.meaning}"
            )


views = {name: f"{n} {lesson.tab}" for n, (name, lesson) in enumerate(LESSONS.items(), start=1)}
views |= {"playground": "Playground", "glossary": "Glossary"}
with st.container(key="lessons"):
    view = controls.choice("Lesson", "lesson", views, style="tabs", always_in_address=True)

if view == "glossary":
    glossary()
elif view == "playground":
    playground.show()
else:
    LESSONS[view].show(view)
    following = list(views)[list(views).index(view) + 1]
    st.button(
        f"Next: {LESSONS[following].title if following in LESSONS else 'the playground'}",
        key="next",
        icon=":material/arrow_forward:",
        icon_position="right",
        on_click=navigation.turn_to,
        args=("lesson", following),
    )
