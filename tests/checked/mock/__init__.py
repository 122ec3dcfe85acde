"""Mock libraries with every function of a generated package, and a successful call of each.

    os.environ.update(build(cuda_sys, folder, [include], logging=False))  # before the first call
    for name, given in arguments(cuda_sys, "driver").items():
        getattr(cuda_sys.checked.driver, name)(*given)

The C is compiled against the real headers, so the compiler decides every type.
"""

from .calls import Call, arguments, calls
from .library import Mock, build

__all__ = ["Call", "Mock", "arguments", "build", "calls"]
