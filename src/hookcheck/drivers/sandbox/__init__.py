"""A real systemd machine made of namespaces and an overlay, with no container engine."""

from hookcheck.drivers.sandbox.driver import SandboxDriver

__all__ = ["SandboxDriver"]
