"""The command line: options, one run, and writing to disk."""
