from types import SimpleNamespace

import pytest

from hookcheck.drivers.images.furniture.stand_ins import stand_ins
from hookcheck.harness.trace import Purpose, Round, Status, StepRun, TaskRun
from hookcheck.model.bundle import TaskFile
from hookcheck.model.source import Span
from hookcheck.model.stand_in import StandIn
from hookcheck.run.observe.touches import touched
from hookcheck.syntax.files import Files

DOCKER = StandIn("docker", words="docker")


@pytest.mark.parametrize(
    ("task", "is_touched"),
    [
        ("- command: docker ps", True),
        ("- set_fact:\n    presets: [docker]", False),
        ("- name: Tell\n  ansible.builtin.debug:\n    msg: docker is left alone", False),
        ("- set_fact:\n    found: \"{{ lookup('pipe', 'docker ps') }}\"", True),
        ("- fail:\n  when: \"'docker' in services\"", True),
        ("- copy:\n    content: |\n      debug: true\n    dest: /etc/docker/a", True),
        ("- include_tasks: docker.yml", False),
        ("- include_tasks: check.yml\n  loop: [docker]", True),
    ],
)
def test_mere_text_touches_no_stand_in(tmp_path, task, is_touched):
    assert bool(touched_by(task, [DOCKER], tmp_path)) is is_touched


def test_reading_the_runtimes_settings_touches_their_stand_in(tmp_path):
    [phrase] = touched_by("- slurp: {src: /etc/docker/daemon.json}", stand_ins(has_real_runtime=False), tmp_path)
    assert "settings of the kubelet and the container runtime" in phrase


def touched_by(task, candidates, tmp_path):
    path = tmp_path / "tasks.yml"
    path.write_text(task)
    step = SimpleNamespace(hook=SimpleNamespace(code=object.__new__(TaskFile)))
    round_ = Round(Purpose.APPLY, steps=(StepRun(step, (TaskRun("", Span(path), Status.OK),)),))
    return touched(candidates, round_, (), {}, Files([tmp_path]))
