"""The C compiler of the tests under Wine, which cannot wait for a Linux program. It asks emulators.py to run MinGW."""

import sys
from xmlrpc.client import ServerProxy

port, *arguments = sys.argv[1:]
status, errors = ServerProxy(f"http://127.0.0.1:{port}").compile(arguments, sys.stdin.read())
sys.stderr.write(errors)
sys.exit(status)
