"""Some weights may act only while d is clipped, as with a held input or a tone whose period is a
whole number of samples. No measured error shows them. So a probe, a made-up error in the weights,
is unlearnt from the measured samples alone. What it then still adds to the clipped samples is what
the real error can add to them.

The first probe is random, and may have had little part in the direction that is hidden. So if many
samples clip, or a fixed step goes on adding noise, the filter's own weights follow it. What is left
of them is the part of each restored value that no measured sample supports.

The probe meets no noise, so it is unlearnt even from an x too faint to teach the weights. If it
gets far while the model explains little, it is void, and is drawn again once the model fits."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from overrange.common.types import Floats
from overrange.reference.filter import constants as tuned
from overrange.reference.vectors import TINY, clamp, dot

if TYPE_CHECKING:
    from overrange.reference.filter.state import Filter
from overrange.reference.filter.weights import Weights

# A random probe, until the model fits; then either that one still, or the filter's own weights.
# A void one waits to be drawn again.
FIRST, RANDOM, OWN_DUE, OWN, VOID = range(5)
KEPT = 3 / 4  # of the fading sums, from one chunk to the next
SMALLEST = 2.0**-48  # the probe's power is held here, so that it never fades into its rounding


def draw(taps: int) -> Floats:
    """The core's own pseudo-random weights, with a norm near 1."""
    values, random = [], tuned.PROBE_SEED
    for _ in range(taps):
        random = (random * 1664525 + 1013904223) % 2**32
        values.append((random / 2**31 + 1) % 2 - 1)
    return np.array(values, np.float64) * math.sqrt(3 / taps)


