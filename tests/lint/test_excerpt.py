"""Which tasks the preview of an edit keeps."""

import pytest

from hookcheck.lint.partial.excerpt import excerpts, showing
from hookcheck.syntax.files import Files
from trees import write

TASKS = """\
- stat: {path: /a}
  register: found
- name: Shared
  file: &shared {path: /b}
- block:
    - command: one
      when: found.stat.exists
    - service: {name: "{{ unit }}"}
      notify: Reload it
  become: true
- template: {src: a.conf.j2, dest: /c}
- template: {src: "{{ item }}.j2", dest: /d}
  loop: [b.conf]
"""
ROLE = {
    "tasks/main.yml": TASKS,
    "tasks/other.yml": "- command: two\n",
    "defaults/main.yml": "unit: a\nother: b\n",
    "handlers/main.yml": "- name: Reload it\n  command: a\n",
    "templates/a.conf.j2": "a\n",
    "templates/b.conf.j2": "a\n",
}


def shown_after(tmp_path, name, old, new):
    role, files = write(tmp_path / "roles/web", ROLE), Files([tmp_path])
    view = showing(excerpts(role / name, ROLE[name], ROLE[name].replace(old, new), files)[1], files)
    assert "two" not in view.text(role / "tasks/other.yml")
    return view.text(role / "tasks/main.yml")


@pytest.mark.parametrize(
    ("name", "old", "new", "lines"),
    [
        ("tasks/main.yml", "/c", "/e", [3, 4, 11]),
        ("tasks/main.yml", "one", "once", [1, 2, 3, 4, 5, 6, 7, 10]),
        ("tasks/main.yml", "true", "false", range(3, 11)),
        ("tasks/main.yml", "[b.conf]", "[b.conf", range(1, 14)),
        ("defaults/main.yml", "unit: a", "unit: c", [3, 4, 5, 8, 9, 10]),
        ("handlers/main.yml", "command: a", "command: b", [3, 4, 5, 8, 9, 10]),
        ("templates/a.conf.j2", "a", "b", [3, 4, 11]),
        ("templates/b.conf.j2", "a", "b", [3, 4, 12, 13]),
    ],
)
def test_the_tasks_that_an_edit_touches_keep_their_lines(tmp_path, name, old, new, lines):
    text = shown_after(tmp_path, name, old, new)
    assert [number for number, line in enumerate(text.split("\n"), 1) if line] == list(lines)


def test_an_edit_that_touches_no_task_leaves_none(tmp_path):
    assert "noop" in shown_after(tmp_path, "defaults/main.yml", "other: b", "other: c")


def test_a_file_outside_a_role_has_no_excerpt(tmp_path):
    assert excerpts(tmp_path / "site.yml", "", TASKS, Files([tmp_path])) is None
