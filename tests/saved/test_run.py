"""A module that was saved on Windows runs like any other."""

import pytest

from saved_projects import SAVINGS
from trees import METADATA, play, write

TASKS = """
- ansible.builtin.import_tasks: mes tâches.yml
- ansible.builtin.command: grep -qx café /var/lib/saved-été
  changed_when: false
  when: values.text is defined
"""
STEPS = """\
- ansible.builtin.template: {src: modèle.j2, dest: /var/lib/saved-été}
  when: values.text is defined
- ansible.builtin.file: {path: /var/lib/saved-été, state: absent}
  when: values.text is not defined
"""
CONFIG = '[[case]]\npath = "mes modules/été"\nvalues = { text = "café" }\nreset = {}\n'


@pytest.mark.node
def test_crlf_under_a_path_with_accents_and_spaces(tmp_path, run_gate):
    module = {"metadata.yaml": METADATA, "main.yaml": play(TASKS), "mes tâches.yml": STEPS}
    files = {f"mes modules/été/{name}": SAVINGS["crlf"](f"\ufeff{text}") for name, text in module.items()}
    files["mes modules/été/templates/modèle.j2"] = SAVINGS["crlf"]("{{ values.text }}\n")
    run = run_gate(write(tmp_path / "dépôt (2)", {**files, "hookcheck.toml": SAVINGS["powershell"](CONFIG)}))
    checks = (
        "lint",
        "apply[default]",
        "idempotent[default]",
        "healthy[default]",
        "reset[default]",
        "forbidden[default]",
    )
    assert run.outcomes == dict.fromkeys(checks, "passed"), run.output
