"""Bounds on input, far above the largest real header. docs/headers.md states them."""

HEADER_BYTES = 64 << 20
PREPROCESSED_BYTES = 16 << 20
COMPILER_MEMORY_BYTES = 900 << 20
COMPILER_SECONDS = 8
NESTING_DEPTH = 64
