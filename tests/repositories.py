"""Git repositories on disk, for the tests that follow changes."""

import os
import subprocess

from trees import write

ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def git(root, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | ENVIRONMENT
    return subprocess.run(["git", *arguments], cwd=root, env=environment, check=True, capture_output=True, text=True)


def commit(root, files=None):
    write(root, files or {})
    if not (root / ".git").exists():
        git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "--message=change")
    return root
