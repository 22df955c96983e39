"""Raters of unequal skill and workload, who answer about known confidences."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data.trials import five_point


@dataclass(frozen=True)
class Crowd:
    """How to draw raters. The defaults are the mixed crowd."""

    n_raters: int = 20
    n_guessing: int = 3
    n_backwards: int = 2
    gains: tuple[float, float] = (0.4, 1.1)
    noise: tuple[float, float] = (0.05, 0.3)
    bias: float = 0.1
    # The deviation of the logarithm of a rater's workload.
    inequality: float = 1.0
    # Whether the first bad rater gives as many answers as all the others together.
    busiest_is_bad: bool = False
    rounds: bool = True

    def draw(self, seed: int) -> "Raters":
        """Draw the raters: those who answer backwards first, then those who guess."""
        rng, n = np.random.default_rng([seed, 2]), self.n_raters
        gain, noise = rng.uniform(*self.gains, n), rng.uniform(*self.noise, n)
        guessing = slice(self.n_backwards, self.n_backwards + self.n_guessing)
        gain[: self.n_backwards] *= -1
        gain[guessing], noise[guessing] = 0, 0.6
        load = rng.lognormal(0, self.inequality, n)
        if self.busiest_is_bad:
            load[0] = load[1:].sum()
        bias = rng.normal(0, self.bias, n)
        return Raters(gain, bias, noise, load / load.sum(), self.rounds, rng)


@dataclass(frozen=True)
class Raters:
    """Each rater's gain, bias, noise and share of the work."""

    gain: np.ndarray
    bias: np.ndarray
    noise: np.ndarray
    load: np.ndarray
    rounds: bool
    rng: np.random.Generator

    def answer(
        self, confidences: np.ndarray, signal: str = "difference"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give who is asked about each pair, and their answers."""
        who = self.rng.choice(len(self.load), len(confidences), p=self.load)
        exact = confidences if signal == "difference" else 2 * confidences - 1
        y = self.rng.normal(self.gain[who] * exact + self.bias[who], self.noise[who])
        y = five_point(y) if self.rounds else y
        return who, y if signal == "difference" else np.clip((1 + y) / 2, 0, 1)

    def pick(self, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give who is asked about each pair, and the winner by its gap in worth."""
        who = self.rng.choice(len(self.load), len(gaps), p=self.load)
        odds = self.gain[who] / self.typical_gain * gaps + self.bias[who]
        return who, np.sign(self.rng.logistic(odds))

    @property
    def typical_gain(self) -> float:
        """The unit of reported gains: the mean size among those who do not guess."""
        return float(np.abs(self.gain[self.gain != 0]).mean())


MIXED = Crowd()
ALL_GOOD = Crowd(n_guessing=0, n_backwards=0, gains=(1, 1), noise=(0.1, 0.1), bias=0)
CROWDS = {
    "mixed": MIXED,
    "all good": ALL_GOOD,
    "5 raters": Crowd(5, 1, 1),
    "300 raters": Crowd(300, 45, 30),
    "40% bad": Crowd(20, 4, 4),
    "busiest backwards": Crowd(busiest_is_bad=True),
    "busiest guessing": Crowd(n_backwards=0, busiest_is_bad=True),
    "all timid": Crowd(gains=(0.3, 0.6), noise=(0.05, 0.2)),
}
