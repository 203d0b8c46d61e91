"""Generates a whole project from a seed: its configuration, roles and playbooks."""

import json
from dataclasses import dataclass, replace

import yaml

from .draft import PICKS, Draft, Place
from .inventories import add_inventory, add_variable_files
from .tasks import PICKED, Tasks

PLAYBOOK = "site.yml"
_PATTERNS = ("all", "all", "web", "db", "prod", "h1", "h3", "edge:db", "all:!edge", "web:&db", ["h1", "h3"], "db[0]")


@dataclass(frozen=True)
class Generated:
    seed: int
    features: tuple[str, ...]
    files: dict[str, str]
    arguments: tuple[str, ...]  # Of ansible-playbook.


@dataclass(frozen=True)
class Role:
    name: str
    others: tuple[str, ...]  # The directories that have a `two.yml` beside `main.yml`.


def generate(seed):
    draft = Draft(seed)
    inventory = add_inventory(draft)
    settings = _settings(draft, inventory)
    if settings:
        draft.files["ansible.cfg"] = "[defaults]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items())
    roles = _add_roles(draft, "shared/" if "roles_path" in settings else "roles/")
    plays = [_entry(draft, Place(roles=roles), index) for index in range(draft.pick(1, 2, 2, 3))]
    files = {name: _text(content) for name, content in {**draft.files, PLAYBOOK: plays}.items()}
    arguments = (PLAYBOOK,) if "inventory" in settings else ("-i", inventory, PLAYBOOK)
    return Generated(seed, tuple(sorted(draft.features)), files, arguments)


def _text(content):
    if isinstance(content, str):
        return content
    return yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False, width=200)  # By way of JSON: no aliases.


def _settings(draft, inventory):
    options = {"inventory": inventory, "roles_path": "./shared:./roles", "hash_behaviour": "merge"}
    return {key: value for key, value in options.items() if draft.chance(0.6, "config")}


def _add_roles(draft, directory):
    if not draft.features & {"roles", "role-includes"}:
        return ()
    roles = []
    if "collections" in draft.features:
        # It has the short name of a local role, and enters no other: there, a short name would mean itself.
        place = Place("collections/ansible_collections/acme/tools/roles/base/", marker="ansible.legacy.marker")
        roles.append(_add_role(draft, "acme.tools.base", place))
    for name in ("base", draft.pick("app", "engine/runtime"), "extra")[: draft.pick(1, 2, 2, 3)]:
        roles.append(_add_role(draft, name, Place(f"{directory}{name}/", roles=tuple(roles))))
    return tuple(roles)


def _add_role(draft, name, place):
    label = name.replace("/", "_").replace(".", "_")
    place, tasks = replace(place, label=label, depth=1), Tasks(draft)
    makers = {
        "handlers": lambda: tasks.handlers(place, (name,)),
        "defaults": lambda: draft.variables(f"{label}_defaults"),
        "vars": lambda: draft.variables(f"{label}_vars"),
        "tasks": lambda: tasks.some(place, 2),
    }
    shares = {"handlers": 0.8 * ("handlers" in draft.features), "defaults": 0.75, "vars": 0.4, "tasks": 1}
    others = []
    for part, make in makers.items():
        if draft.chance(shares[part]):
            draft.files[f"{place.home}{part}/main.yml"] = make()
            if draft.chance(0.5, "role-includes"):
                draft.files[f"{place.home}{part}/two.yml"] = make()
                others.append(part)
    meta = {}
    if place.roles and draft.chance(0.75, "dependencies"):
        meta["dependencies"] = [_listed_role(draft, place, "dependency") for _ in range(draft.pick(1, 1, 2))]
    if draft.chance(0.25):
        meta["allow_duplicates"] = True
    if meta:
        draft.files[f"{place.home}meta/main.yml"] = meta
    return Role(name, tuple(others))


def _listed_role(draft, place, origin):
    name = draft.pick(*place.roles).name
    keywords = draft.keywords(origin) | (draft.variables(f"{origin}_param") if draft.chance(0.3) else {})
    return {"role": name, **keywords} if keywords else name


def _entry(draft, place, index):
    if not draft.chance(0.5, "playbook-imports"):
        return _play(draft, place, index)
    if draft.chance(0.4):
        place = Place(f"{draft.name('plays')}/")
        add_variable_files(draft, place.home, "imported")
    path = f"{place.home}{draft.name('book')}.yml"
    draft.files[path] = [_play(draft, place, index)]
    return {"import_playbook": path} | draft.keywords("import_playbook", 0.5)


def _play(draft, place, index):
    tasks = Tasks(draft)
    play = {"hosts": draft.pick(*_PATTERNS), "gather_facts": False}
    if index and draft.chance(0.6, "new-hosts"):
        play["hosts"] = draft.pick("added", "added", "by_one", "all")
    elif draft.chance(0.15, "hostvars"):
        play["hosts"] = "localhost"
    if draft.chance(0.5):
        play["vars"] = draft.variables("play_vars")
        if draft.chance(0.5, "task-includes"):
            play["vars"]["flavour"] = draft.pick(*PICKS)
    if draft.chance(0.7, "vars-files"):
        play["vars_files"] = [_vars_file(draft, place) for _ in range(draft.pick(1, 2))]
    if draft.chance(0.6, "module-defaults"):
        play |= tasks.defaults(place)
    if draft.chance(0.8, "handlers"):
        play["handlers"] = tasks.handlers(place)
    if draft.chance(0.3):
        play["pre_tasks"] = tasks.some(place, 1)
    if place.roles and draft.chance(0.85, "roles"):
        play["roles"] = [_listed_role(draft, place, "role") for _ in range(draft.pick(1, 2, 2, 3))]
    play["tasks"] = tasks.some(place)
    if draft.chance(0.25):
        play["post_tasks"] = tasks.some(place, 1)
    return play


def _vars_file(draft, place):
    stem = f"vars/{draft.name('settings')}"
    for pick in PICKS:
        variables = draft.variables("vars_files")
        draft.files[f"{place.home}{stem}_{pick}.yml"] = variables
    return draft.pick(f"{stem}_one.yml", f"{stem}_{PICKED}.yml", [f"{stem}_none.yml", f"{stem}_two.yml"])
