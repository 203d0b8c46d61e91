"""Finds what Bash refuses in a script. tree-sitter-bash cannot tell: it rejects valid code and accepts invalid code.

This follows Bash's grammar and builds nothing. Where Bash depends on a setting, or reads a part only when it runs, the
part is accepted. A hole counts as an ordinary word.
"""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, NoReturn

from hookcheck.model.holes import is_known

# A backslash between blanks is a continuation that YAML has folded. Ansible drops it.
_BLANKS = re.compile(r"(?:[ \t\r]+|\\\r?\n|(?<=\s)\\(?= ))*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&|;;|;&|\|&|&>>?|\d*(?:<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|[;&|()\n]")
_PLAIN = re.compile(r"""(?:[^ \t\r\n;&|()<>'"`$\\]+|\\.?)*+""", re.DOTALL)
_ASSIGNMENT = re.compile(r"[^\s=$'\"]+?(?:\[.*\])?\+?=")
_IN_QUOTES = re.compile(r'\\.|["`$]', re.DOTALL)
_IN_BRACKETS = re.compile(r"""\\.|['"`$(){}\[\]]""", re.DOTALL)
_SINGLE = re.compile(r"'[^']*'")
_ANSI = re.compile(r"\$'(?:[^'\\]|\\.)*+'", re.DOTALL)
_BACKTICKS = re.compile(r"`(?:[^`\\]|\\.)*+`", re.DOTALL)
_GLUED_TEST = re.compile(r"""\[\[?(?:-[a-zA-Z]$|!$|["$])""")
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";&", ";;&", ""})
_COMPOUNDS = frozenset({"if", "while", "until", "for", "select", "case", "{", "(", "[["})


class Fault(NamedTuple):
    offset: int
    message: str
    kind: str = "syntax"  # Or "test", which fails when it runs, or "document", which takes the rest of the script.


class _Token(NamedTuple):
    text: str  # Empty at the end of the script.
    start: int
    is_word: bool = False

    @property
    def shown(self) -> str:
        return {"": "the end of the script", "\n": "the end of the line"}.get(self.text) or f"`{self.text[:40]}`"

    @property
    def redirects(self) -> bool:
        return not self.is_word and ("<" in self.text or ">" in self.text)


