"""What the generated modules are built from. Standard library only, Python 3.10 and later.

Importing `typing`, `re` or `threading` would cost more than all the rest, so nothing here does.
"""

import os

# Taken when the package is imported, to tell later whether this process is a fork.
FIRST_PROCESS = os.getpid()
TRACING = os.environ.get("CUDAGEN_TRACE", "") not in ("", "0")
