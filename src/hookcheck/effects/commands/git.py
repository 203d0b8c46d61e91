"""git. What a checkout or a pull does to the files of a repository is not followed."""

import posixpath
import re

from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, changed, created, deleted, exists
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.subcommands import Subcommands, creates, deletes
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar

_SYNTAX = Syntax(
    """
    -C -c --git-dir --work-tree -b --branch --depth -o --origin --config -j --jobs --reference --filter --template -m
    --message --shallow-since --separate-git-dir --file --format --pretty
    """,
    """
    -q --quiet -v --verbose --recursive --recurse-submodules --single-branch --no-single-branch --bare --mirror -n
    --no-checkout --no-tags --sparse --progress --global --system --local --add --unset --unset-all --get -f --force -a
    --all -d -D --delete -l --list --hard --tags --init --short --check -R --reverse --no-pager --stat --prune -u
    """,
)


def _clone(command: Command, options: Options) -> Outcomes:
    name = options.operand(1) or re.split("[/:]", options.operand(0).rstrip("/"))[-1].removesuffix(".git")
    path = posixpath.join(options.value("-C") or "", name)
    yield Change(Verb.CREATE, Resource.FILE, path, hazard=Hazard("fails, as the path exists by then", fails=True))


def _config(command: Command, options: Options) -> Outcomes:
    if options.has("--add"):
        yield changed(f"git-config/{options.operand(0)}", Hazard("adds the value again"))


def _checkout(command: Command, options: Options) -> Outcomes:
    # The repository may have been cloned afresh.
    yield from (created(f"git-branch/{name}", exists("the branch", certain=False)) for name in options.values("-b"))


def _branch(command: Command, options: Options) -> Outcomes:
    if options.has("-d", "-D", "--delete"):
        yield from (deleted(f"git-branch/{name}") for name in options.operands)


_GIT = Subcommands(
    {
        "clone": _clone,
        "config": _config,
        "checkout": _checkout,
        "branch": _branch,
        "remote add": creates("git-remote", certain=False),
        "remote remove|rm": deletes("git-remote"),
        "add|am|apply|archive|cat-file|cherry-pick|clean|commit|describe|diff|fetch|gc|grep|init|lfs|log|ls-files|"
        "ls-remote|ls-tree|merge|merge-base|mv|pull|push|rebase|remote|reset|restore|rev-list|rev-parse|revert|rm|show|"
        "show-ref|sparse-checkout|stash|status|submodule|switch|symbolic-ref|tag|version|worktree|for-each-ref": None,
    }
)

GRAMMARS: dict[str, CommandGrammar] = {"git": parsed_by(_SYNTAX)(_GIT)}
