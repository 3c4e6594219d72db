"""The networks that the two papers compare theirs with. Neither gives their sizes."""

import itertools

import numpy as np
import pywt
import torch
from torch import nn
from torch.nn.functional import conv1d, linear, normalize

from rffid.training.networks.classifier import Classifier


def rival(layers):
    """A network over one input, from a function that lists its layers."""

    class Rival(Classifier):
        def __init__(self, classes, examples):
            super().__init__()
            self.layers = nn.Sequential(*layers(classes))
            self.layers(examples[0][0][:2])  # gives the lazy layers their sizes

        def forward(self, iq):
            return (self.layers(iq),)

    return Rival


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def convolutions(widths, size, pool=2, axes="1d"):
    kinds = (getattr(nn, name + axes) for name in ("LazyConv", "BatchNorm", "MaxPool"))
    convolution, norm, pooling = kinds
    layers = []
    for width in widths:
        if width:
            layers += convolution(width, size, padding=size // 2), norm(width), nn.ReLU()
        else:
            layers.append(pooling(pool))
    return layers


def pooled(widths):
    return list(itertools.chain.from_iterable((width, 0) for width in widths))


def head(classes):
    return nn.Flatten(), nn.LazyLinear(128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, classes)


@rival
def iq_cnn(classes):
    return *convolutions(pooled((16, 32, 32, 64, 64, 64)), 7), *head(classes)


@rival
def vgg16(classes):
    """Its 13 convolutions in one dimension, at an eighth of their width."""
    widths = 8, 8, 0, 16, 16, 0, 32, 32, 32, 0, 64, 64, 64, 0, 64, 64, 64, 0
    return *convolutions(widths, 3), nn.Flatten(), nn.LazyLinear(256), nn.ReLU(), *head(classes)


def _stft(iq):
    window = torch.hann_window(128)
    spectra = torch.stft(
        torch.complex(iq[:, 0], iq[:, 1]), 128, 32, window=window, return_complex=True
    )
    return torch.fft.fftshift(spectra.abs(), 1).log1p()[:, None]


def _wavelet_packets(iq):
    """Five levels of db4: 32 bands for each of I and Q, and their magnitude."""
    filters = torch.tensor(np.array(pywt.Wavelet("db4").filter_bank[:2]), dtype=torch.float32)
    bands = iq
    for _ in range(5):
        bands = conv1d(bands.reshape(-1, 1, bands.shape[-1]), filters[:, None], None, 2, 3)
    return bands.reshape(len(iq), 2, 32, -1).norm(dim=1, keepdim=True)


def _on_image(transform):
    body = pooled((16, 32, 64))
    return rival(lambda n: (Function(transform), *convolutions(body, 3, axes="2d"), *head(n)))


stft_cnn, dwt_cnn = _on_image(_stft), _on_image(_wavelet_packets)


class Grow(nn.Sequential):
    def forward(self, features):
        return torch.cat([features, super().forward(features)], 1)


@rival
def densenet(classes):
    """Four blocks of four layers that each add 12 channels: 18 with stem and head."""
    layers = [nn.Conv1d(2, 24, 7, 2), nn.MaxPool1d(2)]
    for _ in range(4):
        layers += [Grow(*convolutions([12], 3)) for _ in range(4)]
        layers += convolutions([36, 0], 1)
    return *layers, nn.Flatten(), nn.LazyLinear(classes)


class ZeroBias(nn.Linear):
    """Liu and others' last layer: the cosine between features and each class."""

    def forward(self, features):
        return 10 * linear(normalize(features), normalize(self.weight))


@rival
def zero_bias_cnn(classes):
    body = convolutions(pooled((16, 32, 32, 64, 64, 64)), 7)
    return *body, nn.Flatten(), nn.LazyLinear(128), ZeroBias(128, classes, bias=False)


@rival
def lstm(classes):
    """A step for each microsecond."""
    steps = Function(lambda iq: iq.transpose(1, 2).reshape(len(iq), -1, 16))
    mean = Function(lambda outputs: outputs[0].mean(1))
    return steps, nn.LSTM(16, 128, batch_first=True), mean, nn.Linear(128, classes)
