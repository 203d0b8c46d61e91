"""Finds literal passwords and tokens in a text: by the name that they are given, or by the command that takes them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Extent = tuple[int, int]

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
_CREDENTIAL = (
    r"(?:password|passwd|passphrase|[_-](?:pass|pwd?|psk|secret)|sshpass|token|basic_auth|rediscli_auth"
    r"|(?:api|secret|access|private|certificate|encryption|preshared|auth|activation).?key|client-key-data)"
)
_CREDENTIAL_KEY = re.compile(rf"(?i){_CREDENTIAL}$|^(?:proxy-)?authorization$")
_CREDENTIAL_WORD = re.compile(rf"{_CREDENTIAL}|authorization")
_NO_LITERAL = re.compile(r"""(?i)["']?(?:[{$|>\[`]|(?:true|false|yes|no|always|on_create|null|~|)["']?$)""")
_NOT_A_PASSWORD = re.compile(r"""["']?(?:\{\{|\$[\w{(]|`)""")

# Between the words of a command: in a shell, in a folded scalar, or in a list of arguments.
_GAP = r"""(?:["']?,[ \t\n]*|["']?[ \t]*\n[ \t]*- +|(?:[ \t\n]|\\\n)+)"""
_TEMPLATE = r"\{\{[^\n{}]*\}\}"
_WORD = rf"""((?:{_QUOTED}|{_TEMPLATE}|[^\s"';|&<>()])++|["'][^\s"']+)"""
_START = r"""(?<![\w.=/-])"""
# To the end of a command. A further line belongs to it if it starts with an option, or is one word of a list.
_REST = rf"""(?:\\\n|{_QUOTED}|[^\n;|&]|\n(?=[ \t]*(?:-\S|- +\S+[ \t]*$)))*+"""
_AFTER_THE_USER = re.compile(r"""["']?(?:\{\{[^{}]*\}\}|\$\{[^{}]*\}|[^:%])*+[:%]""")

_NAMED = (
    rf"""(?i)(?<!/){_CREDENTIAL}["']?(?::[ \t]+|:(?=")| ?= ?)({_QUOTED}|[^\s"']+)""",
    rf"(?i)--[\w-]{{0,20}}{_CREDENTIAL}{_GAP}(?!-)({_QUOTED}|\S+)",
    r"""(?i)\bauthorization["']?[ \t]*[:=][ \t]*["']?(?:[a-z]+[ \t]+(?=[^\s-]))?+([^\s"']+)""",
    r"""(?i)-(?:token|api-?key):([^\s"']+)""",  # A header without a space.
)
# Each with a text that it cannot match without.
_ANYWHERE = (
    ("@", r"""(?:://|(?:host|proxy|endpoint)[:=] ?["']?)[^\s/@:]*:([^\s/@]+)@"""),
    ("bearer", r"""\bBearer[ \t]+([\w.~+/=-]{8,})"""),
    ("identified", r"""(?i)\bidentified\s+(?:with\s+\w+\s+)?by\s+\\?["']([^"'\n]+)"""),
    ("password", r"""(?i)\bpassword[ \t]+'([^'\n]+)'"""),  # SQL.
)
_READS_A_PASSWORD = (
    r"(?:sudo\s+)?(?:(?:\S*/)?(?:chpasswd|passwd|smbpasswd|cryptsetup|kinit|htpasswd)\b|sudo\s+-S\b"
    r"|[^\n|;]{0,200}--password-stdin)"
)
_FED = (
    rf"""\b(?:echo|printf)[ \t]+(?:-[neE]+[ \t]+)*((?:{_QUOTED}|[^\n|;&"']){{1,400}}?)"""
    rf"""[ \t\\\n]*\|\s*{_READS_A_PASSWORD}""",
    rf"""(?:\bchpasswd|\bpasswd|\bcryptsetup|--password-stdin)\b[^\n|;<]{{0,200}}<<<[ \t]*{_WORD}""",
    r"""\bchpasswd\b[^\n<]{0,200}<<-?[ \t]*["']?\w+["']?[^\n]*\n((?:[ \t]*[^\s:]+:\S[^\n]*\n)+)""",
    rf"""(?:\bchpasswd|--password-stdin)\b[^\n]*\n(?:[ \t]*args:[ \t]*\n)?[ \t]*stdin:[ \t]+({_QUOTED}|[^\n]+)""",
)


class _Option(NamedTuple):
    """An option whose name does not say that it takes a password, and means something else to other programs."""

    program: str  # Patterns, as are the next two.
    subcommand: str
    before_value: str
    has_user: bool = False  # The value is `user:password`.


def _option(letter: str, *names: str) -> str:
    """`-p X`, `-pX` and `--name=X`."""
    spellings = [rf"-{letter}(?:{_GAP}|=)?"] if letter else []
    spellings += (rf"--{name}(?:{_GAP}|=)" for name in names)
    return f"(?:{'|'.join(spellings)})"


_REGISTRY_CLIENTS = "docker|podman|nerdctl|buildah|skopeo|helm|oras|crane|oc|az|cf|argocd"
_OPTIONS = (
    _Option("curl", "", _option("[fsSkLvIiOg]*[uU]", "user", "proxy-user"), has_user=True),
    _Option("curl", "", _option("", "pass", "oauth2-bearer")),
    _Option("ctr|etcdctl|smbclient", "", _option("[uU]", "user"), has_user=True),
    _Option("http|https", "", _option("a", "auth"), has_user=True),
    _Option("crictl|skopeo|podman|buildah", "", _option("", "(?:src-|dest-)?creds"), has_user=True),
    _Option(_REGISTRY_CLIENTS, "login", _option("p")),
    _Option(r"mysql\w*|mariadb[\w-]*", "", "-p"),  # With a space, the next word is the database.
    _Option(r"sshpass|useradd|usermod|groupadd|mongo\w*", "", _option("p")),
    _Option("ipmitool|sqlcmd", "", _option("P")),
    _Option("redis-cli", "", _option("a", "pass")),
    _Option(r"ldap[a-z]+", "", _option("w")),
    _Option("openssl", "", rf"(?:-k{_GAP}|pass:)"),
    _Option("keytool", "", rf"-\w*pass{_GAP}"),
    _Option(
        "htpasswd",
        "",
        rf"-[a-zA-Z]{{0,8}}b[a-zA-Z]*(?:[ \t]+\S++){{1,8}}?[ \t]+(?={_WORD.replace('(', '(?:', 1)}[ \t]*(?:$|>))",
    ),
    _Option("vault", "login|unseal", rf"(?:login|unseal){_GAP}(?!-)"),
)
_PROGRAM = re.compile(rf"(?<![\w.-])(?:{'|'.join(option.program for option in _OPTIONS)})(?![\w.:/-])")
_SECRET_COMMAND = r"\bsecret\s+generic\b(?:\\\n|.|\n(?=\s*(?:- )?--))*"
_LITERAL = rf"""--from-literal[= ]["']?[\w.-]+=({_QUOTED}|[^\s"']+)"""


def names_a_credential(text: str) -> bool:
    return bool(_CREDENTIAL_WORD.search(text.casefold()))


def is_credential_name(name: str) -> bool:
    """Whether a key or a variable is named as one that holds a password, a token or a private key."""
    return bool(_CREDENTIAL_KEY.search(name))


def is_credential(key: object, value: object) -> bool:
    is_literal = not isinstance(value, dict | list) and not _NO_LITERAL.match(str(value or ""))
    return is_literal and bool(_CREDENTIAL_KEY.search(str(key)))


@lru_cache(maxsize=256)
def credentials_in(text: str) -> tuple[Extent, ...]:
    """The patterns are slow, and most files give them nothing to start from."""
    folded = text.casefold()
    patterns = [pattern for hint, pattern in _ANYWHERE if hint in folded]
    patterns += _NAMED if _CREDENTIAL_WORD.search(folded) else ()
    matches = [match for pattern in patterns for match in re.finditer(pattern, text)]
    if "--from-literal" in text:
        commands = re.finditer(_SECRET_COMMAND, text)
        matches += (match for each in commands for match in re.compile(_LITERAL).finditer(text, *each.span()))
    named = (match.span(1) for match in matches if not _NO_LITERAL.match(match[1]))
    return (*named, *_in_options(text), *_in_input(text))


def _in_options(text: str) -> Iterator[Extent]:
    searched_to = dict.fromkeys(_OPTIONS, 0)  # So a line that names a program many times is read once.
    for program in _PROGRAM.finditer(text):
        start = program.end()
        for option in _options_of(program[0]):
            if start < searched_to[option] or not (rest := re.compile(_REST, re.MULTILINE).match(text, start)):
                continue
            searched_to[option] = rest.end()
            if re.search(option.subcommand, rest[0]):
                for match in re.compile(_START + option.before_value + _WORD).finditer(text, *rest.span()):
                    yield from _password(text, *match.span(1), has_user=option.has_user)


@lru_cache(maxsize=256)
def _options_of(program: str) -> list[_Option]:
    return [option for option in _OPTIONS if re.fullmatch(option.program, program)]


def _in_input(text: str) -> Iterator[Extent]:
    """What is piped, or given as a here-document, to a program that reads a password."""
    if any(word in text for word in ("passw", "cryptsetup", "kinit", "sudo -S")):
        for match in (match for pattern in _FED for match in re.finditer(pattern, text)):
            has_user = ":" in match[1] and "%" not in match[1]
            for line in re.compile(r"\S[^\n]*").finditer(text, *match.span(1)):
                yield from _password(text, *line.span(), has_user=has_user)


def _password(text: str, start: int, end: int, *, has_user: bool) -> Iterator[Extent]:
    if has_user:
        if not (user := _AFTER_THE_USER.match(text, start, end)):
            return
        start = user.end()
    # `$6$...` is a hash and no variable, and between single quotes nothing is one.
    is_variable = _NOT_A_PASSWORD.match(text, start, end) and not re.match(r"""'\$|["']?\$\w{1,2}\$""", text[start:end])
    if start < end and not is_variable:
        yield start, end
