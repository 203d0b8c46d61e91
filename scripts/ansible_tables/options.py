"""The options of a module: its documentation, corrected by its argument spec and by what its action plugin does."""

from ansible_tables.packages import BUILTIN
from ansible_tables.sources import COMPUTED, statements_of

_FREE_FORM = "_raw_params"
_ANY_OPTION = {"add_host", "gather_facts", "import_playbook", "include", "set_fact"}
_UNCHECKED = {"fetch", "raw", "script"}  # Their action plugins pass over what they do not know.
_PACKAGERS = ("apk", "homebrew", "openbsd_pkg", "pacman", "pkgng", "portage", "zypper")
# Whose options a built-in module also takes, because it hands them on or shares their code.
_BORROWS = {
    "dnf": ("module_utils/yumdnf.py",),
    "dnf5": ("module_utils/yumdnf.py",),
    "get_url": ("module_utils/urls.py",),
    "import_role": ("include_role",),
    "package": ("apt", "dnf", "dnf5", "yum", "module_utils/yumdnf.py", *_PACKAGERS),
    "service": ("systemd", "sysvinit"),
    "shell": ("command",),
    "template": ("copy",),
    "uri": ("module_utils/urls.py",),
    "yum": ("dnf", "module_utils/yumdnf.py"),
}
# What modules, their action plugins and the playbook's parser check or accept in code.
_ADDED = {
    "command": [("required_one_of", _FREE_FORM, "cmd", "argv")],
    "copy": [("mutually_exclusive", "src", "content"), ("required_one_of", "src", "content")],
    "cron": [("required_if", "state", "present", "job"), ("default", "state", "present")],
    "debug": [("mutually_exclusive", "msg", "var")],
    "dnf": [("option", "use")],
    "git": [("required_if", "clone", "True", "dest"), ("default", "clone", "True")],
    "import_role": [("alias", "role", "name"), ("option", "role"), ("option", _FREE_FORM)],
    "import_tasks": [("option", "file")],
    "include_role": [("alias", "role", "name"), ("option", "role"), ("option", _FREE_FORM)],
    "include_vars": [("mutually_exclusive", "file", "dir")],
    "lineinfile": [
        ("default", "state", "present"),
        ("required_if", "state", "absent", "line", "regexp", "search_string"),
        ("required_if", "state", "present", "line"),
    ],
    "package": [("choices", "state", "absent", "build-dep", "fixed", "installed", "latest", "present", "removed")],
    "service": [("required_one_of", "name", "service", "unit", "daemon_reload", "daemon-reload", "daemon_reexec")],
    "shell": [("required_one_of", _FREE_FORM, "cmd", "argv")],
    "unarchive": [("option", "copy"), ("mutually_exclusive", "copy", "remote_src")],
    "wait_for": [("mutually_exclusive", "port", "path")],
    "yum": [("option", "use")],
}
_DROPPED = {
    "dnf": [("choices", "use_backend"), ("required", "name")],
    "package": [("required", "name"), ("required", "state")],
    "service": [("required", "name"), ("required_one_of", "state")],
    "template": [("choices", "newline_sequence")],
    "yum": [("choices", "use_backend")],
}


def facts_of(collection, module, paths, release):
    """Each fact is a tuple of strings that starts with its kind. None if any option may be right.

    `paths` has the file of each module by its full name, and `release` the files of each collection.
    """
    source = release[collection][paths[f"{collection}.{module}"]]
    facts = _own_facts(source, release)
    if collection != BUILTIN:
        return facts
    if facts is None or module in _ANY_OPTION:
        return None
    for other in _BORROWS.get(module, ()):
        home = "community.general" if other in _PACKAGERS else BUILTIN
        if lent := release[home].get(paths.get(f"{home}.{other}", other)):
            names = (name for name, traits in _options(lent, release).items() for name in (name, *traits["aliases"]))
            facts |= {("option", name) for name in names}
    facts = {fact for fact in facts if fact[:2] not in _DROPPED.get(module, ()) and fact[0] != "since"}
    return facts | set(_ADDED.get(module, ())) | ({("unchecked", "options")} if module in _UNCHECKED else set())


