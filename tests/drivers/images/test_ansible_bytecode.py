import py_compile
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest

from hookcheck.drivers.images import ansible_bytecode

TASK = """
import sys, ansible_bytecode
ansible_bytecode.install()
sys.path.insert(0, sys.argv[1])
from ansible import part
print(part.origin, part.__file__)
"""


@pytest.mark.parametrize(
    ("sent", "ran"),
    [("origin = 'equal'", "cache"), ("origin = 'other'", "other")],
)
def test_a_task_gets_the_installed_bytecode_only_for_the_same_source(tmp_path, sent, ran):
    shutil.copy(ansible_bytecode.__file__, tmp_path)
    installed = tmp_path / "ansible/part.py"
    installed.parent.mkdir()
    # Bytecode that differs from its source shows which of the two was used.
    installed.write_text("origin = 'cache'")
    py_compile.compile(installed, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    installed.write_text("origin = 'equal'")
    payload = tmp_path / "ansible_ping_payload.zip"
    with ZipFile(payload, "w") as archive:
        archive.writestr("ansible/__init__.py", "")
        archive.writestr("ansible/part.py", sent)

    done = subprocess.run([sys.executable, "-Sc", TASK, payload], cwd=tmp_path, capture_output=True, text=True)

    assert done.stdout == f"{ran} {payload}/ansible/part.py\n", done.stderr
