"""What the platforms' own readers refuse in a file that lint can read. Its content is checked all the same."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Text
from hookcheck.syntax import json
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import ConvertedText

_ENCODING = "wrong-encoding"
_BEFORE_DOCUMENT = re.compile(r"(?:\s+|[#%].*)*+")
_DOCUMENT_START = re.compile(r"\n---(?!\S)")
_CODE_WITH_RETURN = re.compile(r"(?:\A#!|^(?![ \t]*#))[^\n]*(\r)$", re.MULTILINE)


def encoding_refusals(text: Text, reader: str, *, takes_utf16: bool = False) -> Iterator[Problem]:
    """For a reader that takes UTF-8, with or without a byte-order mark."""
    if not isinstance(text, ConvertedText):
        return
    if text.wide_encoding and not (takes_utf16 and text.encoding == "utf-16"):
        yield Problem(_ENCODING, f"this file is saved as {text.wide_encoding}, which {reader} cannot read", text.span())
    elif stray := text.first_stray_byte():
        byte, span = stray
        yield Problem(_ENCODING, f"the byte 0x{byte:02X} is not UTF-8, so {reader} cannot read this file", span)


def ansible_refusals(text: Text) -> Iterator[Problem]:
    """For a playbook, a task file or a file of variables."""
    yield from encoding_refusals(text, "Ansible")
    if (before := _BEFORE_DOCUMENT.match(text)) and (second := _DOCUMENT_START.search(text, before.end())):
        message = "this `---` starts a second YAML document, and Ansible refuses that even if one is empty"
        yield Problem("syntax-error", message, text.span(second.start() + 1), remedy="Remove this `---`.")
    elif text.lstrip().startswith("{"):
        with suppress(ParseError):
            for extra in json.load_all(text)[1:2]:
                message = "this starts a second JSON object, and Ansible reads only files of one"
                yield Problem("syntax-error", message, extra.span, remedy="Merge the objects.")


def json_refusals(text: Text) -> Iterator[Problem]:
    """For a platform whose parser is not public."""
    if isinstance(text, ConvertedText) and text.encoding != "utf-8":
        cause = f"is saved as {text.wide_encoding}" if text.wide_encoding else "starts with a byte-order mark"
        message = f"this file {cause}, which JSON does not allow and Go's parser refuses"
        yield Problem(_ENCODING, message, text.span(), severity=Severity.WARNING)


def script_refusals(text: Text, *, is_shell: bool) -> Iterator[Problem]:
    """For a file that is run. Of a script in another language, only the shebang is judged."""
    if not isinstance(text, ConvertedText) or "\0" in text or not (is_shell or text.startswith("#!")):
        return
    if text.wide_encoding:
        yield Problem(_ENCODING, f"this script is saved as {text.wide_encoding}, so it cannot be run", text.span())
        return
    if text.encoding == "utf-8-sig":
        effect = "hides its shebang" if text.startswith("#!") else "the shell takes for part of a command"
        yield Problem(_ENCODING, f"this script starts with a byte-order mark, which {effect}", text.span())
    saved = text.with_own_line_ends
    if (line := _CODE_WITH_RETURN.search(saved)) and (is_shell or line.start() == 0):
        message = "this line ends in a carriage return (CRLF), which becomes part of its last word"
        may_be_data = saved.find("<<", 0, line.start()) >= 0  # In a here-document.
        span = saved.span(line.start(1) if "\n" in saved else saved.index("\r"))  # Or each one counts as a line end.
        yield Problem("crlf-in-script", message, span, severity=Severity.WARNING if may_be_data else None)
