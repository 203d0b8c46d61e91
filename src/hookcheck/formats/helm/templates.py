"""What can be told from the text of a Go template, and the few changes with which helm renders it as in a cluster."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

_STRING = r'"(?:\\.|[^"\\\n])*+"|`[^`]*+`'
ACTION = re.compile(
    rf"\{{\{{-?\s*/\*.*?(?:\*/\s*-?\}}\}}|\Z)|\{{\{{(?:{_STRING}|[^}}]|\}}(?!\}}))*+(?:\}}\}}|\Z)", re.DOTALL
)
_COMMENT = re.compile(r"\{\{-?\s*/\*")
_DEFINITION = re.compile(r'\{\{-?\s*(?:define|block)\s+"([^"]+)"')
_CALL = re.compile(r'\b(?:include|template)\s+"([^"]+)"')
_ASKED_API = re.compile(r'APIVersions\.Has\s+"([\w.-]+\.[\w./-]+)"')
_TOKEN = re.compile(rf"{_STRING}|(?P<lookup>(?<![\w.$])lookup(?=\s))|(?P<open>\()|(?P<end>[)|]|\s-\}}\}}\Z|\}}\}}\Z)")
_ROOT = r"(?<![\w.$)])(?:\$\w*+)?(?:\.\w++)*?"
_APIS = re.compile(rf"{_STRING}|(?P<value>{_ROOT}\.Capabilities\.APIVersions\b)")
_REVISION = re.compile(rf"{_STRING}|(?P<value>{_ROOT}\.Release\.Revision\b)")
_LOOKUP = "hookcheck.lookup"


def code_of(text: str) -> str:
    """Its actions, without comments and without the text between them."""
    return "\n".join(action for action in ACTION.findall(text) if not _COMMENT.match(action))


def asked_apis(code: str) -> list[str]:
    return _ASKED_API.findall(code)


class Definitions:
    """The named templates of a chart and its subcharts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._code: dict[str, str] = {}
        for text in texts:
            _, *parts = _DEFINITION.split(code_of(text))
            self._code |= dict(zip(parts[::2], parts[1::2], strict=True))

    def reached(self, text: str) -> tuple[str, set[str]]:
        """The code of `text` and of all that it includes, and the names that it includes but nothing defines."""
        found = [code_of(text)]
        seen: set[str] = set()
        for code in found:
            new = set(_CALL.findall(code)) - seen
            seen |= new
            found += (self._code[name] for name in new if name in self._code)
        return "\n".join(found), seen - self._code.keys()


def as_in_a_cluster(text: str, *, apis: int, revision: int, looks_up: bool) -> str:
    """Each line stays where it is.

    `helm template` claims every API that it was built with, even a removed one, and then the last `apis` that it is
    given. Its revision is always 1, and its `lookup` finds nothing.
    """

    def changed(action: re.Match[str]) -> str:
        code = action[0]
        if _COMMENT.match(code):
            return code
        if "APIVersions" in code:
            code = _wrapped(_APIS, code, f"(slice {{0}} (sub (len {{0}}) {apis}))")
        if revision > 1 and "Revision" in code:
            code = _wrapped(_REVISION, code, f"(add {{0}} {revision - 1})")
        return "".join(_with_own_lookup(code)) if looks_up and "lookup" in code else code

    return ACTION.sub(changed, text) if re.search("APIVersions|Revision|lookup", text) else text


def lookup_definition(objects: Mapping[str, object]) -> str:
    """`objects` go by `apiVersion/kind/namespace/name`."""
    table = json.dumps(json.dumps(objects))
    actions = (f'define "{_LOOKUP}"', f'get (fromJson {table}) (join "/" .) | default dict | toJson', "end")
    return "".join(f"{{{{ {action} }}}}" for action in actions)


def _wrapped(pattern: re.Pattern[str], code: str, form: str) -> str:
    return pattern.sub(lambda found: form.format(found["value"]) if found["value"] else found[0], code)


def _with_own_lookup(code: str) -> Iterator[str]:
    """The arguments of a call end at a pipe, or with the brackets or the action around it."""
    depth = done = 0
    calls: list[int] = []  # The depth of each that has not ended.
    for token in _TOKEN.finditer(code):
        yield code[done : token.start()]
        done = token.end()
        if token["end"] and calls[-1:] == [depth]:
            calls.pop()
            yield ") | fromJson)"
        if token["lookup"]:
            calls.append(depth)
        yield f'(include "{_LOOKUP}" (list' if token["lookup"] else token[0]
        depth += (token[0] == "(") - (token[0] == ")")
    yield code[done:]
