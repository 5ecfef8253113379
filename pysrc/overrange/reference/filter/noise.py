"""The noise level σ, the error that the weights add to it, and what may be restored."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from overrange.reference.filter import constants as tuned
from overrange.reference.filter.probe import OWN
from overrange.reference.vectors import TINY, clamp

if TYPE_CHECKING:
    from overrange.reference.filter.state import Filter


class Noise:
    def __init__(self) -> None:
        self.sigma = TINY
        self.votes = 0  # of this beat: +1 for an error past σ's median, -1 for one within it
        self.voters = 0
        self.trend = 0.0  # the mean vote
        self.usual = TINY  # σ's slow mean
        self.bias = 0.0  # the mean error, which the estimate adds

        self.fresh = 0.0  # the whitened energy of this beat,
        self.energy = 0.0  # of this turn, which is as long as the taps,
        self.older_energy = 0.0  # and of the turn before
        self.turn = 0  # samples
        self.surprise = 0.0  # the fresh energy past which the error is assessed anew
        self.leverage = 0.0  # the weights' error power over σ², as x is now
        self.deviation = TINY  # of the error that is expected now

        self.pivot = 0.0  # the level of the measured samples of d,
        self.spread = TINY  # their power about it, as a fading peak,
        self.explained = 1.0  # the slow mean of that over σ²,
        self.last_explained = 1.0  # the same after the last block alone,
        self.lately_explained = 1.0  # and the better of the last two
        self.ceiling = 0.0  # the largest σ at which a value is restored
        self.margin = math.inf  # that a restored value must lie from the offset
        self.recent = 0.0  # the size of a run of large errors, fading,
        self.recent_energy = 0.0  # and the whitened energy at that time

    def set_sigma(self, f: Filter, sigma: float) -> None:
        self.sigma = clamp(sigma, tuned.LEAST_NOISE * f.count, tuned.MOST_NOISE * f.count)

    def count(self, vote: int) -> None:
        self.votes += vote
        self.voters += 1

    def has_jumped(self) -> bool:
        return self.sigma > tuned.JUMP * self.usual

    def taps_energy(self) -> float:
        return self.fresh + self.energy + self.older_energy

    def remember(self, size: float) -> None:
        """An error that was no impulse counts against the next restored values."""
        if size / 2 > self.recent:
            self.recent, self.recent_energy = size / 2, self.taps_energy()

    def assess(self, f: Filter) -> None:
        """The error power that the weights' uncertainty gives for the input now in the taps:
        X'PX. A restored value must stand well clear of it, and of σ."""
        energy = self.taps_energy()
        f.onset.rise = energy / f.taps / f.onset.lull
        power = f.step.uncertainty * energy / f.predictor.power
        self.surprise = energy / 2
        self.leverage = power / self.sigma**2
        self.deviation = self.expected_error(power)
        unlucky = min(tuned.WORST_MODEL_ERROR * power, tuned.UNSEEN_ERROR * self.sigma**2)
        unproven = max(f.step.unproven / (tuned.FIXED_SURPLUS if f.step.is_fixed(f) else 1), 1)
        alike = 2.0 ** math.floor(math.log2(max(f.drift.chance, 1)))  # errors that tell as one
        shown = max(tuned.MODEL_ERROR * max(unproven, f.onset.doubt) * alike * power, unlucky)
        # The probe's error is a mean, and a few samples may hold all of it.
        sparse = f.onset.is_under_way() or f.probe.hiding > tuned.SPARSE_HIDING
        unseen = max(tuned.CREST if sparse else 1, 1 if f.probe.round == OWN else unproven)
        hidden = max(shown * f.probe.hiding, f.probe.error * unseen)
        # Wrong weights fit a hum now and then, so a dip of σ does not count.
        error = max(self.sigma, min(f.drift.envelope, self.usual), math.sqrt(hidden))
        # A wide margin is cleared mostly by values that are wrong.
        narrow = error < tuned.WIDEST_ERROR * f.sample.rails
        trusted = max(self.sigma, self.recent) <= self.ceiling and narrow
        margin = tuned.HALFWAY_MARGIN * error if trusted else math.inf
        unmeasured = f.sample.clipped.last(0, tuned.BEAT, 0).min() > 0  # and so no more certain
        self.margin = max(self.margin, margin) if unmeasured else margin

    def expected_error(self, power: float) -> float:
        """The score's unit. An error that the weights' uncertainty explains is no outlier."""
        return max(self.sigma, math.sqrt(power))

    def rate(self) -> float:
        """Octaves a vote: many more while the votes are one-sided. σ falls more slowly than it
        rises: if it dipped at the zero crossings of a slow error, the weights would learn from
        those alone."""
        if abs(self.trend) <= tuned.ONE_SIDED:
            return tuned.NOISE_RATE
        return tuned.NOISE_RISE if self.trend > 0 else tuned.NOISE_FALL

    def track(self, f: Filter) -> None:
        """Ends a beat. σ follows the median of |error|."""
        self.trend += (self.votes - self.voters * self.trend) / 16
        self.set_sigma(f, self.sigma * 2 ** (self.votes * self.rate()))
        # Only measured samples of an input as strong can show that those errors are gone.
        tried = self.voters > 0 and self.energy + self.older_energy >= self.recent_energy / 4
        self.recent *= 15 / 16 if tried else 511 / 512
        self.votes = self.voters = 0
        self.energy += self.fresh
        self.fresh = 0.0
        self.turn += tuned.BEAT
        if self.turn >= f.taps:
            self.older_energy, self.energy, self.turn = self.energy, 0.0, 0
        self.assess(f)

    def follow_mean(self, f: Filter, slow: float) -> None:
        """The score centres on the noise's mode, which is not its mean when it is skewed."""
        block = f.closed
        bias = self.bias + slow * (block.error_sum / block.samples - self.bias) - f.step.offset
        # At a large step the mean error is the weights', and soon gone. A lull in the noise only
        # makes the step look large.
        lull = min(block.sigma / self.usual, 1) if f.is_mature() else 1.0
        fading = min(f.step.leverage * lull**2, 1) ** 4 * min(4 * block.samples / f.taps, 1)
        self.bias = (1 - fading) * clamp(bias, -4 * self.usual, 4 * self.usual)

    def measure_spread(self, f: Filter) -> None:
        block = f.closed
        if block.measured:
            power = max(block.d_squares, f.count**2) / block.measured
            self.spread = max(power, self.spread * math.exp(-block.measured / 256))

    def review(self, f: Filter) -> None:
        """After each block: the measured samples' level, and how far the model explains them."""
        block = f.closed
        slow = f.mean_share(block.samples, tuned.LONG_MEMORY)
        explained = self.spread / self.sigma**2
        self.explained *= (explained / self.explained) ** slow
        # One block is not enough to go by, since σ answers a burst sooner than the spread does.
        self.lately_explained, self.last_explained = max(explained, self.last_explained), explained
        self.usual *= (self.sigma / self.usual) ** slow
        if f.settings.learn_offset:
            self.pivot += block.d_sum / max(256, 2 * block.measured)
            self.follow_mean(f, slow)
        # The measured samples must show the model, and its gain well enough to extend it. An alarm
        # of the drift test says that the weights are less certain than the step has it.
        leverage = max(f.step.leverage, f.drift.alarm / tuned.ALARM)
        gain_error = min(leverage, 1) * tuned.MARGIN**2
        settled = f.drift.age > tuned.LONG_MEMORY
        clear = tuned.CLEAR_MODEL * (min(leverage / tuned.SETTLED_LEVERAGE, 1) if settled else 1)
        self.ceiling = math.sqrt(self.spread / max(gain_error, clear, tuned.WELL_EXPLAINED))
        if abs(self.bias) > self.ceiling:  # a standing error counts as σ does
            self.ceiling = 0.0
