"""What `python -m <package>` prints."""

from __future__ import annotations

from importlib import import_module

from ..errors import CudaError, UnavailableError

_VERSION_ATTRIBUTES = ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR")


def report(package: str, modules: tuple[str, ...], heading: str) -> None:
    print(f"{package}: {heading}")
    for module in modules:
        library = import_module(f"{package}.{module}").__table__.library
        try:
            library.load()
        except UnavailableError as error:
            print(f"{module}: {error}")
            continue
        print(f"{module}: {library.path}" + (f", version {version}" if (version := library.version()) else ""))
        if module == "driver":
            try:
                _devices(package)
            except (CudaError, UnavailableError, AttributeError, ImportError) as error:
                print(f"  devices cannot be listed: {error}")


def _devices(package: str) -> None:
    cu = import_module(f"{package}.checked.driver")
    cu.cuInit(0)
    for ordinal in range(cu.cuDeviceGetCount()):
        device = cu.cuDeviceGet(ordinal)
        major, minor = (cu.cuDeviceGetAttribute(cu.CUdevice_attribute[name], device) for name in _VERSION_ATTRIBUTES)
        memory = cu.cuDeviceTotalMem(device) >> 20
        print(f"  device {ordinal}: {cu.cuDeviceGetName(device)}, sm_{major}{minor}, {memory} MiB")