class _RefusedError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@lru_cache(maxsize=512)
def faults(text: str) -> tuple[Fault, ...]:
    """The first syntax error or, if there is none, the lesser faults."""
    parser = _Parser(text)
    try:
        with suppress(RecursionError):
            parser.script()
    except _RefusedError as error:
        return (parser.cause_of(error.fault),)
    return tuple(dict.fromkeys(parser.lesser))


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.token = _Token("\n", 0)
        self.lesser: list[Fault] = []
        self.documents: list[tuple[_Token, str]] = []  # Those whose body starts on the next line.
        self.long_quote: int | None = None  # The first that ends on a later line, in the middle of a word.
        self.substitutions = 0

    def substitution(self, start: int) -> None:
        raise NotImplementedError

    def refuse(self, offset: int, message: str) -> NoReturn:
        raise _RefusedError(Fault(offset, message))

    def advance(self) -> _Token:
        """Moves to the next token, and returns the one that it leaves."""
        left = self.token
        if left.text == "\n":
            self._skip_documents()
        start = self._skip(_BLANKS)
        if operator := _OPERATOR.match(self.text, start):
            self.at = operator.end()
        else:
            self._word(start)
        self.token = _Token(self.text[start : self.at], start, not operator and self.at > start)
        return left

    def _skip(self, pattern: re.Pattern[str]) -> int:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return self.at

    def _word(self, start: int) -> None:
        text = self.text
        while (at := self._skip(_PLAIN)) < len(text):
            if text[at] in "'\"`$":
                self._quoted()
            elif text.startswith(("<(", ">("), at):
                self.at += 2
                self.substitution(at)
            elif text[at] == "(" and _ASSIGNMENT.fullmatch(text, start, at):
                self._array()
            elif text[at] == "(" and at > start and text[at - 1] in "?*+@!" and text[start:at] != "!":
                self.bracketed("(", ")")
            else:
                return

    def _array(self) -> None:
        start, outer = self.at, self.token
        self.at += 1
        self.token = _Token("(", start)
        while self.token.text != ")":
            self.advance()
            if not self.token.is_word and self.token.text not in ("\n", ")"):
                self.refuse(start, f"the `(` of this array is not closed before {self.token.shown}")
        self.token = outer

    def _quoted(self, *, in_string: bool = False) -> None:
        """Passes the quotation or the expansion that starts here."""
        text, start = self.text, self.at
        pair = text[start : start + 2]
        if pair[0] == '"':
            self._string()
        elif pair[0] != "$" or (pair == "$'" and not in_string):
            if self._skip({"'": _SINGLE, "`": _BACKTICKS, "$": _ANSI}[pair[0]]) == start:
                self._unclosed(start)
        elif pair == "${" or text.startswith("$((", start):
            self.at += 1
            self.bracketed(pair[1], "}" if pair == "${" else ")")
        elif pair == "$[":
            self.at += 1
            self.bracketed("[", "]")
        elif pair == "$(":
            self.at += 2
            self.substitution(start)
        else:
            self.at += 2 if pair == "$$" else 1
        is_long = pair[0] in "'\"" and text.find("\n", start, self.at) >= 0
        if is_long and self.long_quote is None and re.match(r"[\w$/%-]", text[self.at : self.at + 1]):
            self.long_quote = start

    def _unclosed(self, start: int) -> NoReturn:
        line = self.text[start : start + 40].partition("\n")[0]
        self.refuse(start, f"the quote that opens `{line}` is not closed")

    def _string(self) -> None:
        start = self.at
        self.at += 1
        while found := _IN_QUOTES.search(self.text, self.at):
            self.at = found.end()
            if found[0] == '"':
                return
            if found[0] in ("`", "$"):
                self.at = found.start()
                self._quoted(in_string=True)
        self._unclosed(start)

    def bracketed(self, opener: str, closer: str) -> None:
        start, depth = self.at, 1
        self.at += 1
        while found := _IN_BRACKETS.search(self.text, self.at):
            self.at = found.end()
            if found[0] in ("'", '"', "`", "$"):
                self.at = found.start()
                self._quoted()
            depth += (found[0] == opener != "{") - (found[0] == closer)
            if not depth:
                return
        self.refuse(start, f"this `{opener}` has no `{closer}`")

    def _skip_documents(self) -> None:
        pending, self.documents = self.documents, []
        for operator, word in pending:
            name = re.sub(r"""['"\\]""", "", word)
            indent = r"\t*" if operator.text.endswith("-") else ""
            ending = r"\r?$|(?=.*\))" if self.substitutions else r"\r?$"
            end = re.compile(rf"^{indent}{re.escape(name)}(?:{ending})", re.MULTILINE).search(self.text, self.at)
            if end is None:
                self.lesser.append(self._endless(operator, name))
            self.at = end.end() if end else len(self.text)

    def _endless(self, operator: _Token, name: str) -> Fault:
        near = re.compile(rf"^([ \t]*){re.escape(name)}[ \t]*$", re.MULTILINE).search(self.text, self.at)
        cause = f"no line is just `{name}`"
        if near:
            cause = f"its closing `{name}` " + ("is indented" if near[1] else "has a blank after it")
        return Fault(operator.start, f"this here-document takes the rest of the script: {cause}", "document")


