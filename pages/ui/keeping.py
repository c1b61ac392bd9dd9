"""The features that a search must retain, which the Wrapper and Swarm pages share."""

from pages.ui import controls
from pages.ui.data import Current


def ask(now: Current) -> dict[str, list[str]]:
    about = "Features that every subset must hold, such as those that you know to matter."
    names = now.domains.features
    chosen = controls.choices("Always keep", "keep", names, help=about, linked=bool(now.task))
    return {"keep": [name for name in names if name in chosen]} if chosen else {}
