"""Bounds on what one input may cost. Each is far above what real repositories hold."""

FILE_BYTES = 4 * 2**20
NESTING = 100
ALIAS_EXPANSION = 1_000_000
INCLUDE_DEPTH = 30
CALL_DEPTH = 16
VARIABLE_DEPTH = 40
COMBINATIONS = 32
POSSIBLE_VALUES = 128
LOOP_ITEMS = 256
FINGERPRINT_PARTS = 2_000
TEXT_LENGTH = 2**20
TEMPLATE_STEPS = 100_000
ANALYSIS_STEPS = 100_000


class LimitError(Exception):
    """Input is past a limit. The message completes "was not analysed: ..." and names the limit."""