class _Parser(_Lexer):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._arguments: dict[str, _Token] = {}  # The last `then`, `fi` and so on that was taken for an argument.

    def cause_of(self, fault: Fault) -> Fault:
        """Bash often gives up far from the slip."""
        if document := next((each for each in self.lesser if each.kind == "document"), None):
            return document._replace(kind="syntax")
        if self.long_quote is not None:
            line = self.text[self.long_quote :].partition("\n")[0][:40]
            return Fault(self.long_quote, f"the script does not parse: the quote that opens `{line}` seems unclosed")
        return fault

    def script(self) -> None:
        """The shell reads no further than an `exit`, so data may follow one."""
        self._newlines()
        while self.token.text:
            if self.token.text in _CLOSERS:
                self._unexpected()
            first = self.token.text
            self._and_or()
            if first == "exit" and self.token.text == "\n":
                return
            self._separator()
        self._skip_documents()

    def substitution(self, start: int) -> None:
        outer, documents = self.token, self.documents
        self.token, self.documents = _Token("$(", start), []
        self.substitutions += 1
        opener = self.advance()
        self._list()
        if self.token.text != ")":
            self._lacks(opener, ")")
        self.substitutions -= 1
        self.token, self.documents = outer, documents + self.documents

    def _unexpected(self) -> NoReturn:
        self.refuse(self.token.start, f"the shell does not expect {self.token.shown} here")

    def _lacks(self, opener: _Token, word: str) -> NoReturn:
        if (argument := self._arguments.get(word)) and argument.start > opener.start:
            self.refuse(argument.start, f"`{word}` needs a `;` or a line break before it, or it is only an argument")
        self.refuse(opener.start, f"this {opener.shown} has no `{word}` before {self.token.shown}")

    def _expect(self, opener: _Token, word: str) -> _Token:
        if self.token.text != word:
            self._lacks(opener, word)
        return self.advance()

    def _newlines(self) -> None:
        while self.token.text == "\n":
            self.advance()

    def _separator(self) -> None:
        if self.token.text in (";", "&", "\n"):
            self.advance()
            self._newlines()
        elif self.token.text not in _CLOSERS:
            self._unexpected()

    def _list(self) -> bool:
        """Whether there was a command."""
        self._newlines()
        start = self.token.start
        while self.token.text not in _CLOSERS:
            self._and_or()
            self._separator()
        return self.token.start > start

    def _body(self, keyword: _Token) -> None:
        if not self._list() and self.token.text:
            self.refuse(keyword.start, f"there is no command between {keyword.shown} and {self.token.shown}")

    def _and_or(self) -> None:
        self._command()
        while self.token.text in ("&&", "||", "|", "|&"):
            operator = self.advance()
            self._newlines()
            if self.token.text in _CLOSERS:
                self.refuse(operator.start, f"no command follows {operator.shown}")
            self._command()

    def _command(self) -> None:
        while self.token.text in ("!", "time", "coproc"):
            prefix = self.advance().text
            is_named = prefix == "coproc" and re.match(r"[ \t]+[{(]", self.text[self.at : self.at + 9])
            if self.token.text == "-p" or (is_named and self.token.text.isidentifier()):
                self.advance()
            if self.token.text in (";", "\n", ""):
                return
        if self.token.text in _COMPOUNDS:
            self._compound()
        elif self.token.text == "function":
            self.advance()
            self._function(self.advance())
        elif self.token.text in _CLOSERS or not (self.token.is_word or self.token.redirects):
            self._unexpected()
        else:
            self._simple()

    def _simple(self) -> None:
        words: list[_Token] = []
        while self.token.is_word or self.token.redirects:
            if self.token.redirects:
                self._redirection()
                continue
            words.append(self.advance())
            if words[-1].text in _CLOSERS:
                self._arguments[words[-1].text] = words[-1]
        if len(words) == 1 and self.token.text == "(" and "=" not in words[0].text:
            self._function(words[0])
        elif words:
            self._check_test(words[0], words[-1])

    def _check_test(self, first: _Token, last: _Token) -> None:
        shown = self.text[first.start : last.start + len(last.text)].partition("\n")[0][:60]
        closer = last.text.strip("'\"\\")
        may_hold_closer = ("$" in closer or not is_known(closer)) and not last.text.endswith(("]", '"'))
        if _GLUED_TEST.match(first.text):
            self.lesser.append(Fault(first.start, f"`{shown}` needs a blank after the `[`", "test"))
        elif first.text == "[" and closer != "]" and not may_hold_closer:
            cause = "needs a blank before the `]`" if closer.endswith("]") else "does not end in `]`"
            self.lesser.append(Fault(first.start, f"the test `{shown}` {cause}", "test"))

    def _redirection(self) -> None:
        operator = self.advance()
        if not self.token.is_word:
            # In `>&2>file` the number belongs to the first redirection.
            if operator.text.endswith("&") and self.token.text[:1].isdigit():
                return
            self.refuse(operator.start, f"{operator.shown} is followed by {self.token.shown}, not by a word")
        if operator.text.lstrip("0123456789") in ("<<", "<<-"):
            self.documents.append((operator, self.token.text))
        self.advance()

    def _function(self, name: _Token) -> None:
        if self.token.text == "(" and self.text[self.at : self.at + 80].lstrip(" \t").startswith(")"):
            self.advance()
            self.advance()
        elif self.token.text == "(" and not self.text[: name.start].rstrip().endswith("function"):
            self._unexpected()
        self._newlines()
        if self.token.text not in _COMPOUNDS:
            self.refuse(name.start, f"the function {name.shown} has {self.token.shown} where its `{{` should be")
        self._compound()

    def _compound(self) -> None:
        if not self._arithmetic():
            opener = self.advance()
            match opener.text:
                case "if":
                    self._if(opener)
                case "while" | "until":
                    self._body(opener)
                    self._loop_body(opener)
                case "for" | "select":
                    self._for(opener)
                case "case":
                    self._case(opener)
                case "[[":
                    self._conditional(opener)
                case _:
                    self._body(opener)
                    self._expect(opener, "}" if opener.text == "{" else ")")
        while self.token.redirects:
            self._redirection()

    def _arithmetic(self) -> bool:
        """Passes `((...))`, which may also be two subshells."""
        if not self.text.startswith("((", self.token.start):
            return False
        self.at = self.token.start
        self.bracketed("(", ")")
        self.advance()
        return True

    def _if(self, opener: _Token) -> None:
        keyword = opener
        while True:
            self._body(keyword)
            self._body(self._expect(keyword, "then"))
            if self.token.text != "elif":
                break
            keyword = self.advance()
        if self.token.text == "else":
            self._body(self.advance())
        self._expect(opener, "fi")

    def _for(self, opener: _Token) -> None:
        if not self._arithmetic():
            if not self.advance().is_word:
                self.refuse(opener.start, f"this {opener.shown} has no variable")
            self._newlines()
            if self.token.text == "in":
                while self.token.is_word:
                    word = self.advance()
                    self._arguments[word.text] = word
        if self.token.text == ";":
            self.advance()
        self._newlines()
        if self.token.text == "{":
            self._compound()
        else:
            self._loop_body(opener)

    def _loop_body(self, opener: _Token) -> None:
        self._body(self._expect(opener, "do"))
        self._expect(opener, "done")

    def _case(self, opener: _Token) -> None:
        self.advance()
        self._newlines()
        self._expect(opener, "in")
        self._newlines()
        while self.token.text != "esac":
            if self.token.text == "(":
                self.advance()
            pattern = self.advance() if self.token.is_word else None
            while pattern and self.token.text == "|":
                self.advance()
                pattern = self.advance() if self.token.is_word else None
            if not pattern or self.token.text != ")":
                self._lacks(opener, "esac")
            self.advance()
            self._list()
            if self.token.text == ")":
                self.refuse(self.token.start, "the branch before this pattern does not end in `;;`")
            if not self.token.text.startswith(";"):
                break
            self.advance()
            self._newlines()
        self._expect(opener, "esac")

    def _conditional(self, opener: _Token) -> None:
        """What lies between `[[` and `]]` is not judged."""
        previous = opener
        while self.token.text != "]]":
            if not self.token.text or (self.token.text == ";" and "=~" not in self.text[opener.start : self.at]):
                hint = ": it needs a blank before it" if previous.text.endswith("]]") else ""
                self.refuse(opener.start, f"this `[[` has no `]]`{hint}")
            if self.token.text in ("(", "|") and self.text.startswith("#", self.at):  # In a regular expression.
                self.at += 1
            previous = self.advance()
        self.advance()
