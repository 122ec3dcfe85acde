"""Exact ctypes bindings, type stubs and reference pages from CUDA's headers."""

__version__ = "0.2.0"