class Power:
    """The probe's output power over samples of one kind. It fades only as more of them come."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.squares = self.count = 0.0

    def add(self, outputs: Floats, taken: Floats) -> float:
        if taken.sum():
            self.squares = KEPT * self.squares + dot(outputs * outputs, taken)
            self.count = KEPT * self.count + taken.sum()
        return self.squares / max(self.count, 1)


class Probe:
    def __init__(self, taps: int) -> None:
        self.drawn = draw(taps)
        self.weights = Weights(self.drawn)
        self.measured, self.clipped = Power(), Power()
        self.reset()

    def reset(self) -> None:
        self.weights.values, self.weights.offset = self.drawn.copy(), 0.0
        self.round = FIRST
        self.rest = 0  # samples until the next
        self.measured.clear()
        self.clipped.clear()
        self.input_power = 0.0
        self.hiding = 1.0  # how much more of the weights' error shows in clipped samples
        self.shown = 1.0  # the share of its output that is left in measured samples,
        self.remaining = 1.0  # and in either kind
        self.error = math.inf  # the power that the weights could hide

    def trust(self) -> None:
        """Given weights need no proof."""
        self.weights.values *= 2.0**-16
        self.round = RANDOM
        self.error = self.shown = self.remaining = 0.0

    def consider(self, f: Filter) -> bool:
        """Whether it is time to take the last chunk, and that can tell anything new."""
        if f.step.is_transient() and f.sample.any_clipped():
            self.rest = min(self.rest, tuned.SHORT_REST)
        if f.block.samples >= tuned.LONGEST_BLOCK:
            return False  # an overdue block goes first
        if self.rest > 0 or f.covariance.still or f.seen < f.taps + tuned.CHUNK:
            return False
        return self.shown > tuned.SPENT or f.sample.any_clipped()

    def copy(self, f: Filter) -> None:
        """The filter's own weights, with a norm of 1."""
        self.reset()
        self.weights.values = f.weights.values / math.sqrt(f.weights.power() + TINY)
        self.round = OWN

    def is_doubtful(self, f: Filter) -> bool:
        return f.score.clipped > tuned.HEAVY_CLIPPING or f.step.is_fixed(f)

    def meets_loud_noise(self, f: Filter) -> bool:
        """That goes on adding to weights which the random probe once cleared. At the start, σ has
        not yet fallen to the noise."""
        noisy = max(f.noise.explained, f.noise.lately_explained) < tuned.NOISY_MODEL
        return noisy and f.score.clipped > tuned.HEAVY_CLIPPING and f.seen > tuned.YOUTH

    def hidden_error(self, f: Filter) -> float:
        """The power that the weights could hide, or infinity if that is not known to be small."""
        error = self.remaining * self.input_power * f.weights.power()
        if self.round == OWN and error < f.noise.ceiling**2:
            return tuned.OWN_LUCK * error
        enough = self.round == RANDOM or (self.round == FIRST and not self.is_doubtful(f))
        proven = enough and self.remaining <= tuned.PROVEN
        return tuned.PROBE_LUCK * error if proven else math.inf

    def review(self, f: Filter, outputs: Floats, clipped: Floats, input_power: float) -> None:
        """The outputs' powers count over x's, or an x that grows would pass for a hidden
        direction."""
        self.input_power += (1 - KEPT) * (input_power - self.input_power)
        shares = outputs / math.sqrt(max(input_power, self.input_power))
        self.shown = self.measured.add(shares, 1 - clipped)
        self.remaining = max(self.clipped.add(shares, clipped), self.shown)
        self.hiding = clamp(self.remaining / (self.shown + TINY) / tuned.USUAL_HIDING, 1, 2.0**40)
        doubtful = self.is_doubtful(f)
        ahead = self.shown <= tuned.UNDER_WAY and f.noise.lately_explained < tuned.WELL_EXPLAINED
        if self.round == FIRST and ahead:
            self.round = VOID
        unlearnt = self.remaining <= (tuned.UNDER_WAY if doubtful else tuned.PROVEN)
        if self.round == FIRST and f.noise.sigma <= f.noise.ceiling and unlearnt:
            self.round = OWN_DUE if doubtful else RANDOM
        if self.round == RANDOM and self.meets_loud_noise(f):
            self.round = OWN_DUE
        self.error = self.hidden_error(f)

    def choose(self, f: Filter) -> None:
        """The projection that leaves the measured outputs with no part along themselves. Its step
        is limited, or it would learn faint directions that noise keeps from the weights."""
        if self.round == OWN_DUE:
            self.copy(f)
        inputs, clipped = f.inputs(tuned.CHUNK), f.sample.clipped.last(0, tuned.CHUNK, 0)
        outputs = inputs @ self.weights.values + self.weights.offset
        self.review(f, outputs, clipped, dot(inputs[:, 0], inputs[:, 0]) / tuned.CHUNK + f.count**2)
        errors = -outputs * (1 - clipped)
        direction = f.whitening.whiten(errors @ inputs)
        offset = errors.sum() / f.predictor.samples if f.settings.learn_offset else 0.0
        share = dot(errors, errors) / (dot(direction, direction) + offset * errors.sum() + TINY)
        share = min(share, tuned.PROBE_STEP * f.predictor.samples / f.taps)
        before = self.weights.power() + TINY
        self.weights.apply(f.whitening.colour(share * direction), 0.0, share * offset)
        kept = clamp(self.weights.power() / before, 1 / 4, 4)  # past outputs shrink with the probe
        self.measured.squares *= kept
        self.clipped.squares *= kept

    def finish(self, f: Filter, duration: int) -> None:
        power = self.weights.power() + TINY
        if power < SMALLEST:
            self.weights.values *= math.sqrt(SMALLEST / power)
            self.weights.offset *= math.sqrt(SMALLEST / power)
        steady, rest = not f.step.is_transient(), tuned.PROBE_SPACING * duration
        if steady and self.remaining <= tuned.NEARLY_PROVEN:
            matters = tuned.MARGIN**2 * self.error > f.noise.spread
            rest = min(f.drift.age // (256 if matters else 4), tuned.PROBE_REST)
        elif steady and self.shown > tuned.NEARLY_PROVEN:
            calm = f.noise.leverage < tuned.CALM_LESSON * f.taps  # the core then looks once a chunk
            rest = tuned.CHUNK if calm else tuned.BEAT
        self.rest = duration + rest
