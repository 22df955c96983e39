"""Images in any layout and type, on the networks made for them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from synthetic import (
    QUICK_NETWORK,
    difference,
    draw_images,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import Pairs
from skweak_pairs.backbones import MLP, Linear, ResNet, TorchModule
from skweak_pairs.backbones._images import channels_first
from skweak_pairs.backbones._shorthands import make_backbone

torch = need_torch()

pytestmark = pytest.mark.filterwarnings(
    "ignore::skweak_pairs.exceptions.WeakFitWarning"
)


def scores(backbone, X, labels):
    model = make_model(backbone=backbone, prior=0.5).fit(X, difference(labels))
    return model.decision_function(X[:, 0])


FORMS = {
    "channels last": lambda X: np.moveaxis(X, 2, -1),
    "float32 in [0, 1]": lambda X: X.astype(np.float32) / 255,
    "float64 in [-1, 1]": lambda X: X / 127.5 - 1,
    "float16": lambda X: X.astype(np.float16),
    "uint16": lambda X: X.astype(np.uint16) * 257,
    "tensor": torch.from_numpy,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_channels", [1, 3])
def test_layout_and_type_change_nothing(form, n_channels):
    X, labels = draw_images(60, (n_channels, 5, 6))
    expected = scores(small_backbone("mlp"), X, labels)
    assert np.mean((expected > 0) == labels[:, 0]) > 0.9
    found = scores(small_backbone("mlp"), FORMS[form](X), labels)
    assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize("backbone", ["linear", "mlp", "trees"])
def test_grey_images_in_a_list_need_no_channel_axis(backbone):
    X, labels = draw_images(100, (4, 4))
    images = list(X.reshape(-1, 4, 4))
    pairs = Pairs(images, np.arange(200).reshape(-1, 2))
    model = make_model(backbone=backbone, prior=0.5).fit(pairs, difference(labels))
    assert model.score(images, labels.ravel()) > 0.95
    with pytest.raises(ValueError, match=r"shape \(4, 4\)|expecting"):
        model.predict(images[0])
    with pytest.raises(ValueError, match="single items"):
        model.predict(X)


@pytest.mark.parametrize("depth", [18, 34])
def test_resnets_lower_their_loss(depth):
    X, labels = draw_images(12, (4, 4, 3))
    settings = {"max_epochs": 4, "early_stopping": False, "learning_rate": 1e-5}
    model = make_model("confdiff", ResNet(depth, **QUICK_NETWORK | settings), prior=0.5)
    losses = model.fit(X, difference(labels)).history_[:, "train_loss"]
    assert losses[-1] < 0.9 * losses[0]
    # The usual counts for 10 classes of small images, less 9 outputs.
    expected = {18: 11_173_962, 34: 21_282_122}[depth] - 9 * 513
    assert sum(weight.numel() for weight in model.module_.parameters()) == expected


@pytest.mark.parametrize(("shape", "pooled"), [((28, 28), False), ((96, 80, 3), True)])
def test_only_large_images_are_pooled_at_the_stem(shape, pooled):
    network = ResNet()._build(shape, 1).eval()
    assert any(isinstance(layer, torch.nn.MaxPool2d) for layer in network) == pooled
    assert network(torch.zeros(1, *channels_first(shape))).shape == (1, 1)


def test_resnet_refuses_vectors():
    with pytest.raises(ValueError, match="takes images.*'mlp'"):
        scores(ResNet(), *draw_images(10, (16,)))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((64,), Linear),
        ((8, 8), MLP),
        ((1, 8, 8), MLP),
        ((8, 8, 1), MLP),
        ((3, 8, 8), ResNet),
        ((8, 8, 3), ResNet),
    ],
)
def test_auto_chooses_by_the_shape_of_an_item(shape, expected):
    items = np.zeros((4, *shape))
    assert type(make_backbone("auto", items)) is expected
    assert type(make_backbone("auto", list(items))) is expected


def test_a_users_module_gets_images_as_they_are():
    seen = []

    def module():
        network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(90, 1))
        network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
        return network

    X, labels = draw_images(20, (5, 6, 3))
    scores(TorchModule(module, **QUICK_NETWORK), X, labels)
    assert torch.equal(seen[-1], torch.from_numpy(X[:, 0]).float())
