"""Functions that raise on failure, return their outputs and take Python objects."""
