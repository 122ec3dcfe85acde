"""Just enough Vulkan and OpenGL to make objects for CUDA to share. The numbers are from Khronos's registries."""

import ctypes
import struct
from ctypes import addressof, byref, c_int, c_uint, c_uint64, c_void_p

import pytest

NVIDIA = 0x10DE
GL_ARRAY_BUFFER, GL_STATIC_DRAW, GL_TEXTURE_2D, GL_R8UI = 0x8892, 0x88E4, 0x0DE1, 0x8232


def _load(name):
    try:
        return ctypes.CDLL(name)
    except OSError:
        pytest.skip(f"{name} is not installed")


class Vulkan:
    def __init__(self):
        self._library, self._records = _load("libvulkan.so.1"), []
        instance, count, devices, self._device = c_void_p(), c_uint(8), (c_void_p * 8)(), c_void_p()
        application = self._record("IPPIPII", 0, 0, 0, 0, 0, 0, 1 << 22 | 2 << 12)  # Vulkan 1.2
        if not self._library.vkCreateInstance(
            self._record("IPIPIPIP", 1, 0, 0, application, 0, 0, 0, 0), None, byref(instance)
        ):
            self._library.vkEnumeratePhysicalDevices(instance, byref(count), devices)
        found = [device for device in map(c_void_p, devices) if device and self._vendor(device) == NVIDIA]
        if not found:
            pytest.skip("Vulkan finds no NVIDIA device")
        queue = self._record("IPIIIP", 2, 0, 0, 0, 1, self._record("f", 1.0))
        timelines = self._record("IPI", 1000207000, 0, 1)
        extensions = self._record("P", self._record("32s", b"VK_KHR_external_semaphore_fd"))
        wanted = self._record("IPIIPIPIPP", 3, timelines, 0, 1, queue, 0, 0, 1, extensions, 0)
        assert self._library.vkCreateDevice(found[0], wanted, None, byref(self._device)) == 0

    def _record(self, layout, *values):
        values = [value.value if isinstance(value, c_void_p) else value for value in values]
        self._records.append(ctypes.create_string_buffer(struct.pack(layout, *values), 128))
        return c_void_p(addressof(self._records[-1]))

    def _vendor(self, device):
        self._library.vkGetPhysicalDeviceProperties(device, properties := (c_uint * 512)())
        return properties[2]

    def timeline(self):
        """A new timeline semaphore's file descriptor, and a function that reads its value."""
        semaphore, descriptor, library = c_void_p(), c_int(), self._library
        exported = self._record("IPI", 1000077000, self._record("IPIQ", 1000207002, 0, 1, 0), 1)
        assert library.vkCreateSemaphore(self._device, self._record("IPI", 9, exported, 0), None, byref(semaphore)) == 0
        library.vkGetDeviceProcAddr.restype = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
        export = library.vkGetDeviceProcAddr(self._device, b"vkGetSemaphoreFdKHR")
        assert export(self._device, self._record("IPPI", 1000079001, 0, semaphore, 1), byref(descriptor)) == 0

        def value():
            assert library.vkGetSemaphoreCounterValue(self._device, semaphore, byref(reached := c_uint64())) == 0
            return reached.value

        return descriptor.value, value


class OpenGl:
    """A context without a window, current on this thread."""

    def __init__(self):
        self._egl, self._driver = _load("libEGL.so.1"), ctypes.CDLL("libcuda.so.1")
        self._egl.eglGetProcAddress.restype = c_void_p
        device, count = c_void_p(), c_int()
        if self._egl.eglGetProcAddress(b"eglQueryDevicesEXT"):
            self._call("eglQueryDevicesEXT", 1, byref(device), byref(count))
        if not count:
            pytest.skip("EGL finds no device")
        display = self._call("eglGetPlatformDisplay", 0x313F, device, None)  # EGL_PLATFORM_DEVICE_EXT
        self._call("eglInitialize", display, None, None)
        self._call("eglBindAPI", 0x30A2)  # EGL_OPENGL_API
        self._call("eglMakeCurrent", display, None, None, self._call("eglCreateContext", display, None, None, None))

    def _call(self, name, *arguments):
        return c_void_p(ctypes.CFUNCTYPE(c_void_p)(self._egl.eglGetProcAddress(name.encode()))(*arguments))

    def buffer(self, data):
        """A registered resource."""
        self._call("glGenBuffers", 1, byref(name := c_uint()))
        self._call("glBindBuffer", GL_ARRAY_BUFFER, name)
        self._call("glBufferData", GL_ARRAY_BUFFER, c_uint64(len(data)), data, GL_STATIC_DRAW)
        assert self._driver.cuGraphicsGLRegisterBuffer(byref(resource := c_void_p()), name, 0) == 0
        return resource.value

    def texture(self, levels, width, height):
        """A registered resource."""
        self._call("glGenTextures", 1, byref(name := c_uint()))
        self._call("glBindTexture", GL_TEXTURE_2D, name)
        self._call("glTexStorage2D", GL_TEXTURE_2D, levels, GL_R8UI, width, height)
        assert self._driver.cuGraphicsGLRegisterImage(byref(resource := c_void_p()), name, GL_TEXTURE_2D, 0) == 0
        return resource.value
