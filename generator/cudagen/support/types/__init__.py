"""C's types as ctypes classes, built from a module's table on first use."""
