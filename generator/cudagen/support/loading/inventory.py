"""What `python -m <package>` prints."""

from __future__ import annotations

from ..errors import CudaError, UnavailableError
from ..known_libraries import LIBRARIES
from .loader import driver_library, library_of, release_in_use, why_chosen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_VERSION_ATTRIBUTES = ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR")


def report(heading: str, modules: tuple[str, ...], checked_driver: ModuleType | None = None) -> None:
    print(heading + (f" from CUDA {' and '.join(reversed(LIBRARIES))}" if any(LIBRARIES) else ""))
    try:
        release_in_use()
    except UnavailableError as error:
        raise SystemExit(str(error)) from None
    if why_chosen():
        print(why_chosen())
    for module in modules:
        library = library_of(module)
        try:
            library.load()
        except UnavailableError as error:
            print(f"{module}: {error}")
            continue
        print(f"{module}: {library.path}" + (f", version {version}" if (version := library.version()) else ""))
        if checked_driver and library is driver_library():
            try:
                _devices(checked_driver)
            except (CudaError, UnavailableError, AttributeError) as error:
                print(f"  devices cannot be listed: {error}")


def _devices(cu: ModuleType) -> None:
    cu.cuInit(0)
    for ordinal in range(cu.cuDeviceGetCount()):
        device = cu.cuDeviceGet(ordinal)
        major, minor = (cu.cuDeviceGetAttribute(cu.CUdevice_attribute[name], device) for name in _VERSION_ATTRIBUTES)
        memory = cu.cuDeviceTotalMem(device) >> 20
        print(f"  device {ordinal}: {cu.cuDeviceGetName(device)}, sm_{major}{minor}, {memory} MiB")
