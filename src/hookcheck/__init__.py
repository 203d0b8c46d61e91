"""The pre-merge gate for installer hooks. The public Python surface is `hookcheck.api`."""
