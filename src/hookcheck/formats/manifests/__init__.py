"""Kubernetes objects that no other bundle owns: Argo CD hooks, and workloads that reach their node."""

from hookcheck.formats.manifests.bundle import load
from hookcheck.formats.manifests.recognition import find
from hookcheck.hookspecs import Format

FORMAT = Format("manifests", find, load, 85, is_fallback=True)
