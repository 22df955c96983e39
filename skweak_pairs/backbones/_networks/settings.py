"""The parameters that all networks share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, Literal

from ..._utils import with_parameters


@with_parameters
class Settings:
    """What the training loop reads of a backbone.

    Parameters
    ----------
    max_epochs : int, default=200
        Most passes over the pairs.
    batch_size : int, default=256
        Pairs in a batch. Risks and their corrections are computed batch by batch. If
        each item is in many pairs, a batch is instead about this many items with all
        the pairs among them, unless `early_stopping` is off or there are `callbacks`.
    learning_rate, weight_decay : float, default=1e-3 and 1e-5
        Adam's step size, and its coupled L2 penalty, as in the papers.
    early_stopping : bool, default=True
        Hold out pairs that share no item with the rest, judge a running average of the
        weights on them after each epoch, and keep the best. If False, training is
        plain Adam on all the pairs for `max_epochs`.
    validation_fraction : float, default=0.1
        Share of the pairs to hold out (of the items, if most pairs are linked).
    patience : "auto" or int, default="auto"
        Epochs without a clear improvement before stopping. "auto" falls from 30, for up
        to 16 batches an epoch, to 5, for over 50. With batches of items it waits
        two thirds as many passes over them. An improvement is clear if it is 0.5% of
        the held-out loss; with "auto" and 10,000 training pairs, also 0.003 or more.
    refit : "auto" or bool, default="auto"
        After early stopping, train again on all the pairs for `best_epoch_` epochs.
        "auto" does so for confidence matching on fewer than 10,000 pairs, unless there
        are `callbacks`. The published risks overfit too abruptly to train unwatched.
    normalize : bool, default=True
        Standardise each feature of a vector, or each channel of an image.
    device : str or torch.device, default="auto"
        Where to train and predict. "auto" is CUDA if there is one. The fitted weights
        are kept on the CPU, which predicts when CUDA is absent.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        Of the training passes. "auto" is bfloat16 where the hardware has it natively.
        Weights, losses, predictions and modules with recurrent layers stay float32.
    compile : bool, default=False
        Use ``torch.compile``, with CUDA graphs on a GPU. Only a long fit repays that.
    callbacks : list of skorch callbacks, optional
        Such as an ``LRScheduler``. Each training uses its own shallow copies.
        :doc:`/networks` says what they see, and which are refused.
    """

    _: KW_ONLY
    max_epochs: int = 200
    batch_size: int = 256
    learning_rate: float = 1e-3
    weight_decay: float = 1e-5
    early_stopping: bool = True
    validation_fraction: float = 0.1
    patience: int | Literal["auto"] = "auto"
    refit: bool | Literal["auto"] = "auto"
    normalize: bool = True
    device: Any = "auto"
    precision: str = "auto"
    compile: bool = False
    callbacks: Sequence[Any] | None = None
