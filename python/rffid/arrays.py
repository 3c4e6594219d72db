"""Array types, and the decorator that compiles a hot loop."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]

Flags = NDArray[np.bool_]
Records = NDArray[np.void]

# Kernels choose each scalar's width; to a type checker these are all plain numbers.
single = cast(Callable[[Any], float], np.float32)
double = cast(Callable[[Any], float], np.float64)
# A literal True or False would be a type of its own, and compile its callee once more.
flag = cast(Callable[[Any], bool], np.bool_)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` to run without the GIL, and cache the result on disk."""
    return _compiled(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, because handing it over takes longer than the work."""
    return _compiled(function, nogil=False)


def bare_kernel(function: Function) -> Function:
    """A kernel that counts no references to arrays, which in a short loop outweighs the work.

    It can't make an array, and mustn't call a kernel that returns one.
    """
    return _compiled(function, nogil=True, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    # numba's cache notices a change only in the function's own file, but goes by name.
    imported: list[Any] = list(function.__globals__.values())
    kernels = [each.py_func for each in imported if numba.extending.is_jitted(each)]
    sources = (
        each.__qualname__.encode() + _source(each.__code__.co_filename)
        for each in kernels
        if each.__module__ != function.__module__
    )
    function.__qualname__ += f"_{zlib.crc32(b''.join(sources)):x}"
    # Not all of fast math, which would assume that no sample is NaN.
    relaxed = {"contract", "reassoc", "arcp", "nsz"}
    compiler = numba.njit(cache=True, fastmath=relaxed, error_model="numpy", **options)
    return cast(Function, compiler(function))


@functools.cache
def _source(filename: str) -> bytes:
    return Path(filename).read_bytes()


def phasors(angles: Floats) -> Samples:
    """exp(1j * angles), several times faster than NumPy's complex exponential."""
    turns = angles / (2 * np.pi)
    reduced = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    result = np.empty(angles.shape, np.complex64)
    result.real, result.imag = np.cos(reduced), np.sin(reduced)
    return result
