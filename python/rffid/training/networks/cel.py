"""The CEL paper's network, as its section 2.4 counts it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool1d, relu

from rffid.training.networks.classifier import Batch, Classifier

_WIDTH = 64


class Cel(Classifier):
    def __init__(self, classes: int, examples: Batch) -> None:
        super().__init__()
        length = examples[0][0].shape[1]
        self.convolution = nn.Conv1d(1, _WIDTH, 5, padding=2)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True)
        self.dense = nn.Linear((length - 1) + (length - 2), _WIDTH)
        self.leave = nn.Linear(2 * _WIDTH, classes)

    def forward(self, iq: Tensor) -> tuple[Tensor]:
        first = iq[:, 1:] - iq[:, :-1]
        second = first[:, 1:] - first[:, :-1]
        manual = relu(self.dense(torch.cat([first, second], 1)))
        pooled = relu(max_pool1d(self.convolution(iq[:, None]), 2))
        automatic = self.lstm(pooled.transpose(1, 2))[0].amax(1)
        return (self.leave(torch.cat([manual, automatic], 1)),)
