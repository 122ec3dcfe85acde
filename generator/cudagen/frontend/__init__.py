"""From a header to a module of the IR. Only this package imports pycparser."""
