"""Words for pages: users' text made safe for Markdown, and durations."""

import re

from tfs_core.wording import duration as duration

_MARKUP = re.compile(r"[\\`*_\[\]<>$~|#&]")
_LIST_MARK = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")
# Streamlit finds links, emoji, icons and arrows after escapes are undone. An invisible word joiner
# is the one thing that keeps it from doing so.
_FOUND_LATER = re.compile(r":(?=[^\s\d]|\S+:)|www(?=\.)|@|[-<>~](?=[-=>])", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that reads exactly as `text`. Labels, captions and messages are all Markdown."""
    line = _FOUND_LATER.sub("\\g<0>\u2060", " ".join(str(text).splitlines()).strip())
    return _LIST_MARK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
