"""The radios that the receivers run on, as data for the command and the flowgraphs."""

from typing import NamedTuple

from rffid.errors import InputError

CENTRES_HZ = {"adsb": 1090e6, "drone": 2437e6}


class Radio(NamedTuple):
    title: str
    driver: str  # the GNU Radio module
    address: str | None  # the default, which never searches a network; None if there is none
    example: str
    rates: dict[str, float]  # by receiver: defaults that the link sustains
    gains_db: dict[str, float]
    most_gain_db: float
    # Above this rate the link loses samples between buffers, and nothing says so.
    streams_up_to: float = float("inf")


_AD936X = {"adsb": 4e6, "drone": 4e6}, {"adsb": 55.0, "drone": 40.0}, 71.0, 5e6

RADIOS = {
    "usrp": Radio(
        "USRP", "uhd", "type=b200", "usrp:addr=192.168.10.2",
        {"adsb": 8e6, "drone": 20e6}, {"adsb": 45.0, "drone": 35.0}, 76.0,
    ),
    "pluto": Radio("PlutoSDR", "iio", "usb:", "pluto:ip:192.168.2.1", *_AD936X),
    "zedboard": Radio("Zedboard with FMCOMMS2/3/4", "iio", None, "zedboard:ip:HOST", *_AD936X),
    "soapy": Radio(
        "SoapySDR", "soapy", None, "soapy:driver=rtlsdr",
        {"adsb": 2.4e6, "drone": 10e6}, {"adsb": 40.0, "drone": 40.0}, 120.0,
    ),
}  # fmt: skip


def parse_radio(source: str) -> tuple[Radio, str] | None:
    """The radio and the address that SOURCE names, or None if it names a file."""
    name, _, address = source.partition(":")
    if (radio := RADIOS.get(name)) is None:
        return None
    address = address or radio.address or ""
    # libiio would take "ip:" alone as leave to search the network.
    if address in ("", "ip:"):
        raise InputError(f"say which {name} to use, such as {radio.example}")
    return radio, address
