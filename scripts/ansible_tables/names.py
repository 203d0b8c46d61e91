"""The modules, filters, tests and lookups of a release, and where its redirects lead."""

import ast
import re
from collections import defaultdict

import yaml
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_TESTS

from ansible_tables.packages import BUILTIN
from ansible_tables.sources import parsed

_MODULE = re.compile(r"(?:plugins/)?modules/(?:\w+/)*_?([a-z]\w*)\.(?:py|ps1)")
_PLUGIN = re.compile(r"plugins/(action|filter|test|lookup)/(?:\w+/)*_?([a-z]\w*)\.(py|yml)")
_KINDS = {"modules": "module", "action": "module", "filter": "filter", "test": "test", "lookup": "lookup"}


def module_paths(release):
    matches = ((collection, _MODULE.fullmatch(path)) for collection, files in release.items() for path in files)
    return {f"{collection}.{match[1]}": match[0] for collection, match in matches if match}


def names_in(release, detailed):
    """The facts of each collection, as tuples that start with their kind."""
    names, routes = {("module", name) for name in module_paths(release)}, {}
    names |= {("filter", f"{BUILTIN}.{name}") for name in DEFAULT_FILTERS}
    names |= {("test", f"{BUILTIN}.{name}") for name in DEFAULT_TESTS}
    for collection, files in release.items():
        names |= {(kind, f"{collection}.{name}") for kind, name in _plugins(files)}
        routes |= {(kind, f"{collection}.{name}"): route for kind, name, route in _routes(files)}
    names -= {key for key, route in routes.items() if "tombstone" in route}
    own = set(names)
    while more := {key for key, route in routes.items() if (key[0], route.get("redirect")) in names} - names:
        names |= more
    facts = defaultdict(set)
    for kind, full_name in names | routes.keys():
        collection, _, name = full_name.rpartition(".")
        if collection not in release or (kind != "module" and collection not in detailed):
            continue
        route = routes.get((kind, full_name), {})
        target = route.get("redirect", "")
        if (kind, full_name) in names:
            facts[collection].add((kind, name))
        if "tombstone" in route:
            facts[collection].add((f"removed {kind}", name))
        elif (kind, full_name) in own:
            continue
        elif target.rpartition(".")[0] in detailed:
            facts[collection].add((f"redirected {kind}", f"{name}={target}"))
        elif target and (kind, full_name) not in names:
            facts[collection].add((f"external {kind}", name))  # In a collection that the package leaves out.
    return facts


def _plugins(files):
    for path, source in files.items():
        if not (match := _PLUGIN.fullmatch(path)):
            continue
        kind = _KINDS[match[1]]
        if kind in ("module", "lookup") or match[3] == "yml":
            yield kind, match[2]
            continue
        for node in parsed(source).body:
            if getattr(node, "name", "") in ("FilterModule", "TestModule"):
                keys = (key for each in ast.walk(node) if isinstance(each, ast.Dict) for key in each.keys)
                yield from ((kind, key.value) for key in keys if isinstance(key, ast.Constant))


def _routes(files):
    source = files.get("meta/runtime.yml") or files.get("config/ansible_builtin_runtime.yml") or b""
    routing = (yaml.load(source, yaml.CSafeLoader) or {}).get("plugin_routing") or {}
    for section, kind in _KINDS.items():
        for name, route in (routing.get(section) or {}).items():
            # Only the routes of actions say what became of these two. Tasks do not name the other actions.
            if section != "action" or (name in ("yum", "include") and "meta/runtime.yml" not in files):
                yield kind, name, route or {}