def _own_facts(source, release):
    stated = statements_of(source)
    if "DOCUMENTATION" not in stated["docs"]:
        return None
    options = _options(source, release)
    facts = {("checked", "options")}
    if since := stated["docs"]["DOCUMENTATION"]["since"]:
        facts.add(("since", "", str(since)))
    for name, traits in options.items():
        facts |= {("option", each) for each in (name, *traits["aliases"])}
        facts |= {("alias", alias, name) for alias in traits["aliases"]}
        if traits.get("required") is True and not _is_supplied(traits) and name != _FREE_FORM:
            facts.add(("required", name))
        if traits.get("choices") and traits.get("type") != "bool":
            facts.add(("choices", name, *sorted(set(map(str, traits["choices"])))))
        if traits.get("version_added"):
            facts.add(("since", name, str(traits["version_added"])))
    return facts | set(_constraints(stated["constraints"], options))


def _options(source, release):
    stated = statements_of(source)
    doc = stated["docs"].get("DOCUMENTATION", {"options": {}, "extends": []})
    fragments = [*doc["extends"], *(["files"] if b"add_file_common_args=True" in source else [])]
    options = {}
    shared = [each for fragment in fragments for each in _fragment(fragment, release)]
    for name, traits in (*shared, *doc["options"].items()):
        key = _FREE_FORM if name in ("free_form", "free-form") else name
        options[key] = options.get(key, {}) | traits
    for name, specs in stated["arguments"].items():
        traits = options.setdefault(name, {})
        aliases = (each for spec in specs if isinstance(spec.get("aliases"), list) for each in spec["aliases"])
        traits["aliases"] = [*(traits.get("aliases") or ()), *aliases]
        # `required` stays where only an action plugin enforces it, so the spec cannot simply decide.
        if not any(spec.get("required") for spec in specs):
            traits["required"] = False
        if any("fallback" in spec or spec.get("default") is not None for spec in specs):
            traits["fallback"] = True
        if not any(spec.get("choices") for spec in specs):
            traits["choices"] = None
        elif traits.get("choices"):
            listed = (each for spec in specs if isinstance(spec.get("choices"), list) for each in spec["choices"])
            traits["choices"] = [*traits["choices"], *listed]
    return {name: traits | {"aliases": traits.get("aliases") or []} for name, traits in options.items()}


def _fragment(name, release):
    parts = name.split(".")
    collection, parts = (".".join(parts[:2]), parts[2:]) if len(parts) > 2 else (BUILTIN, parts)
    source = release[collection][f"plugins/doc_fragments/{parts[0]}.py"]
    options = statements_of(source)["docs"][parts[1].upper() if parts[1:] else "DOCUMENTATION"]["options"]
    # A fragment's versions may be those of another collection.
    return [(name, traits | {"version_added": None}) for name, traits in options.items()]


def _is_supplied(traits):
    return traits.get("default") is not None or "fallback" in traits


def _constraints(stated, options):
    """Defaults count as given for all but `mutually_exclusive`."""

    def lacking(names):
        return [name for name in names if not _is_supplied(options.get(name, {}))]

    def groups(kind):
        return [group for group in stated.get(kind) or () if isinstance(group, list)]

    yield from (("mutually_exclusive", *group) for group in groups("mutually_exclusive"))
    yield from (("required_one_of", *group) for group in groups("required_one_of") if lacking(group) == group)
    for group in groups("required_together"):
        yield from (("required_by", name, other) for name in group for other in lacking(group) if other != name)
    for name, others in (stated.get("required_by") or {}).items():
        needed = [others] if isinstance(others, str) else others
        yield from (("required_by", name, other) for other in lacking(needed) if others != COMPUTED)
    for name, value, needed, *is_one_enough in groups("required_if"):
        alternatives = [needed] if any(is_one_enough) else [[each] for each in needed]
        for group in (group for group in alternatives if isinstance(needed, list) and lacking(group) == group):
            yield ("required_if", name, str(value), *group)
            if (default := options.get(name, {}).get("default")) is not None:
                yield ("default", name, str(default))
