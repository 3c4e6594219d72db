"""MPACT and CardRF: one burst a file, sampled at the antenna by an oscilloscope."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from scipy import fft, io, ndimage

from rffid.arrays import Floats, Samples
from rffid.burst import Burst
from rffid.drone.downmix import cut_out, resamplers_for
from rffid.drone.finder import burst_of
from rffid.errors import InputError

_CENTRE_HZ, _RATE = 2441.75e6, 100e6  # of the baseband that holds the whole band
_SMOOTHING_HZ = 100e3
_CARDRF_GROUPS = {"UAV", "UAV_CONTROLLER", "WIFI", "BLUETOOTH"}


def mpact(path: Path) -> Iterator[tuple[str, Burst]]:
    scope = io.loadmat(path, variable_names=["data"])["data"][0, 0]
    yield path.parent.name, burst_in(scope["Data"].ravel(), 1 / scope["XInc"].item())


def cardrf(path: Path) -> Iterator[tuple[str, Burst]]:
    with h5py.File(path, "r") as file:
        codes, interval_s = file["Channel_1/Data"][()], np.ravel(file["Channel_1/XInc"])[0]
    folders = path.parent.parts
    groups = [at for at, name in enumerate(folders[:-1]) if name.upper() in _CARDRF_GROUPS]
    group, device = folders[groups[-1] :][:2] if groups else ("", folders[-1])
    # A drone and its controller share a name; Wi-Fi and Bluetooth aren't drones at all.
    labels = {"UAV_CONTROLLER": f"{device}_controller", "WIFI": "wifi", "BLUETOOTH": "bluetooth"}
    yield labels.get(group.upper(), device), burst_in(codes.ravel(), 1 / interval_s)


def burst_in(codes: Floats, rate: float) -> Burst:
    """The burst that triggered the capture, which starts in silence and ends within it.

    Volts would give the scope's range away, and with it the label: the noise is the unit.
    """
    if not (rate > 2 * _CENTRE_HZ + _RATE and len(codes) > 20e-6 * rate):
        raise InputError(f"{len(codes)} samples at {rate / 1e9:g} GS/s can't hold a 2.4 GHz burst")
    stream, stream_rate = _baseband(codes, rate)
    quarter = len(stream) // 4
    before, during = (_density(part) for part in (stream[:quarter], stream[-quarter:]))
    noise, bin_hz = float(np.median(before)), stream_rate / quarter
    excess = ndimage.uniform_filter1d(during, max(round(_SMOOTHING_HZ / bin_hz), 1)) - noise
    if not excess.max() > 8 * noise:
        raise InputError("it holds no burst between 2,400 and 2,483.5 MHz")
    # Tones of one burst lie within a megahertz of each other, with dips between.
    strong = excess > max(excess.max() / 30, 3 * noise)
    parts, _ = ndimage.label(ndimage.maximum_filter1d(strong, round(1e6 / bin_hz)))
    band = np.flatnonzero(strong & (parts == parts[excess.argmax()]))
    low_hz, high_hz = (band[[0, -1]] + [-1, 1] - quarter // 2) * bin_hz
    power = float(excess[band[0] : band[-1] + 1].sum() / quarter)

    spectrum, frequencies = fft.fft(stream), fft.fftfreq(len(stream), 1 / stream_rate)
    spectrum[(frequencies < low_hz - 1e6) | (frequencies > high_hz + 1e6)] = 0
    levels = np.abs(fft.ifft(spectrum)) ** 2
    start = int(np.argmin(np.cumsum(levels - (levels[:quarter].mean() + power / 3))))
    scaled = stream * np.float32(1e-3 / np.sqrt(max(noise, 1e-8 * power)))
    gain = 1e-6 / max(noise, 1e-8 * power)
    cut = cut_out(resamplers_for(stream_rate), scaled, start, len(stream), low_hz, high_hz, 1e-6)
    return burst_of(cut, start, len(stream) - start, power * gain, 1e-6, stream_rate, _CENTRE_HZ)


def _baseband(codes: Floats, rate: float) -> tuple[Samples, float]:
    spectrum = fft.rfft(codes.astype(np.float32))
    centre, half = (round(hz / rate * len(codes)) for hz in (_CENTRE_HZ, _RATE / 2))
    band = fft.ifftshift(spectrum[centre - half : centre + half])
    return fft.ifft(band, norm="forward") / np.float32(len(codes)), 2 * half * rate / len(codes)


def _density(samples: Samples) -> Floats:
    """From the lowest frequency, scaled so that white noise reads its variance."""
    taper = np.hanning(len(samples))
    return np.asarray(np.abs(fft.fftshift(fft.fft(samples * taper))) ** 2 / np.sum(taper**2))
