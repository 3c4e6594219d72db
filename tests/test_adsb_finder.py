from dataclasses import replace

import numpy as np
import pytest

from rffid.adsb.finder import FrameFinder, Trusted
from rffid.adsb.mode_s import chips_of, remainder, with_parity
from rffid.errors import InputError
from rffid.sim.draws import white_noise
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene
from rffid.sim.transponder import Transponder, pulses_of
from support import frames_in, read_all, through, transmit

KNOWN = bytes.fromhex("8D4840D6202CC371C32CE0576098")


def found(frames):
    return [(frame.fields["sample"], frame.fields["message"]) for frame in frames]


def messages(frames):
    return [frame.fields["message"] for frame in frames]


def squitters(frames):
    return [message for message in messages(frames) if message[0] >> 3 == 17]


def traffic(rng, count):
    return [(Transponder.draw(rng), Flight.draw(rng).message(n, 0)) for n in range(count)]


def test_crc_agrees_with_a_published_frame():
    assert remainder(KNOWN) == 0
    assert with_parity(KNOWN[:11]) == KNOWN


@pytest.mark.parametrize("rate", [2e6, 2.048e6, 2.4e6, 3.2e6, 4e6, 7.68e6, 20e6, 61.44e6])
def test_frames_are_found_and_timed_at_any_rate(rate):
    rng = np.random.default_rng(1)
    sent = traffic(rng, 60)
    frames = frames_in(transmit(sent, Receiver(rate), rng), rate)
    assert messages(frames) == [message for _, message in sent]
    starts = np.array([frame.fields["sample"] for frame in frames]) / rate
    assert starts == pytest.approx((np.arange(60) + 0.2) * 211.3e-6, abs=0.75 / rate + 1e-7)


def test_level_and_carrier_offset_are_measured():
    rng = np.random.default_rng(2)
    steady = replace(Transponder.draw(rng), coherent=True, wander=0, settle=0, twist=0)
    offsets = [-700e3, -67e3, 0, 12.5e3, 430e3]
    sent = [(replace(steady, offset_hz=offset), KNOWN) for offset in offsets]
    frames = frames_in(transmit(sent, Receiver(8e6), rng, snr_db=20), 8e6)
    assert [frame.fields["cfo_hz"] for frame in frames] == pytest.approx(offsets, abs=1500)
    assert [frame.fields["snr_db"] for frame in frames] == pytest.approx([20] * 5, abs=1)


def test_an_offset_tuned_stream_is_centred():
    rng = np.random.default_rng(3)
    unit = replace(Transponder.draw(rng), coherent=True, wander=0, offset_hz=-2.5e6)
    samples = transmit([(unit, KNOWN)] * 3, Receiver(10e6, dc=0.1), rng)
    frames = frames_in(samples, 10e6, freq=1092.5e6)
    assert messages(frames) == [KNOWN] * 3
    assert abs(frames[0].fields["cfo_hz"]) < 10e3


@pytest.mark.parametrize(("rate", "freq"), [(1e6, None), (100e6, None), (8e6, 2437e6)])
def test_a_stream_without_adsb_is_refused(rate, freq):
    with pytest.raises(InputError):
        FrameFinder(rate, freq)


def test_df18_passes_and_other_formats_and_bad_parity_do_not():
    rng = np.random.default_rng(4)
    df18, df19 = (with_parity(bytes([first]) + KNOWN[1:11]) for first in (0x90, 0x98))
    damaged = KNOWN[:7] + b"\x00\xff" + KNOWN[9:]
    sent = [(Transponder.draw(rng), message) for message in (df18, df19, damaged, KNOWN)]
    assert messages(frames_in(transmit(sent, Receiver(4e6), rng), 4e6)) == [df18, KNOWN]


@pytest.fixture(scope="module")
def marginal():
    """Weak enough that some frames are repaired and some are lost."""
    rng = np.random.default_rng(5)
    flight = Flight.draw(rng)
    sent = [(Transponder.draw(rng), flight.message(n, n)) for n in range(300)]
    samples = transmit(sent, Receiver(2.4e6), rng, snr_db=8)
    frames = frames_in(samples, 2.4e6)
    assert 100 < len(frames) < 300
    assert any(frame.fields["repaired_bits"] for frame in frames)
    assert set(messages(frames)) <= {message for _, message in sent}
    return samples, frames


@pytest.mark.parametrize("chunk", [7, 289, 8191, 19_200])
def test_chunking_changes_nothing(marginal, chunk):
    samples, frames = marginal
    again = frames_in(samples, 2.4e6, chunk)
    assert [frame.fields for frame in again] == [frame.fields for frame in frames]


@pytest.mark.parametrize(("scale", "dc"), [(1e-4, 0), (1e4, 0), (1, 0.3 - 0.2j), (37, 9j)])
def test_scale_and_dc_change_nothing(marginal, scale, dc):
    samples, frames = marginal
    changed = (samples * scale + dc).astype(np.complex64)
    assert found(frames_in(changed, 2.4e6)) == found(frames)


@pytest.mark.parametrize("per_chip", [1, 2, 5])
@pytest.mark.parametrize("gap", [None, 0, 1, 5000])
def test_frames_at_the_very_start_and_end(per_chip, gap):
    frame = np.repeat(chips_of(KNOWN), per_chip).astype(np.complex64)
    samples = frame if gap is None else np.r_[frame, np.zeros(gap, np.complex64), frame]
    starts = [0] if gap is None else [0, len(frame) + gap]
    assert found(frames_in(samples, per_chip * 2e6)) == [(at, KNOWN) for at in starts]


