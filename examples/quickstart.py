"""Learn to tell even digits from odd ones, from comparisons alone."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skweak_pairs import ConfidenceMatchingClassifier, SupervisedClassifier
from skweak_pairs.metrics import estimate_accuracy
from skweak_pairs.signals import ConfidenceDifference, sample_pairs

X, digits = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, digits % 2 == 0, random_state=0)

# A stand-in for people, who say how much likelier the second digit is to be even.
supervised = SupervisedClassifier(backbone="best").fit(X_train, y_train)
raters = ConfidenceDifference(supervised, noise=0.1, random_state=0)
raters.fit(X_train, y_train)
pairs = sample_pairs(X_train, random_state=0)
test_pairs = sample_pairs(X_test, random_state=0)

model = ConfidenceMatchingClassifier().fit(pairs, raters.transform(pairs))
estimate, low, high = estimate_accuracy(model, test_pairs, raters.transform(test_pairs))

print(f"Trained on {len(pairs)} noisy comparisons, with no label and no prior.")
print(f"Share of even digits: {model.prior_:.2f} estimated, {y_train.mean():.2f} true")
print(f"Accuracy estimated without labels: {estimate:.3f} ({low:.3f} to {high:.3f})")
print(f"Accuracy on the test labels:       {model.score(X_test, y_test):.3f}")
print(f"Accuracy if trained on the labels: {supervised.score(X_test, y_test):.3f}")
