"""Mirantis day-2 modules: a directory with `metadata.yaml`, a playbook and perhaps a schema for its values."""

from hookcheck.formats.day2.module import load
from hookcheck.formats.day2.recognition import find

__all__ = ["find", "load"]
