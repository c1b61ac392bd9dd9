"""A file's own text within a note or an error."""


def quoted(text: object) -> str:
    text = str(text)
    return repr(text if len(text) <= 40 else f"{text[:39]}…")
