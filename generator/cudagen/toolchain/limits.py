"""Bounds on input, far above the largest real header. docs/headers.md states them."""

HEADER_BYTES = 64 << 20
PREPROCESSED_BYTES = 16 << 20
TOKENS = 1_500_000
COMPILER_MEMORY_BYTES = 400 << 20  # for each; two run at a time
COMPILER_SECONDS = 8
NESTING_DEPTH = 64
MEMBERS = 250_000
