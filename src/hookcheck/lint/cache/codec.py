"""An examination as bytes. Only the listed types go in or come out, so no effect is stored and no code is run."""

import io
import pickle
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from hookcheck.lint.examination import Examination
from hookcheck.lint.identity.causes import Cause, Causes, Way
from hookcheck.model.finding import Identity, Problem, Seal, Severity
from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import Hop, Span
from hookcheck.syntax.reads import Reads


class DamagedError(Exception):
    pass


# Bundles share most of their places, so each is made once.
@lru_cache(maxsize=2**14)
def _path(text: str) -> Path:
    return Path(text)


@lru_cache(maxsize=2**16)
def _span(path: str, line: int, column: int, end: Span | None) -> Span:
    return Span(_path(path), line, column, end=end)


def _text(text: str) -> str:
    return text


def _pattern(pattern: str, flags: int) -> re.Pattern[str]:
    return re.compile(pattern, flags)


_TYPES = (Examination, Problem, Seal, Identity, Severity, Hop, Fix, Edit, Causes, Cause, Way, Reads)
_MAKERS: dict[str, Any] = {maker.__name__: maker for maker in (*_TYPES, _path, _span, _text, _pattern)}


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Span):
            return _span, (str(value.path), value.line, value.column, value.end)
        if isinstance(value, Path):
            return _path, (str(value),)
        if type(value) in _TYPES or (callable(value) and _MAKERS.get(value.__name__) is value):
            return NotImplemented
        if isinstance(value, str):  # Without its positions, and the whole file behind them.
            return _text, (str(value),)
        if isinstance(value, re.Pattern):
            return _pattern, (value.pattern, value.flags)
        raise TypeError(f"an examination cannot hold a {type(value).__name__}")


class _Unpacker(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _MAKERS[name]


def dumps(examined: Examination) -> bytes:
    _Packer(stream := io.BytesIO(), protocol=5).dump(examined)
    return stream.getvalue()


def loads(packed: bytes) -> Examination:
    try:
        examined = _Unpacker(io.BytesIO(packed)).load()
    except Exception as error:  # Bad bytes can raise almost anything.
        raise DamagedError from error
    if not isinstance(examined, Examination):
        raise DamagedError
    return examined
