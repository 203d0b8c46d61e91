"""What a check is asked about, for tests that call a judge or the runner themselves."""

from functools import cache
from pathlib import Path

from hookcheck.checking import CheckContext
from hookcheck.lint import Linter
from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case, Config
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.checks.services import Services
from hookcheck.syntax.files import Files

ROOT = Path("/project")
built_in = cache(Plugins.load)


def context(bundle=None, project=None, *, plugins=None, throwaway=True, **case):
    bundle, plugins = bundle or Bundle(ROOT, "shell"), plugins or built_in()
    project = project or Project(ROOT, Config(ROOT), Files([]))
    services = Services(project, plugins, Linter(project, plugins), throwaway)
    return CheckContext(bundle, Case(bundle.path, **case), project, services=services)
