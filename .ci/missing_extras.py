"""Check, where no extra is installed, that each feature names the extra it needs."""

import sys
from importlib.resources import files

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.inspection import ConfidenceFitDisplay

X, y = [[0.0], [1.0]], [0, 1]
FEATURES = {
    "torch": lambda: SupervisedClassifier(backbone="mlp").fit(X, y),
    "trees": lambda: SupervisedClassifier(backbone="trees").fit(X, y),
    "plot": lambda: ConfidenceFitDisplay(given=y, implied=y).plot(),
    "sheets": lambda: Pairs(X, [y]).to_frame(),
}

for extra, use in FEATURES.items():
    try:
        use()
    except ImportError as error:
        if f"skweak_pairs[{extra}]" not in str(error):
            raise
    else:
        sys.exit(f"The {extra} extra is installed, though nothing asked for it.")
if not files("skweak_pairs").joinpath("py.typed").is_file():
    sys.exit("py.typed was not installed.")
print(f"Each missing extra is named: {', '.join(FEATURES)}.")
