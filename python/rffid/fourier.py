"""FFTs that are planned once and run many times."""

import numpy as np
import pyfftw

from rffid.arrays import Samples


class Transform:
    """An unnormalised FFT along the last axis: fill `input`, then call."""

    def __init__(self, *shape: int, inverse: bool = False) -> None:
        self.input: Samples = pyfftw.zeros_aligned(shape, np.complex64)
        self._output: Samples = pyfftw.zeros_aligned(shape, np.complex64)
        direction = "FFTW_BACKWARD" if inverse else "FFTW_FORWARD"
        # A measured plan would differ between runs, and so would its rounding.
        flags = ["FFTW_ESTIMATE"]
        self._plan = pyfftw.FFTW(self.input, self._output, direction=direction, flags=flags)

    def __call__(self) -> Samples:
        """The result, which is valid until the next call."""
        self._plan.execute()
        return self._output
