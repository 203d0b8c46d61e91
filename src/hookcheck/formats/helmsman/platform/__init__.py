"""Does Helmsman's work for one DSF: its hooks with kubectl, and its releases with helm."""

from hookcheck.formats.helmsman.platform.platform import Helmsman

__all__ = ["Helmsman"]
