"""What the page calls papers, data sets and settings."""

from .plan import Settings

_PAPERS = {"crcr": "CRCR", "sconf": "Sconf", "confdiff": "ConfDiff"}
_DATASETS = {
    "mnist": "MNIST",
    "kmnist": "Kuzushiji-MNIST",
    "fashion_mnist": "Fashion-MNIST",
    "emnist_digits": "EMNIST-Digits",
    "emnist_letters": "EMNIST-Letters",
    "emnist_balanced": "EMNIST-Balanced",
    "cifar10": "CIFAR-10",
    "svhn": "SVHN",
    "usps": "USPS",
    "gaussian_figure2": "Setup of Figure 2",
}
_SETTINGS = {
    "noise_ratio": "noisy share",
    "n_pairs": "pairs",
    "large_share": "share / min(P, 1 - P)",
}


def name_paper(name: str) -> str:
    """Name a paper by its method."""
    return _PAPERS[name]


def name_dataset(name: str) -> str:
    """Give a data set's usual name."""
    return _DATASETS.get(name, name.replace("gaussian_", "Setup ").title())


def name_setting(key: str) -> str:
    """Give a setting's name in words."""
    return _SETTINGS.get(key, key.replace("_", " "))


def describe(settings: Settings) -> str:
    """List settings in words."""
    return ", ".join(f"{name_setting(key)} {value}" for key, value in settings.items())
