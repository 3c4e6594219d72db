"""rffid doctor"""

import argparse
import os
import subprocess
import sys
from typing import NamedTuple

from rffid.errors import RunError


class Check(NamedTuple):
    name: str
    code: str  # prints what it found, or fails
    remedy: str
    is_needed: bool = True


_INSTALL = "apt install gnuradio, or conda install -c conda-forge"
CHECKS = (
    Check(
        "GNU Radio",
        "from gnuradio import gr; assert gr.version().startswith('3.10'), gr.version();"
        "print(gr.version())",
        f"{_INSTALL} gnuradio-core; then install gr-rffid for the Python that has it (./run does)",
    ),
    Check(
        "NumPy ABI",
        "import numpy, pmt; from gnuradio import blocks, gr;"
        "blocks.vector_source_c(numpy.ones(3, 'c8')); pmt.to_pmt(numpy.ones(3, 'c8'));"
        "print('NumPy', numpy.__version__, 'suits GNU Radio')",
        "install the version that GNU Radio was built for; on Debian 12: pip install 'numpy<2'",
    ),
    Check(
        "ONNX Runtime",
        "import onnxruntime; from rffid.model import SHIPPED, Model;"
        "[Model.for_receiver(each, None) for each in SHIPPED];"
        "print(onnxruntime.__version__, 'loads the shipped models')",
        "pip install --upgrade onnxruntime, and reinstall gr-rffid",
    ),
    Check(
        "Blocks",
        "from gnuradio import rffid; print(rffid.__path__[0])",
        "mend the above, or reinstall gr-rffid for this Python",
    ),
    Check(
        "Block path",
        "from pathlib import Path; from gnuradio import gr;"
        "from gnuradio.grc.core.Config import Config;"
        "paths = Config('', (), prefs=gr.prefs()).block_paths;"
        "found = [each for each in paths if any(Path(each).rglob('rffid_*.block.yml'))];"
        "assert found, 'Companion will not find our blocks by itself'; print(found[0])",
        "start it with rffid grc, or install with CMake",
        is_needed=False,
    ),
    # Importing a driver looks for no radio.
    *(
        Check(
            f"gr-{driver}",
            f"from gnuradio import {driver}; print('for {radios}')",
            f"{_INSTALL} gnuradio-{driver}",
            False,
        )
        for driver, radios in (
            ("uhd", "USRP"),
            ("iio", "PlutoSDR and Zedboard"),
            ("soapy", "RTL-SDR and HackRF, each with its SoapySDR module"),
        )
    ),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    print(f"Python {sys.version.split()[0]} at {sys.executable}")
    failed = [check.name for check in CHECKS if not _passes(check) and check.is_needed]
    if failed:
        raise RunError(f"mend these first: {', '.join(failed)}")


def _passes(check: Check) -> bool:
    # In a process of its own, because a mismatched library may crash it.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-c", check.code]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    # NumPy reports a mismatch on stderr, and the import may go on regardless.
    passed = done.returncode == 0 and "compiled using NumPy" not in done.stderr
    last_line = ["it crashed", *(done.stdout if passed else done.stderr).strip().splitlines()][-1]
    print(f"{'ok' if passed else 'FAIL' if check.is_needed else 'note':5}{check.name}: {last_line}")
    if not passed:
        print(f"     To mend: {check.remedy}")
    return passed
