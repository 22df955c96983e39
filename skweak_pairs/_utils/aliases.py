"""Type aliases that several layers share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]
Seed = int | np.random.RandomState | np.random.Generator | None
