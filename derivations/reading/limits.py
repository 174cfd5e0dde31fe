"""The limits past which input is refused. Each is far above what real notes need."""

FILE_BYTES = 20_000_000
FORMULA_TOKENS = 10_000
NESTING = 40
MACRO_TOKENS = 10_000
"""How many tokens macros may produce in one formula."""
INPUT_FILES = 1_000
READINGS = 24
"""How many other readings of one side are offered."""
