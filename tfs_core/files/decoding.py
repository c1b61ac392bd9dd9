"""Text in any encoding, as UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator

from tfs_core.errors import InputError
from tfs_core.files.quoting import quoted

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 2**16
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "big5"]
# The five bytes that Windows-1252 leaves undefined keep their Latin-1 meaning, as in browsers.
_WESTERN = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Without a byte-order mark, and without the NULs and the Ctrl-Z that old exports leave."""
    encoding = encoding or _wide_encoding(content, notes)
    if encoding:
        content = _decode(content, encoding).encode()
    _refuse_binary(content[:_SAMPLE_BYTES])
    if not encoding and not _is_utf8(content):
        content = _decode_legacy(content, notes).encode()
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"").removesuffix(b"\x1a")


def lines_of(text: bytes) -> Iterator[str]:
    """Lines of UTF-8 text, one at a time, with any line end as a line feed."""
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is no encoding: name one such as utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError:
        raise InputError(
            f"it is not valid {encoding} text: name its encoding, or save it as UTF-8."
        ) from None


def _wide_encoding(content: bytes, notes: list[str]) -> str | None:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    head = content[:_SAMPLE_BYTES]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if not encoding and max(even, odd) > len(head) / 4 + 4 * min(even, odd):
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    if encoding:
        notes.append(f"Read as {encoding.upper()} text.")
    return encoding


def _refuse_binary(head: bytes) -> None:
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]", head))
    if controls > len(head) / 50 or head.count(0) > len(head) / 2 or head.startswith(b"%PDF"):
        raise InputError(
            "it is not a table in a known format: save it as CSV, xlsx, Parquet, ARFF, libsvm "
            "or MATLAB .mat."
        )


def _is_utf8(content: bytes) -> bool:
    try:
        return content.isascii() or bool(content.decode())
    except UnicodeDecodeError:
        return False


def _decode_legacy(content: bytes, notes: list[str]) -> str:
    start = re.search(rb"[\x80-\xff]", content)
    sample = content[max(0, start.start() - 20) if start else 0 :][:_SAMPLE_BYTES]
    escaped = sample.decode(errors="surrogateescape")
    strays = len(re.findall("[\udc80-\udcff]", escaped))
    if len(re.findall("[^\0-\x7f\udc80-\udcff]", escaped)) >= strays:
        name = "UTF-8 with some Windows-1252"
        text = content.decode(errors="surrogateescape").translate(_WESTERN)
    elif other := _other_script(sample):
        name, text = other, _decode(content, other)
    else:
        name = "Windows-1252"
        text = content.decode("ascii", "surrogateescape").translate(_WESTERN)
    word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)
    notes.append(
        f"The file is not plain UTF-8, so it was read as {name}. If "
        f"{quoted(word[0] if word else '')} looks wrong, name the encoding."
    )
    return text


def _other_script(sample: bytes) -> str | None:
    """Accents stand alone among ASCII letters, while other scripts fill whole words.

    Statistical detection is asked only about the second kind: on a few accents it goes astray.
    """
    # Half of Shift JIS's bytes look like ASCII, but two kana in a row give it away.
    japanese = sample.decode("cp932", "replace")
    if re.search("[\u3041-\u30ff]{2}", japanese) and "\ufffd" not in japanese[:-1]:
        return "cp932"
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(map(len, runs)) < 2.5 * len(runs):
        return None
    from charset_normalizer import from_bytes

    words = re.findall(rb"[\x80-\xff][\x40-\x7b\x7d-\xff]+(?=[\0-\x3f|])", sample)
    best = from_bytes(b" ".join(words), cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else None
