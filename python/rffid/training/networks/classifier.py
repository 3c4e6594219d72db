"""What the trainer needs of a network."""

from collections.abc import Iterable

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

LOST_TO_UNKNOWN = 0.005  # of the right answers on validation data, at each threshold

Batch = tuple[list[Tensor], Tensor]  # the front end's inputs in order, and the classes


class Classifier(nn.Module):
    """Built from the number of classes and a batch. Its forward pass returns `(logits,)`."""

    # Whether a last logit, after those of the classes, stands for none of them.
    rejects = False

    def loss(self, inputs: list[Tensor], classes: Tensor) -> Tensor:
        return cross_entropy(self(*inputs)[0], classes)

    def finish(self, validation: Iterable[Batch]) -> None:
        """Set what is chosen on validation data, once the weights are trained."""
