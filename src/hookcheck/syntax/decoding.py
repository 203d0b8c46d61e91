"""Bytes to text. Every file is read alike however it was saved, and remembers how, for the readers that mind."""

import codecs
import re
from pathlib import Path

from hookcheck.model.source import FileText, Span

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_ASCII_IN_UTF16 = re.compile(rb"(?:[\t\n\r -~]\0){4}")


class ConvertedText(FileText):
    """The text of a file that is not plain UTF-8 with LF line ends."""

    __slots__ = ("content",)
    content: bytes

    @property
    def encoding(self) -> str:
        return _encoding(self.content)

    @property
    def with_own_line_ends(self) -> FileText:
        return FileText(self.content.decode(self.encoding, errors="replace"), self.path)

    def first_stray_byte(self) -> tuple[int, Span] | None:
        """The first byte that the file's encoding does not allow, and its place."""
        try:
            self.content.decode(self.encoding)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding)
            return error.object[error.start], self.span(len(_with_line_feeds(before)))
        return None


def decode(content: bytes) -> str:
    """UTF-8, unless a byte-order mark says otherwise, with LF line ends."""
    return _with_line_feeds(content.decode(_encoding(content), errors="replace"))


def text_of(content: bytes, path: Path) -> FileText:
    decoded = decode(content)
    if b"\r" not in content and "\ufffd" not in decoded and _encoding(content) == "utf-8":
        return FileText(decoded, path)
    text = ConvertedText(decoded, path)
    text.content = content
    return text


def is_unmarked_utf16(start: bytes) -> bool:
    """Whether a file that starts with these bytes is UTF-16 with no byte-order mark, which `decode` garbles."""
    return bool(_ASCII_IN_UTF16.search(start)) and _encoding(start) == "utf-8"


def is_encrypted(start: bytes) -> bool:
    return start.startswith(b"$ANSIBLE_VAULT;")


def _encoding(content: bytes) -> str:
    return next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8")


def _with_line_feeds(text: str) -> str:
    # Among line feeds, a lone carriage return is data, as in a script's `tr -d`.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")
