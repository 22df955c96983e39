"""The parameters that all networks share."""

from collections.abc import Sequence
from typing import Any, Literal

Patience = int | Literal["auto"]


class Settings:
    """What the training loop reads of a backbone. `MLP` documents each."""

    max_epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    early_stopping: bool
    validation_fraction: float
    patience: Patience
    refit: bool | Literal["auto"]
    normalize: bool
    device: Any
    precision: str
    compile: bool
    callbacks: Sequence[Any] | None
