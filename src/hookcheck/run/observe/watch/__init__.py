"""Watches a node from inside, and turns what happens there into effects for the rules to judge."""

from hookcheck.run.observe.watch.watcher import Watcher

__all__ = ["Watcher"]
