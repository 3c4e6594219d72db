"""Sets up GNU Radio's own source blocks, around each driver's traps."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import pmt
from gnuradio import gr

from rffid.errors import InputError
from rffid.radios import Radio


class Settings(NamedTuple):
    address: str
    rate: float
    freq: float
    gain_db: float
    buffer: int | None = None  # samples in each stretch of a gapped capture


class Driver(NamedTuple):
    open: Callable[[Any, Settings], gr.basic_block]
    retune: Callable[[gr.basic_block, float], None]
    check: Callable[[Settings], None] = lambda settings: None


def open_radio(radio: Radio, settings: Settings) -> gr.basic_block:
    try:
        module = importlib.import_module(f"gnuradio.{radio.driver}")
    except ImportError as error:
        raise InputError(f"this GNU Radio has no gr-{radio.driver}; see rffid doctor") from error
    try:
        return DRIVERS[radio.driver].open(module, settings)
    except (RuntimeError, ValueError, LookupError) as error:
        raise InputError(f"can't open the {radio.title} at {settings.address}: {error}") from error


def _check_read_back(what: str, asked: float, given: float) -> None:
    if abs(given / asked - 1) > 1e-4:
        raise ValueError(f"it can't do a {what} of {asked / 1e6:g}M, and offers {given / 1e6:.9g}M")


def _open_uhd(uhd: Any, settings: Settings) -> gr.basic_block:
    source = uhd.usrp_source(settings.address, uhd.stream_args(cpu_format="fc32", channels=[0]))
    source.set_samp_rate(settings.rate)
    source.set_center_freq(settings.freq, 0)
    source.set_gain(settings.gain_db, 0)
    _check_read_back("rate", settings.rate, source.get_samp_rate())
    _check_read_back("frequency", settings.freq, source.get_center_freq(0))
    return source


def _open_soapy(soapy: Any, settings: Settings) -> gr.basic_block:
    source = soapy.source(settings.address, "fc32", 1, "", "", [""], [""])
    source.set_sample_rate(0, settings.rate)
    source.set_frequency(0, settings.freq)
    if source.has_gain_mode(0):
        source.set_gain_mode(0, False)
    source.set_gain(0, settings.gain_db)
    _check_read_back("rate", settings.rate, source.get_sample_rate(0))
    _check_read_back("frequency", settings.freq, source.get_frequency(0))
    return source


def _check_iio(settings: Settings) -> None:
    """gr-iio only logs a setting that the radio rejects, and runs on mistuned."""
    if not 70e6 <= settings.freq <= 6e9:
        raise InputError("an AD936x tunes from 70 MHz to 6 GHz")
    if not 521e3 <= settings.rate <= 61.44e6:
        raise InputError("an AD936x samples at 0.521 to 61.44 MS/s")


class _IioSource(gr.hier_block2):
    """The source, and the block that sets its analogue filter, which the source never does."""

    def __init__(self, iio: Any, settings: Settings) -> None:
        samples = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("iio_source", gr.io_signature(0, 0, 0), samples)
        self._filter = iio.attr_sink(settings.address, "ad9361-phy", "voltage0", iio.CHANNEL, False)
        bandwidth = str(round(min(settings.rate, 56e6)))
        self._filter._post(pmt.intern("attr"), pmt.to_pmt({"rf_bandwidth": bandwidth}))
        # A block runs only if it's connected to something. This one never sends.
        self._idle = iio.attr_updater("rf_bandwidth", bandwidth, 0)
        self.msg_connect(self._idle, "out", self._filter, "attr")

        self.radio = radio = iio.fmcomms2_source_fc32(
            settings.address, [True, True], settings.buffer or 32768
        )
        radio.set_len_tag_key("packet_len" if settings.buffer else "")
        radio.set_frequency(round(settings.freq))
        radio.set_samplerate(round(settings.rate))
        radio.set_gain_mode(0, "manual")
        radio.set_gain(0, settings.gain_db)
        radio.set_quadrature(True)
        radio.set_rfdc(True)
        radio.set_bbdc(True)
        radio.set_filter_params("Auto", "", 0, 0)
        self.connect(radio, self)


DRIVERS = {
    "uhd": Driver(_open_uhd, lambda source, freq: source.set_center_freq(freq, 0)),
    "soapy": Driver(_open_soapy, lambda source, freq: source.set_frequency(0, freq)),
    "iio": Driver(
        _IioSource, lambda source, freq: source.radio.set_frequency(round(freq)), _check_iio
    ),
}
