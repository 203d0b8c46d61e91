"""Runs the action's steps and the GitLab jobs of docs/ci.md as their services would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from hookcheck.drivers.images.cache import Cache
from repositories import ENVIRONMENT
from trees import write

CHECKOUT = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent
PRE_COMMIT, WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text("utf-8"), re.DOTALL)
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text("utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
RESTART = "- ansible.builtin.service: {name: containerd, state: restarted}\n"
# As the real one, it drops the settings that it is not told to keep.
SUDO = """#!/bin/sh
for name in HOOKCHECK_CACHE HOOKCHECK_ENGINE DOCKER_HOST; do
    case ,${1#--preserve-env=}, in *,$name,*) ;; *) unset $name ;; esac
done
shift
exec "$@"
"""


def run(*command, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))}
    inherited["DOCKER_HOST"] = "unix:///nonexistent"  # The jobs clean up, and must leave this machine's Docker alone.
    environment = inherited | ENVIRONMENT | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | variables
    return subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def action_step(name, cwd, temporary, python=sys.executable, runner=None, restored="", **inputs):
    """Expressions are expanded in `env` alone."""
    context = {f"inputs.{key}": inputs.get(key, entry["default"]) for key, entry in ACTION["inputs"].items()}
    context["steps.python.outputs.python-path"] = str(python)
    context["steps.restore.outputs.cache-matched-key"] = restored
    assert "${{" not in STEPS[name]["run"]
    variables = {key: context[value.strip("${} ")] for key, value in STEPS[name]["env"].items()}
    variables |= {"RUNNER_TEMP": str(temporary), "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
    variables |= {"GITHUB_ACTION_PATH": str(cwd), "GITHUB_JOB": "gate", "GITHUB_EVENT_NAME": "pull_request"}
    variables |= {"GITHUB_STEP_SUMMARY": str(temporary / "summary"), "GITHUB_OUTPUT": str(temporary / "output")}
    variables |= {"GITHUB_BASE_REF": ""} | (runner or {})
    return run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"], cwd=cwd, **variables)


def github_runner(temporary, cache, **programs):
    """The variables of a job in which hookcheck is installed. Its apt-get changes nothing."""
    programs = {"sudo": SUDO, "apt-get": "#!/bin/sh\n", **programs}
    for name, text in programs.items():
        write(temporary / "bin", {name: text}).joinpath(name).chmod(0o755)
    (temporary / "hookcheck").symlink_to(PROGRAMS.parent)
    return {"PATH": f"{temporary / 'bin'}{os.pathsep}{os.environ['PATH']}", "HOOKCHECK_CACHE": str(cache)}


def outputs(temporary):
    return dict(line.split("=", 1) for line in (temporary / "output").read_text().splitlines())


def action_path(step, temporary):
    """The `path` of a step that uses another action."""
    path = STEPS[step]["with"]["path"].replace("${{ runner.temp }}", str(temporary))
    return Path(re.sub(r"\$\{\{ steps\.run\.outputs\.(\S+) }}", lambda name: outputs(temporary)[name[1]], path))


def gitlab_run(clone, builds, arguments):
    """`script`, with more arguments for pytest, and then `after_script`."""
    job = yaml.safe_load(GITLAB)["hookcheck-run"]
    cache = job["variables"]["HOOKCHECK_CACHE"].replace("$CI_BUILDS_DIR", str(builds)).replace("$CI_JOB_ID", "1")
    variables = {"HOOKCHECK_CACHE": cache, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    done = run("sh", "-ec", "\n".join(job["script"]) + f" {arguments}", cwd=clone, **variables)
    after = run("sh", "-ec", "\n".join(job["after_script"]), cwd=clone, **variables)
    assert after.returncode == 0, after.stdout
    assert not Path(cache).exists()
    done.stdout += after.stdout
    return done


def made_up_image(cache, name):
    Cache(cache).entry(name, "made up", lambda into: write(into, {"root/etc/motd": name}), print)
    return cache
