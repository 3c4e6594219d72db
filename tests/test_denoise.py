import numpy as np
import pytest
import pywt

from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.sim.draws import white_noise

TONE = np.exp(2j * np.pi * np.arange(2001) / 200).astype(np.complex64)
NOISY = TONE + 0.2 * white_noise(np.random.default_rng(0), len(TONE))


@pytest.mark.parametrize("mode", ["hard", "soft"])
def test_noise_is_removed_from_a_slow_signal(mode):
    cleaned = Denoiser(mode=mode)(NOISY)
    assert cleaned.dtype == np.complex64
    assert np.std(cleaned - TONE) < 0.5 * np.std(NOISY - TONE)


def test_the_cel_rule_is_the_papers_equations():
    series = NOISY.view(np.float32)
    bands = pywt.wavedec(series, "sym4", level=2)
    sigma = np.median(np.abs(np.concatenate(bands)) / 0.6745)
    threshold = sigma * np.sqrt(2 * np.log10(len(series)))
    expected = pywt.waverec([band * (abs(band) > threshold) for band in bands], "sym4")
    cleaned = Denoiser("sym4", 2, "hard", "cel")(NOISY)
    np.testing.assert_allclose(cleaned.view(np.float32), expected, atol=1e-5)


@pytest.mark.parametrize("length", [0, 1, 9, 33])
def test_short_bursts_keep_their_length(length):
    assert len(Denoiser(level=9)(NOISY[:length])) == length


@pytest.mark.parametrize(
    "settings", [{"wavelet": "morl"}, {"level": 0}, {"mode": "firm"}, {"rule": "sure"}]
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InputError):
        Denoiser(**settings)
