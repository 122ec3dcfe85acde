"""Where the memory of Python's objects lies."""
