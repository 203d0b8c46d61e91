"""Follows playbooks, roles and task files to the effects of their tasks."""

from hookcheck.effects.ansible.plays import enter

__all__ = ["enter"]
