"""The normal form of the code at a place, whatever the language of its file."""

from functools import cache
from pathlib import Path

from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.outline.data_forms import DataForms
from hookcheck.syntax.outline.normal_form import NormalForm
from hookcheck.syntax.outline.script_forms import ScriptForms


class Forms:
    def __init__(self, files: Files, fingerprints: Fingerprints) -> None:
        self._files, self._fingerprints = files, fingerprints
        self._of_file = cache(self._read)
        self.at = cache(self._at)

    def _at(self, span: Span) -> NormalForm:
        """TOML, and what does not parse, count as they are written."""
        forms = self._of_file(span.path)
        return (forms and forms.at(span)) or NormalForm(self._fingerprints.trigger(span))

    def _read(self, path: Path) -> DataForms | ScriptForms | None:
        try:
            if path.suffix in (*YAML_SUFFIXES, ".json"):
                return DataForms(self._files.documents(path))
            outline = self._fingerprints.outline(path)
            return ScriptForms(outline.text) if outline and not outline.is_data else None
        except ParseError:
            return None
