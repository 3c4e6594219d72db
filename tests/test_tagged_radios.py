"""USRP and Soapy, with stand-ins: no real driver is asked to look for a radio."""

import argparse
import re
import sys
import time
import types

import pmt
import pytest
from gnuradio import blocks, gr

from rffid.errors import InputError
from rffid.events import Publisher
from rffid.radios import RADIOS, parse_radio
from rffid_cli.sources import open_source
from support import Collector, of_type


def tag(offset, key, value):
    return gr.python_to_tag(
        {"offset": offset, "key": pmt.intern(key), "value": value, "srcid": pmt.PMT_F}
    )


def uhd_tags(offset, seconds, fraction):
    return [
        tag(offset, "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))),
        tag(offset, "rx_rate", pmt.from_double(4e6)),
        tag(offset, "rx_freq", pmt.from_double(1090e6)),
    ]


class StandIn:
    """Plays samples, and notes each call so that it can be checked against the real class."""

    def __init__(self, samples, tags, rate):
        self.calls = []
        self._source, self._rate = blocks.vector_source_c(samples, False, 1, tags), rate

    def opened(self, *args):
        self.calls.append(("__init__", args))
        return self

    def to_basic_block(self):
        return self._source.to_basic_block()

    def __getattr__(self, name):
        if not name.startswith(("set_", "get_", "has_")):
            raise AttributeError(name)

        def call(*args):
            self.calls.append((name, args))
            return self._rate if "rate" in name else 1090e6

        return call


@pytest.fixture(params=["usrp", "soapy"])
def radio(request, monkeypatch):
    driver = RADIOS[request.param].driver
    real = pytest.importorskip(f"gnuradio.{driver}")
    class_name = {"uhd": "usrp_source", "soapy": "source"}[driver]

    def plug_in(samples=(), tags=(), rate=4e6):
        stand_in = StandIn(samples, tags, rate)
        module = types.SimpleNamespace(**vars(real) | {class_name: stand_in.opened})
        monkeypatch.setitem(sys.modules, f"gnuradio.{driver}", module)
        args = argparse.Namespace(
            source=f"{request.param}:addr=127.0.0.1", rate=4e6, freq=None, gain=30.0, seconds=None
        )
        return open_source(args, "adsb"), stand_in

    return types.SimpleNamespace(
        plug_in=plug_in, real=getattr(real, class_name), name=request.param
    )


def accepts(method, args):
    """Whether one of pybind11's signatures for `method` takes these Python types."""
    fits = {float: "float", int: "int", bool: "bool", str: "str", list: "list|sequence"}
    for signature in re.findall(r"\(self: [^,)]*(?:, (.*))?\) ->", method.__doc__):
        parameters = re.split(r", (?=\w+: )", signature) if signature else []
        needed = sum(" = " not in parameter for parameter in parameters)
        kinds = (fits.get(type(arg), "stream_args") for arg in args)
        pairs = zip(kinds, parameters, strict=False)
        if needed <= len(args) <= len(parameters) and all(
            re.search(kind, each.split(":")[1], re.I) for kind, each in pairs
        ):
            return True
    return False


def test_every_call_fits_the_real_api(radio):
    source, stand_in = radio.plug_in()
    source.retune(source.open(), 2440e6)
    assert len(stand_in.calls) >= 7
    assert stand_in.calls[0][1][0] == "addr=127.0.0.1"
    for name, args in stand_in.calls:
        # gr-uhd wraps its constructor in Python, so ask the class under the wrapper too.
        methods = [vars(each)[name] for each in radio.real.__mro__[:-2] if name in vars(each)]
        assert any(accepts(method, args) for method in methods), (name, args)


def test_a_rate_that_the_radio_coerces_is_refused(radio):
    with pytest.raises(InputError, match=r"offers 3\.846"):
        radio.plug_in(rate=100e6 / 26)[0].open()


def test_an_overflow_costs_only_the_frame_that_it_cuts(radio, live_sky, fingerprint):
    from gnuradio import rffid

    cut = live_sky.truth[0]["core:sample_start"] + 200
    tags = uhd_tags(0, 0, 0.0) + uhd_tags(cut, 100, cut / 4e6)
    source, _ = radio.plug_in(live_sky.heard[:400_000], tags)
    flowgraph, events = gr.top_block(), Collector()
    receiver = rffid.adsb_receiver(source.rate, fingerprint, source.freq, source.live)
    publisher = rffid.event_publisher(Publisher([events]))
    flowgraph.connect(source.open(), receiver)
    flowgraph.msg_connect(receiver, "out", publisher, "in")
    flowgraph.run()
    sent = [each["rffid:hex"] for each in live_sky.truth if each["core:sample_start"] < 399_000]
    assert [frame["hex"] for frame in of_type(events, "adsb.frame")] == sent[1:]
    assert events[-1]["overflows"] == 1
    assert receiver.finder.timeline.stretch.time == pytest.approx(time.time() + 100, abs=5)


@pytest.mark.parametrize("source", ["zedboard", "zedboard:ip:", "pluto:ip:", "soapy"])
def test_no_address_means_no_search(source):
    with pytest.raises(InputError, match="say which"):
        parse_radio(source)


def test_default_addresses_are_on_usb():
    assert [parse_radio(name)[1] for name in ("pluto", "usrp")] == ["usb:", "type=b200"]
