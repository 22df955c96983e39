"""What `evaluate` gives."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from ..metrics import AccuracyEstimate


@dataclass(eq=False)
class Report:
    """A fitted model and how good it is, from :func:`evaluate`.

    It shows its page as the last line of a notebook's cell. Each figure is an
    :class:`~skweak_pairs.metrics.AccuracyEstimate`, with a 95% interval.

    Parameters
    ----------
    model : estimator
        A clone of the estimator, fitted on all the answers.
    agreement : AccuracyEstimate
        The share of the held-out answers that the model gets right, ties aside.
    baseline : AccuracyEstimate or None
        The same for logistic regression on the differences of the classifier's own
        features, or on their sizes for "same or different". None for large images.
    accuracy : AccuracyEstimate or None
        The share of single items that get the right class, where
        :func:`~skweak_pairs.metrics.estimate_accuracy` can tell.
    findings : list of str
        What is amiss, each with its fix.
    html : str
        The page.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> from skweak_pairs.report import evaluate
    >>> X = np.random.default_rng(0).normal(size=(100, 2, 1))
    >>> report = evaluate(BradleyTerryClassifier(), X, np.sign(X[:, 1] - X[:, 0]))
    >>> report.agreement.low > 0.9, report.findings
    (True, [])
    """

    model: Any
    agreement: AccuracyEstimate
    baseline: AccuracyEstimate | None
    accuracy: AccuracyEstimate | None
    findings: list[str]
    html: str = field(repr=False)

    def save(self, path: str | PathLike) -> None:
        """Write the page, which needs no other file and no network.

        It quotes some items and names raters, so share it only where those may go.

        Parameters
        ----------
        path : str or path
            The HTML file.
        """
        Path(path).expanduser().write_text(self.html, "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 60em; border: 1px solid #ccc"
        page = escape(self.html)
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{page}"></iframe>'
        )
