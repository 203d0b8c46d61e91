"""Help for the tests of a plugin."""

from hookcheck.testing.examples import assert_fixes, findings_in, fixes_in
from hookcheck.testing.fake import FakeDriver, FakeNode
from hookcheck.testing.gate import verdicts_of

__all__ = ["FakeDriver", "FakeNode", "assert_fixes", "findings_in", "fixes_in", "verdicts_of"]
