"""Array types, and the decorator that compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` to run without the GIL, and cache the result on disk.

    A kernel may call only kernels of its own file: numba notices no change in others.
    """
    # Not all of fast math, which would assume that no sample is NaN.
    relaxed = {"contract", "reassoc", "arcp", "nsz"}
    compiler = numba.njit(cache=True, nogil=True, fastmath=relaxed, error_model="numpy")
    return cast(Function, compiler(function))


def phasors(angles: Floats) -> Samples:
    """exp(1j * angles), several times faster than NumPy's complex exponential."""
    turns = angles / (2 * np.pi)
    reduced = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    result = np.empty(angles.shape, np.complex64)
    result.real, result.imag = np.cos(reduced), np.sin(reduced)
    return result
