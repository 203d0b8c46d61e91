"""What Ansible modules do, by short name. A module that is not here is reported as not analysed."""

from hookcheck.effects.modules import cluster, containers, edits, files, inert, infrastructure, services, system
from hookcheck.model.grammar import ModuleGrammar

MODULES: dict[str, ModuleGrammar] = {
    name: grammar
    for family in (cluster, containers, edits, files, inert, infrastructure, services, system)
    for name, grammar in family.GRAMMARS.items()
}