def test_a_frame_on_the_seam_between_windows_comes_once():
    for start in range(15_990, 16_010):
        samples = white_noise(np.random.default_rng(start), 17_000) / 30
        samples[start : start + 240] += chips_of(KNOWN)
        assert found(frames_in(samples, 2e6)) == [(start, KNOWN)]


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
def test_a_damaged_sample_costs_no_other_frame(poison):
    rng = np.random.default_rng(6)
    sent = traffic(rng, 20)
    samples = transmit(sent, Receiver(8e6), rng)
    first = frames_in(samples, 8e6)[0].fields["sample"]
    samples[[0, first - 20, first + 400, first + 1300, -1]] = poison
    frames = frames_in(samples, 8e6)
    assert messages(frames)[-19:] == [message for _, message in sent[1:]]
    assert all(np.isfinite(frame.fields["snr_db"]) for frame in frames)


@pytest.mark.parametrize("rate", [2.4e6, 4e6, 8e6])
def test_replies_to_radars_pass_for_addresses_that_were_heard_clean(rate):
    rng, address = np.random.default_rng(9), int.from_bytes(KNOWN[1:4])

    def replies(sender):
        lengths = {0: 4, 4: 4, 5: 4, 16: 11, 20: 11, 21: 11}
        hidden = [
            with_parity(bytes([df << 3]) + rng.bytes(count - 1), sender)
            for df, count in lengths.items()
        ]
        return [*hidden, with_parity(b"\x5d" + sender.to_bytes(3), overlay=22)]

    unheard, known, announced = replies(address), replies(address), replies(0x3C6444)
    squitter = with_parity(b"\x5d\x3c\x64\x44")
    sent = [*unheard, KNOWN, *known, *replies(0x3C6444), squitter, *announced]
    frames = frames_in(
        transmit([(Transponder.draw(rng), each) for each in sent], Receiver(rate), rng), rate
    )
    assert messages(frames) == [KNOWN, *known, squitter, *announced]
    assert [frame.fields["address"] for frame in frames] == [address] * 8 + [0x3C6444] * 8


@pytest.mark.parametrize(("rate", "of_forty"), [(2.4e6, 20), (8e6, 30)])
def test_a_frame_under_a_stronger_one_is_recovered(rate, of_forty):
    rng, receiver, emissions, sent = np.random.default_rng(10), Receiver(rate), [], []
    for slot in range(40):
        (over, loud), (under, weak) = traffic(rng, 2)
        at_s, lag_s = (slot + 0.4) * 500e-6, rng.choice([-1, 1]) * rng.uniform(15e-6, 100e-6)
        over = replace(over, coherent=True, wander=0)
        emissions += [over.send(pulses_of(chips_of(loud)), at_s, 30, receiver, rng)]
        emissions += [under.send(pulses_of(chips_of(weak)), at_s + lag_s, 20, receiver, rng)]
        sent += [loud, weak]
    frames = frames_in(Scene(receiver, 1090e6, round(0.021 * rate), emissions, rng).samples(), rate)
    assert set(messages(frames)) <= set(sent)
    assert len(set(messages(frames))) == len(frames) >= 40 + of_forty


def test_trust_outlives_a_gap_in_the_stream():
    rng, trusted = np.random.default_rng(11), Trusted()
    reply = with_parity(b"\x20\x00\x01\x02", int.from_bytes(KNOWN[1:4]))
    for message in (KNOWN, reply):
        samples = transmit([(Transponder.draw(rng), message)], Receiver(4e6), rng)
        assert messages(through(FrameFinder(4e6, None, trusted), samples)) == [message]


def test_a_minute_of_noise_gives_nothing():
    rng, finder = np.random.default_rng(7), FrameFinder(2.4e6)
    for _ in range(60):
        assert finder.push(white_noise(rng, 2_400_000)) == []
    assert finder.noise_power == pytest.approx(1, rel=0.1)


def test_clipping_is_told_from_coarse_quantisation():
    rng = np.random.default_rng(8)
    sent = traffic(rng, 10)
    for noise_dbfs, clipped in ((-18, True), (-46, False)):
        samples = transmit(sent, Receiver(2.4e6, noise_dbfs=noise_dbfs, bits=8), rng)
        shares = [frame.fields["clipped"] for frame in frames_in(samples * 50, 2.4e6)]
        assert {share > 0.02 for share in shares} == {clipped}


def test_two_real_aircraft(two_aircraft):
    frames = frames_in(two_aircraft, 2e6)
    assert len(squitters(frames)) >= 800
    assert {frame.fields["address"] for frame in frames} <= {0x7C4EE8, 0x7C6A57, 0x7C6A53}
    assert np.diff([frame.fields["sample"] for frame in frames]).min() > 100
    for scale, dc in ((1e-4, 0), (1e4, 0), (1, 0.1j)):
        changed = (two_aircraft * scale + dc).astype(np.complex64)
        assert found(frames_in(changed, 2e6, chunk=4099)) == found(frames)


@pytest.mark.parametrize(
    ("name", "rate", "readsb"),
    [("busy-1.cu8", 2.4e6, 4), ("busy-2.cu8", 2.4e6, 3), ("adsb_offair_2m.sigmf-meta", 2e6, 2)],
)
def test_at_least_what_readsb_finds(recordings, name, rate, readsb):
    samples = read_all(recordings / "adsb" / name, rate=rate)
    assert len(squitters(frames_in(samples, rate))) >= readsb


def test_weak_real_frames(two_aircraft):
    sent = set(messages(frames_in(two_aircraft, 2e6)))
    for seed in range(3):
        noise = 0.177 * white_noise(np.random.default_rng(100 + seed), len(two_aircraft))
        frames = frames_in(two_aircraft + noise, 2e6)
        assert len(squitters(frames)) >= 360
        assert set(messages(frames)) <= sent
