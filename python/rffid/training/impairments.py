"""A stored burst as it might have been heard elsewhere, with its fields measured anew."""

import math

import numpy as np
from numpy.random import Generator
from scipy import fft

from rffid.adsb.carrier import measure_carrier
from rffid.adsb.mode_s import CHIP_RATE, chips_of
from rffid.arrays import Samples, phasors
from rffid.burst import Burst, Fields
from rffid.drone.downmix import passband_hz
from rffid.sim.channel import Channel
from rffid.sim.draws import log_uniform, random_phase, white_noise

_WEAKEST_DB = 0  # to which augmentation lowers a burst's SNR


def at_snr(burst: Burst, snr_db: float, rng: Generator) -> Burst:
    """With noise added until its SNR is down to `snr_db`, if it isn't already."""
    samples, fields = burst
    if snr_db >= fields["snr_db"]:
        return burst
    added = 10 ** (-snr_db / 10) - 10 ** (-fields["snr_db"] / 10)
    noise = white_noise(rng, len(samples))
    if "bandwidth_hz" in fields:
        # Its SNR counts its own band alone, and the finder's filter passed little more.
        added *= fields["rate"] / max(fields["bandwidth_hz"], 50e3)
        noise = _filtered(noise, passband_hz(fields["bandwidth_hz"]) / fields["rate"])
    noise *= np.float32(math.sqrt(added) * 10 ** (fields["level_db"] / 20))
    return _remeasured(samples + noise, fields | {"snr_db": snr_db})


def shifted(burst: Burst, offset_hz: float) -> Burst:
    samples, fields = burst
    turning = phasors(np.arange(len(samples)) * (2 * np.pi * offset_hz / fields["rate"]))
    return _remeasured(samples * turning, fields)


def augmented(burst: Burst, rng: Generator) -> Burst:
    """Another phase and carrier offset, often other timing, echoes and noise, seldom clipping."""
    samples, fields = burst
    rate, is_frame = fields["rate"], "message" in fields
    if rng.random() < 0.6:
        # Near one sample a chip a frame is aliased, and a delay would distort it.
        delay = rng.uniform(-0.5, 0.5) * (1 if rate > 3e6 or not is_frame else 0.1)
        frequencies = fft.fftfreq(fft.next_fast_len(len(samples)), 1 / rate)
        channel = Channel.draw(rng, -8, 2.5e-6 if is_frame else 250e-9)
        response = channel.response(frequencies) * phasors(
            frequencies * (-2 * np.pi * delay / rate)
        )
        samples = fft.ifft(fft.fft(samples, len(frequencies)) * response)[: len(samples)]
        fields = fields | ({"onset": fields["onset"] + delay} if is_frame else {})
    burst = Burst(samples * np.complex64(random_phase(rng)), fields)
    # Mostly drift and Doppler, and now and then another receiver's crystal.
    burst = shifted(burst, rng.normal(0, log_uniform(rng, 300, 10e3)))
    burst = at_snr(burst, rng.uniform(_WEAKEST_DB, 45), rng)
    return _clipped(burst, rng.uniform(0.6, 1.1)) if is_frame and rng.random() < 0.1 else burst


def _clipped(frame: Burst, rail: float) -> Burst:
    """By a converter whose full scale is `rail` times the pulses' level."""
    parts = frame.samples.view(np.float32)
    limit = np.float32(rail * 10 ** (frame.fields["level_db"] / 20))
    share = np.count_nonzero(abs(parts) > limit) / len(frame.samples)
    fields = frame.fields | {"clipped": max(share, frame.fields["clipped"])}
    return Burst(parts.clip(-limit, limit).view(np.complex64), fields)


def _filtered(noise: Samples, width: float) -> Samples:
    spectrum = fft.fft(noise, fft.next_fast_len(len(noise)))
    beyond = np.abs(fft.fftfreq(len(spectrum))) * 2 / min(width, 1)
    spectrum *= np.clip((1 - beyond) * 5, 0, 1).astype(np.float32)
    return np.asarray(fft.ifft(spectrum)[: len(noise)])


def _remeasured(samples: Samples, fields: Fields) -> Burst:
    """Or a model would be told a carrier that was measured before the damage."""
    if "message" in fields:
        timing = fields["onset"], fields["rate"] / CHIP_RATE
        offset, coherence, _ = measure_carrier(samples, *timing, chips_of(fields["message"]))
        fields = fields | {"cfo_hz": offset * CHIP_RATE, "coherence": coherence}
    return Burst(samples, fields)
