"""The start of learning, and the new starts that a failed model or a changed input calls for."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from overrange.reference.filter import constants as tuned
from overrange.reference.filter.probe import VOID

if TYPE_CHECKING:
    from overrange.reference.filter.state import Filter


class Start:
    def __init__(self) -> None:
        self.done = False
        self.waited_once = False

    def wait(self, f: Filter) -> None:
        """σ and the offset need some measured samples. And if x has stood at a level since the
        first sample, d may still have been settling to it."""
        x = f.history.last(0, max(f.taps, tuned.SHORTEST_START), 0)
        steady = x.mean() ** 2 > tuned.STEADY_LEVEL * x.var()
        settling = steady and not self.waited_once and f.settings.learn_offset
        if not f.given and (settling or f.block.measured < tuned.FEWEST_MEASURED):
            self.waited_once, f.seen, f.noise.recent = True, 0, 0.0
            f.block.clear(f.taps)
        else:
            f.onset.follow(f, x.var())
            self.learning(f)

    def learning(self, f: Filter) -> None:
        """Begins to learn, once the history has filled."""
        noise, block = f.noise, f.block
        if block.measured:
            mean = block.d_sum / block.measured if f.settings.learn_offset else 0.0
            noise.pivot += mean
            noise.spread = max(block.d_squares - mean * block.d_sum, f.count**2) / block.measured
        if block.measured > block.clipped / 3:
            noise.set_sigma(f, math.sqrt(noise.spread))
        f.predictor.restart(f, f.given)
        f.step.open(f)
        if f.given:
            f.step.trust(f)
        elif f.settings.learn_offset:
            f.weights.offset = noise.pivot
        f.onset.suspicion = 0 if f.given else tuned.LONG_MEMORY
        noise.usual = f.drift.envelope = noise.sigma
        noise.recent_energy = 0.0  # x had no centre
        self.done = True

    def is_worse_than_none(self, f: Filter) -> bool:
        """Noise cannot make true weights predict worse than none. Weights that never explained
        much and now do so were learnt from noise, while x was faint."""
        noise = f.noise
        worse = noise.lately_explained * tuned.WORSE_THAN_NONE < 1
        return worse and noise.trend >= 0 and noise.explained < tuned.UNEXPLAINED

    def sees_new_system(self, f: Filter) -> bool:
        """Weights that were good and certain now explain nothing, and their gradients agree."""
        noise = f.noise
        return (
            noise.lately_explained * tuned.NEW_SYSTEM < 1
            and noise.has_jumped()
            and noise.explained > tuned.CLEAR_MODEL
            and noise.leverage < tuned.CERTAIN_LEVERAGE
            and f.drift.alarm > tuned.FIRST_ALARM
        )

    def weights(self, f: Filter) -> None:
        f.weights.values = np.zeros(f.taps)
        f.probe.reset()
        if f.settings.learn_offset:
            f.weights.offset = f.noise.pivot
        f.noise.bias = 0.0
        f.noise.explained = 1.0  # so that these weights too can be dropped
        f.noise.set_sigma(f, math.sqrt(f.noise.spread))
        f.step.open(f)
        f.block.stale = 0

    def covariance(self, f: Filter) -> None:
        """A new system is learnt as a new filter would. With their old predictor, the weights
        would rush into directions that clipping hides."""
        is_new = self.sees_new_system(f)
        outdated = f.covariance.plainer
        f.predictor.restart(f, not (is_new or outdated or f.covariance.sees_change(f)))
        f.drift.forget()
        f.drift.clear(f.taps)
        f.drift.chance = 1.0
        if is_new:
            f.drift.alarm = f.drift.mean_cosine = 0.0
            self.weights(f)

    def consider(self, f: Filter) -> None:
        if f.onset.disproved or (f.probe.round == VOID and f.noise.sigma <= f.noise.ceiling):
            f.onset.disproved = False
            f.probe.reset()
        if self.is_worse_than_none(f):
            self.weights(f)
        elif self.sees_new_system(f) or f.covariance.is_stale(f):
            self.covariance(f)
