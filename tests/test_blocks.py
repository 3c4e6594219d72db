import itertools
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rffid

from rffid.adsb.mode_s import chips_of
from rffid.events import Publisher
from rffid.sim.draws import white_noise
from support import Collector, of_type

MESSAGE = bytes.fromhex("8D4840D6202CC371C32CE0576098")


def frames(count):
    """At 2 MS/s, with the last frame ending on the last sample."""
    samples = np.tile(np.r_[np.zeros(160), chips_of(MESSAGE)], count).astype(np.complex64)
    return samples + white_noise(np.random.default_rng(0), len(samples)) / 50


class Chain(gr.top_block):
    """The ADS-B receiver wired block by block, with stock blocks on every link."""

    def __init__(self, samples, model, outlet=None, live=False, tags=(), repeat=False):
        super().__init__()
        self.events = Collector() if outlet is None else outlet
        self.source = blocks.vector_source_c(samples, repeat, 1, tags)
        self.stages = [
            rffid.adsb_finder(2e6, live=live),
            rffid.wavelet_denoise.for_model(model),
            rffid.onnx_inference(model),
            rffid.adsb_verifier(model),
            rffid.event_publisher(Publisher([self.events])),
        ]
        self.stages[2].set_block_alias(f"renamed_in_companion_{self.stages[2].unique_id()}")
        self.taps = [blocks.message_debug() for _ in self.stages[1:]]
        self.connect(self.source, self.stages[0])
        for tap, (first, second) in zip(self.taps, itertools.pairwise(self.stages), strict=True):
            self.msg_connect(first, "out", second, "in")
            self.msg_connect(first, "out", tap, "store")


class Slow(Collector):
    def send(self, batch):
        time.sleep(0.0005 * len(batch))
        super().send(batch)


def test_the_end_of_a_file_is_never_lost(fingerprint):
    for _ in range(50):
        chain = Chain(frames(45), fingerprint)
        chain.run()
        assert [event["type"] for event in chain.events] == ["adsb.frame"] * 45 + ["status"]


def test_stock_blocks_see_one_standard_pdu_for_each_burst(fingerprint):
    chain = Chain(frames(3), fingerprint)
    chain.run()
    assert [tap.num_messages() for tap in chain.taps] == [3] * 4
    meta, samples = pmt.to_python(chain.taps[2].get_message(2))
    assert (meta["sample"], bytes(meta["message"]), len(meta["embedding"])) == (960, MESSAGE, 16)
    aligned = samples[round(meta["onset"]) :][:240]
    np.testing.assert_allclose(abs(aligned), chips_of(MESSAGE), atol=0.1)


