"""
Images and a torch module of your own
=====================================

:class:`~skweak_pairs.backbones.TorchModule` trains any module that gives one score for
each item. It never has to know about pairs. This needs the ``torch`` extra.
"""

# %%
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

from skweak_pairs import ConfidenceMatchingClassifier, SupervisedClassifier
from skweak_pairs.backbones import MLP, TorchModule
from skweak_pairs.signals import ConfidenceDifference, sample_pairs

digits = load_digits()
images = digits.images.astype(np.uint8)[:, None]  # (n_items, 1, 8, 8)
X_train, X_test, y_train, y_test = train_test_split(
    images, digits.target % 2 == 0, random_state=0
)

# %%
# A network trained on the labels stands in for raters, who say which digit is more
# likely even.
teacher = SupervisedClassifier(backbone=MLP((100,), max_epochs=40))
raters = ConfidenceDifference(teacher, noise=0.1, random_state=0).fit(X_train, y_train)
pairs = sample_pairs(X_train, random_state=0)


# %%
# Pass the class and its arguments, so that each fit starts from new, seeded weights.
class SmallConvNet(nn.Sequential):
    def __init__(self, channels):
        super().__init__(
            nn.Conv2d(1, channels, 3, padding=1),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.Conv2d(channels, 2 * channels, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(2 * channels * 4 * 4, 1),
        )


backbone = TorchModule(
    SmallConvNet, {"channels": 16}, batch_size=32, max_epochs=60, normalize=True
)
model = ConfidenceMatchingClassifier(prior=0.5, backbone=backbone, random_state=0)
model.fit(pairs, raters.transform(pairs))
print(f"Test accuracy {model.score(X_test, y_test):.3f}")

# %%
# Training keeps the weights that did best on held-out pairs. The model has seen only
# comparisons, yet gives each single image a probability.
import matplotlib.pyplot as plt

fig = plt.figure(figsize=(9, 3.6), layout="constrained")
left, right = fig.subfigures(1, 2)
ax = left.subplots()
ax.plot(model.history_[:, "epoch"], model.history_[:, "valid_loss"])
ax.axvline(model.backbone_.best_epoch_, color="k", linestyle="--", label="Weights kept")
ax.set(xlabel="Epoch", ylabel="Share of variation unexplained", ylim=(0, None))
ax.legend()
left.suptitle("Held-out pairs")

shown = X_test[:15]
for ax, image, probability in zip(
    right.subplots(3, 5).flat, shown, model.predict_proba(shown)[:, 1], strict=True
):
    ax.imshow(image[0], cmap="gray_r")
    ax.set_title(f"{probability:.2f}", color="C0" if probability > 0.5 else "C3")
    ax.axis("off")
right.suptitle("Test images: probability of even")
plt.show()
