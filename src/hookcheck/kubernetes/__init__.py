"""Offline validation of Kubernetes objects, wherever they are written."""

from hookcheck.kubernetes.objects import objects_in
from hookcheck.kubernetes.validator import Validator, object_problems

__all__ = ["Validator", "object_problems", "objects_in"]