def test_a_replay_waits_for_a_slow_chain(fingerprint):
    chain = Chain(frames(6000), fingerprint, Slow())
    chain.start()
    finder, lead = chain.stages[0], 0
    while not (chain.events and chain.events[-1].get("final")):
        lead = max(lead, finder.timeline.samples // 400 - len(chain.events))
        time.sleep(0.005)
    chain.wait()
    assert len(of_type(chain.events, "adsb.frame")) == 6000
    assert lead < 3000


def test_a_live_chain_drops_whole_bursts_and_counts_them(fingerprint):
    chain = Chain(frames(8000), fingerprint, Slow(), live=True)
    chain.run()
    dropped = chain.events[-1]["dropped"]
    assert dropped > 0
    assert len(of_type(chain.events, "adsb.frame")) + dropped == 8000


def test_a_live_chain_recovers_as_soon_as_a_tenfold_overload_ends(tmp_path):
    """`Slow` takes 2,000 frames a second, and a second of signal is played in a quarter."""
    calm = np.tile(np.r_[frames(1), white_noise(np.random.default_rng(1), 19_600) / 50], 400)
    samples = np.r_[frames(5000), calm]
    finder, events = rffid.adsb_finder(2e6, live=True), Slow()
    stages = finder, rffid.adsb_verifier(), rffid.event_publisher(Publisher([events]))
    samples.tofile(tmp_path / "x.cf32")
    source = rffid.recording_source(rffid.open_recording(tmp_path / "x.cf32", 2e6), pace=4)
    flowgraph = gr.top_block()
    flowgraph.connect(source, finder)
    for first, second in itertools.pairwise(stages):
        flowgraph.msg_connect(first, "out", second, "in")
    flowgraph.run()
    found = [each["sample"] for each in of_type(events, "adsb.frame")]
    assert 2000 < events[-1]["dropped"] == 5400 - len(found)
    assert sum(sample > 3e6 for sample in found) == 350


def test_stopping_the_flowgraph_delivers_what_was_found(fingerprint):
    chain = Chain(frames(100), fingerprint, Slow(), repeat=True)
    chain.start()
    while len(chain.events) < 200:
        time.sleep(0.01)
    chain.stop()
    chain.wait()
    last = chain.events[-1]
    assert last["final"]
    found = of_type(chain.events, "adsb.frame")
    assert {each["hex"] for each in found} == {MESSAGE.hex().upper()}
    # One that the stop has cut by a few bits may come too, repaired.
    whole = [each["sample"] for each in found if each["sample"] + 240 <= last["samples"]]
    assert whole == list(range(160, last["samples"] - 239, 400))


def test_bad_messages_are_counted_and_logged_and_the_chain_goes_on(fingerprint, capfd):
    chain = Chain(frames(20), fingerprint)
    empty = pmt.cons(pmt.make_dict(), pmt.init_c32vector(1, [0j]))
    for stage in chain.stages[2:]:
        for bad in (
            pmt.intern("nonsense"),
            empty,
            pmt.cons(pmt.make_dict(), pmt.init_u8vector(2, [123, 125])),
        ):
            stage.to_basic_block()._post(pmt.intern("in"), bad)
    chain.run()
    assert len(of_type(chain.events, "adsb.frame")) == 20
    assert [status["errors"] for status in of_type(chain.events, "status")] == [9]
    assert "".join(capfd.readouterr()).count("skipped bad message") == 9


def test_pdus_that_wait_in_a_queue_come_before_the_end(fingerprint):
    chain = Chain(frames(1), fingerprint, Slow())
    note = pmt.cons(pmt.make_dict(), pmt.init_u8vector(15, list(b'{"type":"note"}')))
    for _ in range(500):
        chain.stages[-1].to_basic_block()._post(pmt.intern("in"), note)
    chain.run()
    assert len(of_type(chain.events, "note")) == 500
    assert chain.events[-1]["final"]


def test_time_follows_tags_and_no_frame_spans_a_gap(fingerprint):
    def clock(offset, seconds):
        value = pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(0.5))
        return gr.python_to_tag(
            {"offset": offset, "key": pmt.intern("rx_time"), "value": value, "srcid": pmt.PMT_F}
        )

    chain = Chain(frames(3), fingerprint, tags=[clock(0, 60), clock(660, 3600)])
    chain.run()
    assert [(each["sample"], each["time"]) for each in of_type(chain.events, "adsb.frame")] == [
        (160, "1970-01-01T00:01:00.500080Z"),
        (960, "1970-01-01T01:00:00.500150Z"),
    ]


def test_the_denoise_block_changes_the_samples_and_says_so():
    flowgraph, tap = gr.top_block(), blocks.message_debug()
    source, finder = blocks.vector_source_c(frames(1)), rffid.adsb_finder(2e6)
    denoise = rffid.wavelet_denoise(wavelet="haar", level=1, mode="soft")
    flowgraph.connect(source, finder)
    flowgraph.msg_connect(finder, "out", denoise, "in")
    flowgraph.msg_connect(denoise, "out", tap, "store")
    flowgraph.run()
    meta, samples = pmt.to_python(tap.get_message(0))
    assert (meta["denoised"], bytes(meta["message"])) == ("haar/1/soft/universal", MESSAGE)
    assert samples.imag[::2] == pytest.approx(samples.imag[1::2], abs=1e-6)
