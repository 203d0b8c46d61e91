"""Help for the tests of a plugin."""

from hookcheck.testing.examples import findings_in
from hookcheck.testing.fake import FakeDriver, FakeNode
from hookcheck.testing.gate import verdicts_of

__all__ = ["FakeDriver", "FakeNode", "findings_in", "verdicts_of"]
