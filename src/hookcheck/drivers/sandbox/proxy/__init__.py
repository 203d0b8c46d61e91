"""A forward proxy that lets a node reach the outside as this machine does, but not this machine itself."""

from hookcheck.drivers.sandbox.proxy.routes import Routes
from hookcheck.drivers.sandbox.proxy.server import serving

__all__ = ["Routes", "serving"]
