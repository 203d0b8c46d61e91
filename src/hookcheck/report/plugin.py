"""Registers the built-in reporters."""

from hookcheck.hookspecs import Reporter, hookimpl
from hookcheck.report import json, text


@hookimpl
def hookcheck_reporters() -> list[Reporter]:
    return [Reporter("text", text.render), Reporter("json", json.render)]
