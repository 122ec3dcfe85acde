"""Device arrays with not one byte to spare, so that compute-sanitizer sees any access past a stated extent."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest

TYPES = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128, "H": np.float16}
DATA_TYPES = {"S": "CUDA_R_32F", "D": "CUDA_R_64F", "C": "CUDA_C_32F", "Z": "CUDA_C_64F", "H": "CUDA_R_16F"}
REAL = {"S": "S", "D": "D", "C": "S", "Z": "D"}
_random = np.random.default_rng(14)


def random(letter, *shape):
    values = _random.uniform(-1, 1, shape) + (1j * _random.uniform(-1, 1, shape) if letter in "CZ" else 0)
    return values.astype(TYPES[letter])


def well_conditioned(letter, *shape):
    return random(letter, *shape) + (shape[-1] + 1) * np.eye(*shape[-2:], dtype=TYPES[letter])


def hermitian(letter, n):
    """Also positive definite."""
    half = well_conditioned(letter, n, n)
    return half + half.conj().T


def close(found, expected, tolerance=None):
    found = np.asarray(found.get() if isinstance(found, OnDevice) else found)
    tolerance = tolerance or (2e-2 if found.dtype == np.float16 else 2e-4)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


class OnDevice:
    """`values`, with `steps` items between neighbours along each axis. Unpacked, it gives itself and `after`."""

    runtime = None

    def __init__(self, values, steps=None, after=(), is_checked=True):
        values = np.asarray(values)
        steps = [stride // values.itemsize for stride in values.copy().strides] if steps is None else steps
        self.shape, self.steps, self.after, self.is_checked = values.shape, steps, after, is_checked
        last = sum((length - 1) * step for length, step in zip(values.shape, steps, strict=True))
        self.flat = np.zeros(last + 1 if values.size else 0, values.dtype)
        self._view()[...] = values
        self.address = self.runtime.cudaMalloc(self.flat.nbytes)
        weakref.finalize(self, self.runtime.cudaFree, self.address).atexit = False
        self.runtime.cudaMemcpy(self.address, self.flat, self.flat.nbytes, self.runtime.cudaMemcpyHostToDevice)
        self.runtime.cudaDeviceSynchronize()
        self.__cuda_array_interface__ = self._interface(len(self.flat))

    def _view(self):
        return np.lib.stride_tricks.as_strided(
            self.flat, self.shape, [step * self.flat.itemsize for step in self.steps]
        )

    def _interface(self, length):
        return {"version": 3, "shape": (length,), "typestr": self.flat.dtype.str, "data": (self.address, False)}

    def __iter__(self):
        return iter((self, *self.after))

    def get(self):
        self.runtime.cudaDeviceSynchronize()
        self.runtime.cudaMemcpy(self.flat, self.address, self.flat.nbytes, self.runtime.cudaMemcpyDeviceToHost)
        return self._view().copy()

    def shorter(self):
        return SimpleNamespace(__cuda_array_interface__=self._interface(len(self.flat) - 1), whole=self)


def vector(values, step=2):
    """With a first axis for a batch, if it has two."""
    if values.ndim == 1:
        return OnDevice(values, [step], [step])
    stride = step * values.shape[1] + 2
    return OnDevice(values, [stride, step], [step, stride])


def matrix(values, spare=2):
    """In column-major order. With a first axis for a batch, if it has three."""
    leading = values.shape[-2] + spare
    if values.ndim == 2:
        return OnDevice(values, [1, leading], [leading])
    stride = leading * values.shape[-1] + spare
    return OnDevice(values, [stride, 1, leading], [leading, stride])


def zeros(dtype, *shape):
    return OnDevice(np.zeros(shape, TYPES.get(dtype, dtype)))


def table(arrays):
    """Of their addresses. Unpacked, it gives what follows the first of them."""
    made = OnDevice(np.array([array.address for array in arrays], np.uint64), after=arrays[0].after)
    made.arrays = arrays
    return made


def with_tensors(function):
    """The function, with a tensor over the memory of each array. Those take another way through it."""
    torch = pytest.importorskip("torch")

    def as_tensor(given):
        interface = getattr(given, "__cuda_array_interface__", None)
        if not (interface and interface["shape"][0]):
            return given
        return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")

    return lambda *arguments: function(*map(as_tensor, arguments))


def exactly(function, *arguments):
    """Makes the call, once each array has been refused with one item less."""
    for position, given in enumerate(arguments):
        if isinstance(given, OnDevice) and given.is_checked and len(given.flat):
            with pytest.raises(ValueError, match="but the call needs"):
                function(*arguments[:position], given.shorter(), *arguments[position + 1 :])
    return function(*arguments)
