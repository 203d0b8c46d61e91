"""What the names in Ansible code refer to: includes, roles, playbooks and variable files. It needs no Jinja."""

from hookcheck.effects.resolver.includes import ROLE_PARTS, Include, include_of, role_entry
from hookcheck.effects.resolver.paths import Position, entry_files, find_files, playbook_directory_for
from hookcheck.effects.resolver.resolver import Resolver, RoleLocation

__all__ = [
    "ROLE_PARTS",
    "Include",
    "Position",
    "Resolver",
    "RoleLocation",
    "entry_files",
    "find_files",
    "include_of",
    "playbook_directory_for",
    "role_entry",
]
