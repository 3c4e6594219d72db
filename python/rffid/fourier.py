"""FFTs that are planned once, and that a kernel can run without going back to Python."""

import ctypes
import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np
import pyfftw
from llvmlite import binding
from numba import types

from rffid.arrays import Samples, bare_kernel, kernel

# pyFFTW's own copy of FFTW. As a PyDLL it keeps the GIL, which makes its planner safe.
_FFTW = ctypes.PyDLL(pyfftw.pyfftw.__file__)
_FFTW.fftwf_plan_many_dft.restype = ctypes.c_ssize_t
_ESTIMATE = 1 << 6  # a measured plan would differ between runs, and so would its rounding

binding.add_symbol("rffid_fft", ctypes.cast(_FFTW.fftwf_execute_dft, ctypes.c_void_p).value)
_execute: Any = types.ExternalFunction(
    "rffid_fft", types.void(types.intp, types.uintp, types.uintp)
)


class Transform(NamedTuple):
    """An unnormalised FFT along the last axis: fill `input`, `execute` it, and read `output`."""

    plan: int
    input: Samples
    output: Samples

    @classmethod
    def of(cls, *shape: int, inverse: bool = False) -> Self:
        return cls(_plan(shape, inverse), _buffer(shape), _buffer(shape))


@bare_kernel
def execute(transform: Transform) -> None:
    _execute(transform.plan, transform.input.ctypes.data, transform.output.ctypes.data)


@kernel
def transformed(transform: Transform) -> Samples:
    """The result, which is valid until the next call."""
    execute(transform)
    return transform.output


def _buffer(shape: tuple[int, ...]) -> Samples:
    aligned: Samples = pyfftw.zeros_aligned(shape, np.complex64, n=64)
    return aligned


@functools.cache
def _plan(shape: tuple[int, ...], inverse: bool) -> int:
    """It serves any buffers of this shape, in any thread."""
    length, (given, taken) = shape[-1], (_buffer(shape), _buffer(shape))
    sizes = 1, ctypes.byref(ctypes.c_int(length)), math.prod(shape[:-1])
    layouts = [(ctypes.c_void_p(each.ctypes.data), None, 1, length) for each in (given, taken)]
    direction = 1 if inverse else -1
    return int(_FFTW.fftwf_plan_many_dft(*sizes, *layouts[0], *layouts[1], direction, _ESTIMATE))
