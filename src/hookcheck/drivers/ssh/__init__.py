"""One real test machine, reached with the system's ssh client."""

from hookcheck.drivers.ssh.driver import SshDriver

__all__ = ["SshDriver"]
