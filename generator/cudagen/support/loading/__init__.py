"""Finding and opening shared libraries."""
