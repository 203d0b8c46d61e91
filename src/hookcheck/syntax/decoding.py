"""Bytes to text. Every file is read alike however it was saved, and remembers how, for the readers that mind."""

from json import detect_encoding
from pathlib import Path

from hookcheck.model.source import FileText, Span

BOM = "\ufeff"
# No reader of YAML, TOML or scripts on any platform takes these.
_UNSUPPORTED = {
    "utf-16-le": "UTF-16 without a byte-order mark",
    "utf-16-be": "UTF-16 without a byte-order mark",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32",
    "utf-32-be": "UTF-32",
}


class ConvertedText(FileText):
    """The text of a file that is not plain UTF-8 with LF line ends."""

    __slots__ = ("content",)
    content: bytes

    @property
    def encoding(self) -> str:
        return detect_encoding(self.content)

    @property
    def wide_encoding(self) -> str | None:
        """The name of its encoding for a message, unless that is UTF-8."""
        return "UTF-16" if self.encoding == "utf-16" else unsupported_encoding(self.content)

    @property
    def with_own_line_ends(self) -> FileText:
        return FileText(decode_as_saved(self.content), self.path)

    def first_stray_byte(self) -> tuple[int, Span] | None:
        """The first byte that the file's encoding does not allow, and its place."""
        try:
            self.content.decode(self.encoding)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding)
            return error.object[error.start], self.span(len(with_line_feeds(before)))
        return None


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with LF line ends."""
    return with_line_feeds(decode_as_saved(content))


def decode_as_saved(content: bytes) -> str:
    """With its own line ends, and without a byte-order mark."""
    return content.decode(detect_encoding(content), errors="replace")


def encode_like(saved: bytes, text: str) -> bytes:
    """As an editor would save `text` over these bytes. It keeps the encoding, and may hide the byte-order mark."""
    if decode_as_saved(saved) == text:
        return saved  # Also with the bytes that its encoding does not allow.
    encoding = detect_encoding(saved)
    adds_mark = bool("".encode(encoding))
    return (text.removeprefix(BOM) if adds_mark else text).encode(encoding, errors="replace")


def text_of(content: bytes, path: Path) -> FileText:
    decoded = decode(content)
    if b"\r" not in content and "\ufffd" not in decoded and detect_encoding(content) == "utf-8":
        return FileText(decoded, path)
    text = ConvertedText(decoded, path)
    text.content = content
    return text


def unsupported_encoding(start: bytes) -> str | None:
    """The name of the encoding of a file that starts with these bytes, if it is one that no platform reads."""
    return _UNSUPPORTED.get(detect_encoding(start))


def is_encrypted(start: bytes) -> bool:
    return start.startswith(b"$ANSIBLE_VAULT;")


def with_line_feeds(text: str) -> str:
    # Among line feeds, a lone carriage return is data, as in a script's `tr -d`.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")
