"""Generates an inventory, and the variables of its groups and hosts."""

from .draft import CHILDREN, GROUPS, HOSTS

_ALL_GROUPS = ("all", "prod", *GROUPS)


def add_inventory(draft):
    """Returns its path."""
    home = draft.pick("", "inventory/", "inventories/lab/")
    inline = {
        name: draft.variables(f"inventory_{name}") if draft.chance(0.3, "inventory-vars") else {}
        for name in (*_ALL_GROUPS, *HOSTS)
    }
    if draft.chance(0.5):
        path, content = f"{home}hosts.yml", _as_yaml(inline)
    else:
        path, content = home + draft.pick("hosts", "hosts.ini", "inventory.ini"), _as_ini(inline)
    draft.files[path] = content
    add_variable_files(draft, "", "playbook")
    if home:
        add_variable_files(draft, home, "inventory")
    return path


def add_variable_files(draft, home, origin):
    made_in_the_run = ("added", "by_one") if "new-hosts" in draft.features else ()
    for directory, names in (("group_vars", _ALL_GROUPS + made_in_the_run), ("host_vars", HOSTS)):
        for name in names:
            if draft.chance(0.35, "inventory-vars") or (name == "all" and draft.chance(0.4)):
                for ending in draft.pick([".yml"], [".yml"], [".yaml"], [""], ["/10.yml", "/20.yml"]):
                    draft.files[f"{home}{directory}/{name}{ending}"] = draft.variables(f"{origin}_{directory}_{name}")


def _as_yaml(inline):
    def group(name):
        parts = {
            "hosts": dict.fromkeys(GROUPS.get(name, ())),
            "children": {child: group(child) for child in CHILDREN.get(name, ())},
            "vars": inline[name],
        }
        return {key: part for key, part in parts.items() if part}

    hosts = {host: inline[host] or None for host in HOSTS}
    return {"all": {"hosts": hosts, "children": {"prod": group("prod"), "db": group("db")}, **group("all")}}


def _as_ini(inline):
    lines = [" ".join([host, *(f'{name}="{value}"' for name, value in inline[host].items())]) for host in HOSTS]
    for group, hosts in GROUPS.items():
        lines += [f"[{group}]", *hosts]
    for group, children in CHILDREN.items():
        lines += [f"[{group}:children]", *children]
    for group in _ALL_GROUPS:
        if inline[group]:
            lines += [f"[{group}:vars]", *(f"{name}={value}" for name, value in inline[group].items())]
    return "\n".join(lines) + "\n"
