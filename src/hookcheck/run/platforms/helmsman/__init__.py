"""Does Helmsman's work for one DSF: its hooks with kubectl, and its releases with helm."""

from hookcheck.run.platforms.helmsman.platform import Helmsman

__all__ = ["Helmsman"]
