"""Runs inside a node: evaluates the cases on standard input with the ansible-core that Python finds there."""

import json
import sys
from collections.abc import Mapping

from ansible import template
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.conditional import Conditional
from ansible.plugins import loader as plugins
from ansible.release import __version__

IS_MODERN = hasattr(template, "trust_as_template")


def trusted(value):
    if isinstance(value, dict):
        return {key: trusted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [trusted(item) for item in value]
    return template.trust_as_template(value) if IS_MODERN and isinstance(value, str) else value


def plain(value):
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    json.dumps(value, allow_nan=False)
    return value


def evaluate(kind, source, variables):
    loader = DataLoader()
    templar = template.Templar(loader=loader, variables=variables)
    if kind == "template":
        return plain(templar.template(trusted(source)))
    if IS_MODERN:
        return templar.evaluate_conditional(trusted(source))
    conditional = Conditional(loader=loader)
    conditional.when = [source]
    return conditional.evaluate_conditional(templar, variables)


def main():
    if hasattr(plugins, "init_plugin_loader"):
        plugins.init_plugin_loader()
    request = json.load(sys.stdin)
    results = []
    for kind, source in request["cases"]:
        variables = trusted({name: value for name, value in request["variables"].items() if name in source})
        variables.update(trusted({name: request["variables"][name] for name in request["shared"]}))
        try:
            results.append([evaluate(kind, source, variables)])
        except Exception:
            results.append([])
    json.dump({"version": __version__, "results": results}, sys.stdout)


if __name__ == "__main__":
    main()
