"""Changes to a file or a tree that mostly keep it well-formed, so that it gets past the parsers."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random

import yaml

from fuzz import material, properties, tree

ODD_TEXTS = (
    *("", " ", "\n", "\t", "\r", "\0", "\x1b[0m", "\x85", "\u2028", "\ufeff", "\ue000", "\ud800", "é", "İ", "²", "😀"),
    *(".", "..", "/", "//", "../..", "~", "~nobody", "*", "**", "[", "(", ")", "\\", "'", '"', "%", "%s", "{}", "{0}"),
    *("=", "a=", "=b", "-", "--", ":", ",", "@", "#", "$", "${", "$(", "{{", "{%", "{{ x }}", "$X", "${X}", "x" * 300),
    *("0", "-1", "1.5", "08", "0x", "1e999", "nan", "inf", "9" * 20, "9" * 5000, "1.2.3", "v1", "http://[", "[z-a]"),
)
_ODD_YAML = (
    *("null", "true", "false", "0", "-1", "1.5", "1e999", "9" * 30, "[]", "{}", "[null]", "[[]]", "[{}]", "[1]"),
    *('{"a": null}', "{1: 2}", "{null: a}", "{[a]: b}", "{true: a}", ".nan", ".inf", "0o7", "0x_", "1:30", "=", "<<"),
    *("2001-02-03", "2001-13-45", "!!binary aGk=", "!!set {a}", "!!int x", "!!float ''", "!!omap [a: b]", "*a"),
    *("!vault x", "!unsafe '{{ x }}'", "!other [a]", "&a [*a]", "&a {<<: *a}", "{<<: 1}", "|", ">-", ""),
)
_ODD_TOML = ("true", "0", "-1", "1.5", "nan", "inf", "[]", "{}", "[1]", "[[]]", "[{}]", "{a.b = 1}", "2001-02-03")
_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".sh", ".j2", ".tgz", ".symlink", "/main.yaml", "")
_SOURCES = "src/hookcheck/[fk]*/**/*.py"  # The formats and Kubernetes.

TextMutation = Callable[[str, Random], str]


def quoted(text: str) -> str:
    """As a string in YAML, JSON and TOML alike."""
    return json.dumps(text, ensure_ascii="\ud800" in text or "\x85" in text)


def swap_node(text: str, random: Random, make: Callable[[Random], str] | None = None) -> str:
    """Puts something else, often of another type, in the place of one YAML or JSON node."""
    if not (places := _node_places(text)):
        return swap_value(text, random)
    start, end = random.choice(places)
    old, other = text[start:end], text[slice(*random.choice(places))]
    new = random.choice(
        (
            random.choice(_ODD_YAML),
            random.choice(_ODD_YAML[:15]),
            quoted(random.choice(ODD_TEXTS)),
            quoted(random.choice(material.words(_SOURCES))),
            random.choice((f"[{old}]", f'{{"a": {old}}}', f"{{{other}: {old}}}", other)),
        )
    )
    indent = " " if old.startswith("- ") else ""  # A list may be as far left as its key; a scalar may not.
    return text[:start] + indent + (make(random) if make else new) + ("\n" if old.endswith("\n") else "") + text[end:]


def add_key(text: str, random: Random, source: str = _SOURCES) -> str:
    """Gives a mapping one more key that the code knows."""
    if not (keys := list(re.finditer(r'(?m)^( *(?:- )?)("?)[\w.]+"?:\s', text))):
        return swap_value(text, random)
    key = random.choice(keys)
    word, other = (quoted(random.choice(material.words(source))) for _ in range(2))
    value = random.choice((*_ODD_YAML[:20], *[other, f"[{other}]", quoted(random.choice(ODD_TEXTS))] * 5))
    entry = f"{word}: {value}{',' if key[2] else ''}\n{' ' * len(key[1])}"
    return text[: key.end(1)] + entry + text[key.end(1) :]


def swap_value(text: str, random: Random) -> str:
    """The same for `key = value`, as in TOML, INI and environment files."""
    new = random.choice((random.choice(_ODD_TOML), quoted(random.choice(ODD_TEXTS))))
    return _replace(text, r'(?<==).*|"[^"\n]*"', random, lambda _: new)


def swap_word(text: str, random: Random) -> str:
    new = random.choice(random.choice((ODD_TEXTS, material.words(_SOURCES), text.split() or ODD_TEXTS)))
    return _replace(text, r"\w+|[^\w\s]", random, lambda old: random.choice((new, old + new, new + old)))


def swap_number(text: str, random: Random) -> str:
    return _replace(text, r"\d+", random, lambda _: random.choice(("0", "-1", "08", "²", "٣", "9" * 20, "9" * 5000)))


def move_lines(text: str, random: Random) -> str:
    """Drops lines, or copies some from this file or from a sample."""
    sample = random.choice(list(random.choice(material.samples()).values())).decode(errors="replace")
    lines, donor = text.splitlines(True), random.choice((text, sample, "")).splitlines(True)
    at, start = random.randint(0, len(lines)), random.randint(0, len(donor))
    lines[at : at + random.choice((0, 1, 3))] = donor[start : start + random.randint(1, 6)]
    return "".join(lines)


def add_suppression(text: str, random: Random) -> str:
    """Copies a comment from a sample, for any rule."""
    rule = random.choice((*properties.plugins().rules, *ODD_TEXTS))
    comment = re.sub(r"\w+(-\w+)+", lambda old: random.choice((old[0], rule)), random.choice(material.suppressions()))
    return _replace(text, r"(?m)$", random, lambda _: random.choice(("  ", "\n")) + comment)


def resave(content: bytes, random: Random) -> bytes:
    """Changes the bytes, with no regard for syntax."""
    at = random.randint(0, len(content))
    return random.choice(
        (
            content[:at],
            content[:at] + random.randbytes(random.randint(1, 3)) + content[at + random.randint(0, 3) :],
            content.replace(b"\n", random.choice((b"\r\n", b"\r", "\u2028".encode(), "\x85".encode()))),
            content.decode(errors="replace").encode(random.choice(("utf-16", "utf-8-sig", "utf-16-le", "utf-32"))),
            content.rstrip(),
        )
    )


def edit(files: tree.Tree, random: Random, mutation: TextMutation) -> tree.Tree:
    name = random.choice(list(files))
    if name.endswith(".tgz"):
        with suppress(OSError, EOFError, zlib.error):
            return files | {name: gzip.compress(resave(gzip.decompress(files[name]), random), mtime=0)}
    return files | {name: mutation(files[name].decode(errors="replace"), random).encode(errors="replace")}


def rearrange(files: tree.Tree, random: Random) -> tree.Tree:
    """Renames, links, packs or adds files."""
    name, other = random.choice(list(files)), random.choice(list(files))
    rest = {each: content for each, content in files.items() if each != name}
    directory, _, base = name.rpartition("/")
    return random.choice(
        (
            rest or files,
            rest | {name: files[other]},
            rest | {name.rsplit(".", 1)[0] + random.choice(_SUFFIXES): files[name]},
            rest | {f"{name}.symlink": random.choice((other, base, ".", "nowhere", "x" * 300)).encode()},
            {each.replace(f"{directory}/", f"{directory}-1.0.0.tgz/", 1): content for each, content in files.items()},
            files | random.choice(material.samples()),
            files | {properties.CONFIGURATION: random.choice(material.configurations())},
        )
    )


def _replace(text: str, pattern: str, random: Random, new: Callable[[str], str]) -> str:
    if not (matches := list(re.finditer(pattern, text))):
        return text + new("")
    match = random.choice(matches)
    return text[: match.start()] + new(match[0]) + text[match.end() :]


def _node_places(text: str) -> list[tuple[int, int]]:
    def places() -> Iterator[tuple[int, int]]:
        starts, end = [], 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                starts.append(event.start_mark.index)
            elif isinstance(event, yaml.CollectionEndEvent):
                # A block collection ends where the next token starts; we want the end of its last item.
                end = event.end_mark.index if event.end_mark.index > event.start_mark.index else end
                yield starts.pop(), end
            elif isinstance(event, yaml.NodeEvent):
                end = event.end_mark.index
                yield event.start_mark.index, end

    try:
        found = list(places())
    except yaml.YAMLError:
        return []
    return found if len(found) > 1 else []
