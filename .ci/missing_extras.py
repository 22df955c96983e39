"""Check, where no extra is installed, that the core works and the rest says why not."""

import sys
from importlib.resources import files

import numpy as np

from skweak_pairs import BradleyTerryClassifier, Pairs, SupervisedClassifier
from skweak_pairs.encoders import TextEncoder
from skweak_pairs.inspection import ConfidenceFitDisplay
from skweak_pairs.report import evaluate

pairs = np.random.default_rng(0).normal(size=(100, 2, 1))
report = evaluate(BradleyTerryClassifier(), pairs, np.sign(np.diff(pairs[..., 0])))
if report.agreement.low < 0.9 or "</html>" not in report.html:
    sys.exit(f"The report is wrong: {report}")

X, y = [[0.0], [1.0]], [0, 1]
FEATURES = {
    "torch": lambda: SupervisedClassifier(backbone="mlp").fit(X, y),
    "trees": lambda: SupervisedClassifier(backbone="trees").fit(X, y),
    "plot": lambda: ConfidenceFitDisplay(given=y, implied=y).plot(),
    "sheets": lambda: Pairs(X, [y]).to_frame(),
    "encoders": lambda: TextEncoder().fit(),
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
